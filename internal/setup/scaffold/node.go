package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gatestar/internal/policy"
)

// nodeProject is a package.json that no workspace holds: a package, or a workspace's own.
type nodeProject struct {
	Scripts         scripts                    `json:"scripts"`
	Dependencies    map[string]json.RawMessage `json:"dependencies"`
	DevDependencies map[string]json.RawMessage `json:"devDependencies"`

	*part   `json:"-"`
	manager string
}

func (s *survey) findNode() {
	covered, workspaces := map[string]bool{}, map[string]bool{}
	for _, dir := range s.outermostFirst("package.json") {
		if covered[dir] {
			continue
		}
		// A project that a workspace leaves out has a lock file of its own. Anything else is a sample, or only sets the type of modules.
		if above(dir, func(outer string) bool { return workspaces[outer] }) != "" && s.firstOf(dir, lockFiles[s.nodeManager(dir)]...) == "" {
			if strings.Contains(s.read(dir, "package.json"), `"scripts"`) {
				s.noteSample(within(dir, "package.json"))
			}
			continue
		}
		members, source := s.workspace("node_packages", dir)
		if s.err != nil {
			return
		}
		project := &nodeProject{part: &part{kind: kindNode, dir: dir, standalone: true}, manager: s.nodeManager(dir)}
		if err := json.Unmarshal([]byte(s.read(dir, "package.json")), project); err != nil {
			s.fail(fmt.Errorf("%s:1: it is not as npm wants it: %w", within(dir, "package.json"), err))
		}
		if slices.ContainsFunc(members, func(m member) bool { return m.Dir != dir }) {
			project.members, project.list, project.source = members, s.newList("PACKAGES"), source
			maps.Copy(covered, dirsOf(members))
			workspaces[dir] = true
		} else {
			project.alone, project.source = members, source
		}
		s.addNode(project)
	}
}

func (s *survey) addNode(p *nodeProject) {
	var tasks *check
	var tabled []string
	if table := s.taskTable(p); len(table.entries) > 0 {
		tasks, tabled = &check{role: "tasks", tasks: table}, table.scripts()
	}
	var build *check
	var others []*check
	if !dirsOf(p.members)[p.dir] {
		build, others = s.rootScripts(p, tabled)
	}
	// A build of the whole may make what any package's tests use.
	for _, c := range append([]*check{tasks}, others...) {
		if c != nil && build != nil && (p.members != nil && !formats(c.role) || strings.HasPrefix(c.role, "test")) {
			c.deps = []*check{build}
		}
		if c != nil && c != tasks && slices.Contains(tabled, "build") && !formats(c.role) {
			c.afterBuilds = tasks
		}
	}
	p.checks = slices.DeleteFunc(append([]*check{build, tasks}, others...), func(c *check) bool { return c == nil })
	s.noteIdleTools(p)
	if p.dir == "." {
		s.hideWorkDir(p)
	}
	if len(p.checks) == 0 { // an install by itself would be a green that checks nothing
		s.uncheckedNode[p.dir] = p
		return
	}
	s.addWithInstall(p)
}

func (s *survey) addWithInstall(p *nodeProject) {
	if p.members != nil || len(p.Dependencies)+len(p.DevDependencies) > 0 {
		install := s.nodeInstall(p)
		for _, c := range p.checks {
			c.deps = slices.Insert(c.deps, 0, install)
		}
		p.checks = slices.Insert(p.checks, 0, install)
	}
	s.require(p.dir, "node", p.manager)
	s.add(p.part)
}

