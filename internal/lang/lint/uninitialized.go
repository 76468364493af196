package lint

import (
	"maps"

	"github.com/bazelbuild/buildtools/build"
)

func (c codeLinter) checkInitialized(def *build.DefStmt) {
	unset := map[string]bool{}
	for _, statement := range statementsOf(def.Body) {
		for _, variable := range assignedBy(statement) {
			unset[variable.Name] = true
		}
	}
	for _, param := range def.Params {
		name, _ := build.GetParamName(param)
		delete(unset, name)
	}
	c.follow(def.Body, unset)
}

// follow takes the variables that may be unset before a block. It returns those that may be unset
// in the code after it, which is none if the block leaves.
func (c codeLinter) follow(block []build.Expr, before map[string]bool) (unset map[string]bool) {
	unset = maps.Clone(before)
	for _, statement := range block {
		var reads []*build.Ident
		if loop, ok := statement.(*build.ForStmt); ok {
			reads = readBy(loop.X)
		} else if !isCallOf(statement, "fail") { // it fails either way
			reads = readBy(statement)
		}
		for _, read := range reads {
			if unset[read.Name] {
				c.reportAt(read, uninitialized, "variable %q may not have been initialized", read.Name)
			}
		}
		switch statement := statement.(type) {
		case *build.AssignExpr:
			markSet(unset, statement)
		case *build.DefStmt:
			delete(unset, statement.Name)
		case *build.ForStmt:
			inLoop := maps.Clone(unset)
			markSet(inLoop, statement)
			c.follow(statement.Body, inLoop)
		case *build.IfStmt:
			afterTrue := c.follow(statement.True, unset)
			unset = c.follow(statement.False, unset)
			maps.Copy(unset, afterTrue)
		}
		if leaves(statement) {
			clear(unset)
		}
	}
	return unset
}

func markSet(unset map[string]bool, statement build.Expr) {
	for _, variable := range assignedBy(statement) {
		delete(unset, variable.Name)
	}
}
