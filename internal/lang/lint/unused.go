package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"
)

// scope holds the names of a file or a function, each with its first definition.
type scope struct {
	variables, functions map[string]build.Expr
	read, excused        map[string]bool
}

// checkUnused takes a file or a function, and the functions in it. It returns the names that they read from further out.
func (c codeLinter) checkUnused(params, body []build.Expr, isFile bool) (outer map[string]bool) {
	s := scope{variables: map[string]build.Expr{}, functions: map[string]build.Expr{}, read: map[string]bool{}, excused: map[string]bool{"_": true}}
	for _, param := range params {
		if variable, _ := build.GetParamIdent(param); variable != nil {
			s.variables[variable.Name] = variable
			s.excuseIf(variable.Name, variable.Name == "name" || isPrivate(variable.Name) || isMarkedUnused(param))
		}
	}
	for _, statement := range statementsOf(body) {
		for _, read := range readBy(statement) {
			s.read[read.Name] = true
		}
		// An underscore excuses a value that comes with a wanted one, or with a turn of a loop.
		variables, isLoop := assignedBy(statement), is[*build.ForStmt](statement)
		isNeeded := isLoop || slices.ContainsFunc(variables, func(one *build.Ident) bool { return !isPrivate(one.Name) })
		for _, variable := range variables {
			if s.variables[variable.Name] == nil {
				s.variables[variable.Name] = variable
				s.excuseIf(variable.Name, isNeeded && isPrivate(variable.Name) || !isLoop && isMarkedUnused(statement))
			}
		}
		if def, ok := statement.(*build.DefStmt); ok {
			if s.functions[def.Name] == nil {
				s.functions[def.Name] = def
			}
			s.excuseIf(def.Name, isMarkedUnused(def))
			maps.Copy(s.read, c.checkUnused(def.Params, def.Body, false))
		}
	}
	outer = maps.Clone(s.read)
	for kind, definitions := range map[string]map[string]build.Expr{"variable": s.variables, "function": s.functions} {
		for name, definition := range definitions {
			delete(outer, name)
			// Another file may load a public global. An impl or a check must take ctx, whether it needs it or not.
			isForOthers := isFile && !isPrivate(name) || kind == "variable" && name == "ctx"
			if !s.read[name] && !s.excused[name] && !isForOthers {
				c.reportAt(definition, unusedVariable, "%s %q is unused", kind, name)
			}
		}
	}
	return outer
}

func (s scope) excuseIf(name string, excused bool) { s.excused[name] = s.excused[name] || excused }

func isPrivate(name string) bool { return strings.HasPrefix(name, "_") }
