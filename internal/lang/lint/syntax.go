package lint

import (
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"
)

// statementsOf lists the statements of one scope in order: those under an if or a for too, but not those under a def.
func statementsOf(block []build.Expr) (all []build.Expr) {
	for _, statement := range block {
		all = append(all, statement)
		for _, inner := range blocksOf(statement) {
			all = append(all, statementsOf(inner)...)
		}
	}
	return all
}

func blocksOf(statement build.Expr) [][]build.Expr {
	switch statement := statement.(type) {
	case *build.IfStmt:
		return [][]build.Expr{statement.True, statement.False}
	case *build.ForStmt:
		return [][]build.Expr{statement.Body}
	}
	return nil
}

// assignedBy returns the variables that an assignment or a for sets.
func assignedBy(node build.Expr) []*build.Ident {
	switch node := node.(type) {
	case *build.AssignExpr:
		return namesIn(node.LHS)
	case *build.ForStmt:
		return namesIn(node.Vars)
	case *build.ForClause:
		return namesIn(node.Vars)
	}
	return nil
}

// namesIn returns the plain names among targets such as `a, (b, c[i])`.
func namesIn(targets ...build.Expr) (names []*build.Ident) {
	for _, target := range targets {
		switch target := target.(type) {
		case *build.Ident:
			names = append(names, target)
		case *build.TupleExpr:
			names = append(names, namesIn(target.List...)...)
		case *build.ListExpr:
			names = append(names, namesIn(target.List...)...)
		}
	}
	return names
}

// readBy returns where a node reads the variables of the scope that it stands in. The blocks
// under a statement are not part of it, and `x += 1` only sets x.
func readBy(node build.Expr) (reads []*build.Ident) {
	var parts []build.Expr
	var own []*build.Ident
	build.WalkOnce(node, func(part *build.Expr) { parts = append(parts, *part) })
	switch node := node.(type) {
	case *build.Ident:
		return []*build.Ident{node}
	case *build.LoadStmt:
		return nil
	case *build.IfStmt:
		parts = []build.Expr{node.Cond}
	case *build.ForStmt:
		parts = []build.Expr{node.Vars, node.X}
	case *build.DefStmt:
		parts = slices.DeleteFunc(slices.Clone(node.Params), func(param build.Expr) bool { return !is[*build.AssignExpr](param) })
	case *build.LambdaExpr:
		own = namesIn(node.Params...)
	case *build.Comprehension:
		for _, clause := range node.Clauses {
			own = append(own, assignedBy(clause)...)
		}
	}
	for _, part := range parts {
		reads = append(reads, readBy(part)...)
	}
	// A keyword argument and a parameter with a default are assignments in this tree.
	assigned := assignedBy(node)
	return slices.DeleteFunc(reads, func(read *build.Ident) bool {
		return slices.Contains(assigned, read) || slices.ContainsFunc(own, func(one *build.Ident) bool { return one.Name == read.Name })
	})
}

func is[T build.Expr](node build.Expr) bool {
	_, ok := node.(T)
	return ok
}

func isCallOf(node build.Expr, function string) bool {
	call, ok := node.(*build.CallExpr)
	if !ok {
		return false
	}
	name, ok := call.X.(*build.Ident)
	return ok && name.Name == function
}

// isMarkedUnused looks for "@unused" in the comments above and beside a node.
func isMarkedUnused(node build.Expr) bool {
	comments := node.Comment()
	return slices.ContainsFunc(slices.Concat(comments.Before, comments.Suffix, comments.After), func(comment build.Comment) bool {
		return strings.Contains(strings.ToLower(comment.Token), "@unused")
	})
}
