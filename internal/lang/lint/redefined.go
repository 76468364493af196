package lint

import (
	"slices"

	"github.com/bazelbuild/buildtools/build"
)

// checkRedefinitions looks only at the unindented assignments to a single name.
func (c codeLinter) checkRedefinitions() {
	defined, lists := map[string]bool{}, listNames{}
	for _, statement := range c.file.Build.Stmt {
		lists.learn(statement)
		if name, assignment := singleAssignment(statement); assignment != nil {
			if appends := assignment.Op == "+=" && lists[name]; defined[name] && !appends {
				c.reportAt(assignment, redefinedVariable, "variable %q has already been defined", name)
			}
			defined[name] = true
		}
	}
}

func singleAssignment(node build.Expr) (string, *build.AssignExpr) {
	if assignment, ok := node.(*build.AssignExpr); ok {
		if variable, ok := assignment.LHS.(*build.Ident); ok {
			return variable.Name, assignment
		}
	}
	return "", nil
}

// listNames are the globals that were given a list, and no literal of another type since.
type listNames map[string]bool

func (lists listNames) learn(topLevel build.Expr) {
	// Buildifier takes a lambda's default for the value of the global of that name, which can silence it.
	build.Walk(topLevel, func(node build.Expr, parents []build.Expr) {
		if name, param := singleAssignment(node); param != nil && len(parents) > 0 && is[*build.LambdaExpr](parents[len(parents)-1]) {
			lists[name] = true
		}
	})
	for _, statement := range statementsOf([]build.Expr{topLevel}) {
		name, assignment := singleAssignment(statement)
		if assignment == nil {
			continue
		}
		switch assignment.RHS.(type) {
		case *build.StringExpr, *build.LiteralExpr, *build.DictExpr:
			lists[name] = lists[name] && (assignment.Op != "=" || statement != topLevel)
		default:
			lists[name] = lists[name] || lists.isList(assignment.RHS)
		}
	}
}

func (lists listNames) isList(value build.Expr) bool {
	switch value := value.(type) {
	case *build.ListExpr:
		return true
	case *build.Comprehension:
		return !value.Curly
	case *build.Ident:
		return lists[value.Name]
	case *build.ParenExpr:
		return lists.isList(value.X)
	case *build.BinaryExpr:
		isArithmetic := slices.Contains([]string{"+", "-", "*", "/", "//", "%", "|"}, value.Op)
		return isArithmetic && (lists.isList(value.X) || value.Op != "%" && lists.isList(value.Y))
	}
	return isCallOf(value, "list")
}
