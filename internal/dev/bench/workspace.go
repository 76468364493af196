package main

import (
	"fmt"
	"strings"
)

// workspaces loads 1,000 packages of each kind, with ten source files and a gate each. A package needs
// up to three earlier ones, and eight from a registry.
func (b *bench) workspaces() {
	for _, kind := range []struct {
		title, rule, topFile, top, file string
		// manifest is a format for the name and the dependencies; inside and outside, for one dependency's number.
		manifest, inside, outside string
	}{
		{
			"npm", "node_packages", "package.json", `{"workspaces": ["p/*"]}`, "package.json",
			"{\n  \"name\": \"p%d\",\n  \"version\": \"1.0.0\",\n  \"scripts\": {\"build\": \"tsc\", \"test\": \"vitest\"},\n  \"dependencies\": {\n%s    \"last\": \"1\"\n  }\n}\n",
			"    \"p%d\": \"*\",\n", "    \"lib%d\": \"^1.2.3\",\n",
		},
		{
			"Go", "go_modules", "go.work", "go 1.25\n\nuse (\n" + repeat(1000, "\t./p/p%d\n") + ")\n", "go.mod",
			"module example.test/p%d\n\ngo 1.25\n\nrequire (\n%s)\n", "\texample.test/p%d v0.0.0\n", "\texample.test/lib%d v1.2.3\n",
		},
		{
			"Cargo", "cargo_crates", "Cargo.toml", "[workspace]\nmembers = [\"p/*\"]\n", "Cargo.toml",
			"[package]\nname = \"p%d\"\nversion = \"1.0.0\"\n\n[dependencies]\n%s", "p%d = { path = \"../p%[1]d\" }\n", "lib%d = \"1.2.3\"\n",
		},
		{
			"uv", "python_projects", "pyproject.toml", "[tool.uv.workspace]\nmembers = [\"p/*\"]\n\n[tool.uv.sources]\n" + repeat(1000, "p%d = { workspace = true }\n"), "pyproject.toml",
			"[project]\nname = \"p%d\"\nversion = \"1.0.0\"\ndependencies = [\n%s]\n", "  \"p%d\",\n", "  \"lib%d>=1.2.3\",\n",
		},
	} {
		files := map[string]string{kind.topFile: kind.top, "GATES.star": fmt.Sprintf(workspacePolicy, kind.rule)}
		for i := range 1000 {
			var needs strings.Builder
			for _, other := range []int{i / 2, i/3 - 1, i/5 - 2} {
				if other >= 0 && other < i {
					fmt.Fprintf(&needs, kind.inside, other)
				}
			}
			files[fmt.Sprintf("p/p%d/%s", i, kind.file)] = fmt.Sprintf(kind.manifest, i, needs.String()+repeat(8, kind.outside))
			for j := range 10 {
				files[fmt.Sprintf("p/p%d/src/%d.txt", i, j)] = fmt.Sprintln(i, j)
			}
		}
		b.compare("Loading a workspace of 1,000 packages and 11,000 files, with a gate each: "+kind.title, b.project(files), 5, "git status", "gates list")
	}
}

const workspacePolicy = `load("@rules//workspace.star", %q)

for p in %[1]s():
    gate(name = p.slug, commands = [["/bin/true"]], inputs = [d + "/" for d in [p.dir] + p.dep_dirs])
`
