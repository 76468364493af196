package lint

import "github.com/bazelbuild/buildtools/build"

func (c codeLinter) checkLoads() {
	type source struct {
		module string
		symbol *build.Ident
	}
	mentioned, latest := mentionedIn(c.file.Build), map[string]source{}
	for _, statement := range c.file.Build.Stmt {
		load, ok := statement.(*build.LoadStmt)
		if !ok {
			continue
		}
		for i, local := range load.To {
			this := source{load.Module.Token, load.From[i]}
			earlier, again := latest[local.Name]
			latest[local.Name] = this
			switch {
			case again && earlier.module == this.module && earlier.symbol.Name == this.symbol.Name:
				c.reportAt(local, needlessLoad, "symbol %q has already been loaded on line %d", local.Name, earlier.symbol.NamePos.Line)
			case again:
				c.reportAt(local, needlessLoad, "a different symbol %q has already been loaded on line %d", local.Name, earlier.symbol.NamePos.Line)
			case !mentioned[local.Name] && !isMarkedUnused(load) && !isMarkedUnused(local) && !isMarkedUnused(this.symbol):
				c.reportAt(local, needlessLoad, "loaded symbol %q is unused", local.Name)
			}
		}
	}
}

// mentionedIn returns the names that stand anywhere but in a load or alone before an "=". It ignores
// scopes, so a parameter of the same name is enough to keep a load.
func mentionedIn(file *build.File) map[string]bool {
	mentioned := map[string]bool{}
	build.Walk(file, func(node build.Expr, parents []build.Expr) {
		if name, ok := node.(*build.Ident); ok {
			parent := parents[len(parents)-1]
			if assignment, ok := parent.(*build.AssignExpr); !is[*build.LoadStmt](parent) && (!ok || assignment.LHS != node) {
				mentioned[name.Name] = true
			}
		}
	})
	return mentioned
}
