package lint

import (
	"slices"

	"github.com/bazelbuild/buildtools/build"

	"gatestar/internal/lang/format"
	"gatestar/internal/policy"
)

// The checks on code. They share their names with buildifier's warnings, and must find nothing that
// those do not: a file that was clean under a release stays clean.
const (
	needlessLoad      = "load"
	noEffect          = "no-effect"
	redefinedVariable = "redefined-variable"
	returnValue       = "return-value"
	uninitialized     = "uninitialized"
	unreachable       = "unreachable"
	unusedVariable    = "unused-variable"
)

var codeChecks = []string{needlessLoad, noEffect, redefinedVariable, returnValue, uninitialized, unreachable, unusedVariable}

// codeLinter checks the code of one file. It reads buildtools' tree, which knows what each comment belongs to.
type codeLinter struct {
	*linter
	file *format.File
}

// checkCode changes the file's tree, which is no longer fit to print.
func (l *linter) checkCode(file *format.File) {
	build.Walk(file.Build, markEnding)
	c := codeLinter{l, file}
	c.checkLoads()
	c.checkRedefinitions()
	c.checkEffects(file.Build.Stmt, true)
	c.checkUnused(nil, file.Build.Stmt, true)
	build.Walk(file.Build, func(node build.Expr, _ []build.Expr) {
		if def, ok := node.(*build.DefStmt); ok {
			c.checkEffects(def.Body, false)
			c.checkReturns(def)
			c.checkReachable(def.Body)
			c.checkInitialized(def)
		}
	})
}

func (c codeLinter) reportAt(node build.Expr, check, format string, details ...any) {
	start, _ := node.Span()
	c.report(check, policy.Position{File: c.file.Name, Line: start.Line, Col: start.LineRune}, nil, format, details...)
}

// markEnding turns the calls that end a gate into fail(), so that the checks need know only that one.
func markEnding(node build.Expr, _ []build.Expr) {
	call, ok := node.(*build.CallExpr)
	if !ok {
		return
	}
	if method, ok := call.X.(*build.DotExpr); ok && slices.Contains([]string{"fail", "soft_fail", "block", "time_out"}, method.Name) {
		if receiver, ok := method.X.(*build.Ident); ok && receiver.Name == "ctx" {
			call.X = &build.Ident{NamePos: receiver.NamePos, Name: "fail"}
		}
	}
}
