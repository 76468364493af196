package lint

import (
	"slices"

	"github.com/bazelbuild/buildtools/build"
)

// leaves reports whether control never gets to the next statement. A for may have nothing to loop over, so it never does.
func leaves(statement build.Expr) bool {
	switch statement := statement.(type) {
	case *build.ReturnStmt:
		return true
	case *build.BranchStmt:
		return statement.Token != "pass"
	case *build.IfStmt:
		return blockLeaves(statement.True) && blockLeaves(statement.False)
	}
	return isCallOf(statement, "fail")
}

func blockLeaves(block []build.Expr) bool { return slices.ContainsFunc(block, leaves) }

// checkReachable reports only the first statement of what is cut off.
func (c codeLinter) checkReachable(block []build.Expr) {
	statements := slices.DeleteFunc(slices.Clone(block), is[*build.CommentBlock])
	for i, statement := range statements {
		if i > 0 && leaves(statements[i-1]) {
			c.reportAt(statement, unreachable, "the statement is unreachable")
			return
		}
		for _, inner := range blocksOf(statement) {
			c.checkReachable(inner)
		}
	}
}

func (c codeLinter) checkReturns(def *build.DefStmt) {
	var withoutValue []build.Expr
	if !blockLeaves(def.Body) {
		withoutValue = append(withoutValue, def)
	}
	hasValue := false
	for _, statement := range statementsOf(def.Body) {
		if exit, ok := statement.(*build.ReturnStmt); ok && exit.Result == nil {
			withoutValue = append(withoutValue, exit)
		} else if ok {
			hasValue = true
		}
	}
	if !hasValue {
		return
	}
	for _, exit := range withoutValue {
		c.reportAt(exit, returnValue, "some but not all execution paths of %q return a value", def.Name)
	}
}