// rootScripts returns the gates of a project's own scripts. It leaves out one that only runs what has gates already.
func (s *survey) rootScripts(p *nodeProject, tabled []string) (build *check, others []*check) {
	others = p.checksFromFixers()
	replaced := maps.Clone(p.Scripts)
	for _, c := range others {
		delete(replaced, c.script)
	}
	chosen := s.chooseScripts(p.dir, replaced, s.turboRootTasks(p))
	for _, name := range chosen {
		if p.Scripts.onlyCalls(name, chosen, tabled, p.members) {
			continue
		}
		if why := p.Scripts.unfitInMembers(name, p.members); why != "" && name != "build" {
			s.noteUnfit(p.dir, name, why)
			continue
		}
		c := &check{role: slug(name), script: name, description: fmt.Sprintf("The %s script passes", name), inputs: p.inputs(), commands: []string{p.run("run", name)}}
		if fixer := p.Scripts.fixerOf(name); fixer != "" {
			c.fix = []string{p.run("run", fixer)}
		}
		if strings.HasPrefix(name, "test") {
			c.commands = []string{call("package_script", quote(p.manager), quote(name), cwd(p.dir))}
		}
		switch {
		case name != "build":
			others = append(others, c)
		case p.members != nil:
			build, c.options = c, []string{"creates = [folder for p in " + p.list + " for folder in build_products(p.dir)]"}
		default:
			build, c.options = c, []string{"creates = " + call("build_products", folder(p.dir))}
		}
	}
	return build, others
}

// inputs returns the expression for those of the project's own scripts.
func (p *nodeProject) inputs() string {
	return inputsOf(p.dir) + " + " + call("dotenv_inputs", folder(p.dir))
}

// checksFromFixers returns a check for each script that lints or formats only by repairing, as "prettier --write ." does.
func (p *nodeProject) checksFromFixers() (checks []*check) {
	names := slices.SortedFunc(maps.Keys(p.Scripts), scriptOrder)
	for _, name := range names {
		words := literalWords(p.Scripts[name])
		checking := checkingForm(words)
		if checking == nil || !matches(`^(format|fmt|prettier|lint|check)$`, name) || !p.dependsOn(words[0]) || p.Scripts.isFixer(name) {
			continue
		}
		checks = append(checks, &check{
			role: name, script: name, description: fmt.Sprintf("The %s script would change nothing", name), inputs: p.inputs(),
			commands: []string{plain(list(checking...), cwd(p.dir), nodeBinaries(p.dir))}, fix: []string{p.run("run", name)},
		})
	}
	return checks
}

// hideWorkDir keeps the summaries from the tools that would check them as JSON files. Of git's ignore files these read only the root's.
func (s *survey) hideWorkDir(p *nodeProject) {
	lines := strings.Join(slices.Collect(maps.Values(p.Scripts)), " ") + s.read(".", "Makefile")
	if strings.Contains(lines, "biome") && !matches(`"useIgnoreFile"\s*:\s*true`, s.read(".", "biome.json")+s.read(".", "biome.jsonc")) {
		s.workDir = policy.DefaultWorkDir + "/node_modules"
		return
	}
	s.ignoreWorkDir = containsAny(lines, "prettier", "biome", "oxfmt", "dprint") || p.dependsOn("eslint-plugin-jsonc") || p.DevDependencies["@antfu/eslint-config"] != nil
}

// dependsOn finds a package by its name within a scope too.
func (p *nodeProject) dependsOn(program string) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Keys(p.Dependencies)), slices.Collect(maps.Keys(p.DevDependencies))), func(name string) bool {
		return path.Base(name) == program
	})
}

// nodeBinaries returns the option that puts the programs of the packages in a folder, and in the root, on PATH.
func nodeBinaries(dir string) string { return "env = " + call("node_bin_env", folder(dir)) }

// noteIdleTools names the tools that have settings, and that no gate's script mentions.
func (s *survey) noteIdleTools(p *nodeProject) {
	var run strings.Builder
	for _, c := range p.checks {
		run.WriteString(p.Scripts.text(c.script))
		for _, each := range p.members {
			if c.tasks != nil {
				run.WriteString(each.Scripts.text(c.tasks.scriptsOf(each)...))
			}
		}
	}
	for _, tool := range []struct {
		name, runBy string
		settings    nameSet
	}{
		{"ESLint", `eslint|(next|ng|expo) lint`, nameSet{"eslint.config.*", ".eslintrc*"}},
		{"Prettier", `prettier`, nameSet{"prettier.config.*", ".prettierrc*"}},
		{"Biome", `biome`, nameSet{"biome.json*"}},
		{"Stylelint", `stylelint`, nameSet{"stylelint.config.*", ".stylelintrc*"}},
		{"TypeScript", `tsc|tsgo|typecheck|(svelte-|astro )check|next build`, nameSet{"tsconfig.json"}},
		{"Vitest", `vitest`, nameSet{"vitest.config.*"}},
		{"Jest", `jest`, nameSet{"jest.config.*"}},
		{"Playwright", `playwright`, nameSet{"playwright.config.*"}},
	} {
		at := slices.IndexFunc(s.files, func(file string) bool { return path.Dir(file) == p.dir && tool.settings.Match(path.Base(file)) })
		if at >= 0 && !matches(tool.runBy, run.String()) {
			s.noteEach("there are settings for "+tool.name+" in %s, but no script with a gate names that tool", s.files[at])
		}
	}
}

