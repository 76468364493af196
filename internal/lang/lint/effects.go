package lint

import (
	"slices"

	"github.com/bazelbuild/buildtools/build"
)

// checkEffects takes the body of a file or a function.
func (c codeLinter) checkEffects(body []build.Expr, isFile bool) {
	statements := slices.DeleteFunc(statementsOf(body), is[*build.CommentBlock])
	for i, statement := range statements {
		var useful bool
		switch node := statement.(type) {
		case *build.AssignExpr, *build.BranchStmt, *build.CallExpr, *build.DefStmt, *build.ForStmt, *build.IfStmt, *build.LoadStmt, *build.ReturnStmt:
			useful = true
		case *build.StringExpr:
			useful = i == 0 // a docstring
		case *build.Comprehension:
			useful = isFile && !node.Curly && slices.Contains(body, statement) // [gate(...) for ...]
		}
		if !useful {
			c.reportAt(statement, noEffect, "expression result is not used")
		}
	}
}