func (p *nodeProject) run(words ...string) string { return p.command(list(words...)) }

func (p *nodeProject) command(words string, options ...string) string {
	if p.manager == "bun" {
		return plain(`["bun", `+words[1:], append(options, cwd(p.dir))...)
	}
	return call(p.manager, slices.Concat([]string{words}, options, []string{cwd(p.dir)})...)
}

var lockFiles = map[string][]string{
	"npm": {"npm-shrinkwrap.json", "package-lock.json"}, "pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"},
}

func (s *survey) nodeManager(dir string) string {
	manager := submatch(`"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@`, s.read(dir, "package.json"))
	for _, other := range []string{"npm", "pnpm", "bun", "yarn"} {
		manager = cmp.Or(manager, onlyIf(s.firstOf(dir, lockFiles[other]...) != "", other))
	}
	return cmp.Or(manager, onlyIf(s.has(dir, "pnpm-workspace.yaml"), "pnpm"), "npm")
}

// modernYarn tells Yarn 2 and later from Yarn 1.
func (s *survey) modernYarn(dir string) bool {
	return s.has(dir, ".yarnrc.yml") || strings.Contains(s.read(dir, "yarn.lock"), "\n__metadata:")
}

func (s *survey) nodeInstall(p *nodeProject) *check {
	dir, lock := p.dir, s.firstOf(p.dir, lockFiles[p.manager]...)
	words, creates := []string{"install", "--frozen-lockfile"}, "node_modules/"
	switch {
	case lock == "":
		words[1] = map[string]string{"npm": "--no-package-lock", "pnpm": "--no-lockfile", "yarn": "--no-lockfile", "bun": "--no-save"}[p.manager]
		s.note("%s has no lock file, so each install may get other versions; commit one, and have the install gate use it", within(dir, "package.json"))
	case p.manager == "npm":
		words = []string{"ci"}
	case p.manager == "yarn" && s.modernYarn(dir):
		words[1] = "--immutable"
		if !containsAny(s.read(dir, ".yarnrc.yml"), "node-modules", "nodeLinker: pnpm") {
			creates = ".pnp.cjs"
		}
	}
	if creates == "node_modules/" && !s.tree.ignored(within(dir, creates)) {
		s.note("have git ignore %s, or the run that installs will fail for having changed the tree", within(dir, creates))
	}
	var env string
	for _, each := range append([]member{{Dir: dir, Scripts: p.Scripts}}, p.members...) {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepare"} {
			switch script := each.Scripts[name]; {
			case strings.Contains(script, "husky"):
				env = `env = {"HUSKY": "0"}` // or a check would take over git's hooks
			case script != "" && !containsAny(script, "only-allow", "patch-package", "lefthook", "git-hooks"):
				s.noteEach("the script "+quote(name)+" of %s runs only when the install gate does; if it makes files from the sources, give it a gate", within(each.Dir, "package.json"))
			}
		}
	}
	return &check{
		role: "install", description: "The packages install", commands: []string{p.command(list(words...), env)},
		inputs:  call("node_install_inputs", folder(dir), named("packages", p.list), onlyIf(p.manager == "yarn" && !s.modernYarn(dir), "yarn_1 = True")),
		options: []string{"creates = " + list(under(dir, creates)), `env_inputs = ["NODE_ENV"]`, "tools = [" + list(cmp.Or(onlyIf(p.manager == "bun", "bun"), "node"), "--version") + "]"},
	}
}
