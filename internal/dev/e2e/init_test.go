//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"gatestar/internal/dev/testutil"
	"gatestar/internal/proc/reads"
)

// bareExample is one of testdata/projects as it was before it had a GATES.star.
func bareExample(t *testing.T, name string) *project {
	t.Helper()
	files, example := map[string]string{}, os.DirFS(filepath.Join(repository, "testdata", "projects", name))
	err := fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == "GATES.star" {
			return err
		}
		content, err := fs.ReadFile(example, path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t, files)
	// The tools write to the home folder, which therefore cannot be the project.
	p.env = append(append(p.env, toolchainHomes()...), "HOME="+testutil.TempDir(t), "UV_OFFLINE=1")
	return p
}

// mustPassWithRightInputs runs a target, and where that is possible checks its inputs.
func (p *project) mustPassWithRightInputs(target string) {
	p.t.Helper()
	p.must("gates", "run", target, fmt.Sprint("--check-inputs=", reads.Supported() == nil))
}

func TestInitChecksEachKindOfProject(t *testing.T) {
	t.Parallel()
	for _, kind := range []struct{ name, source, tools string }{
		{"go", "calc.go", "go gofmt"}, {"python", "calc.py", "pytest"}, {"uv", "calc.py", "uv pytest python3"},
		{"npm", "calc.js", "npm node"}, {"cargo", "src/lib.rs", "cargo"}, {"cmake", "calc.c", "cmake ctest make cc"},
	} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			for tool := range strings.FieldsSeq(kind.tools) {
				testutil.Need(t, tool)
			}
			p := bareExample(t, kind.name)
			p.must("gates", "init")
			p.must("gates", "policy", "fmt", "--check")
			p.must("gates", "policy", "lint")
			p.mustPassWithRightInputs("preflight")
			p.must("gates", "verify", "preflight")
			p.must("git", "add", "-A")
			p.must("git", "commit", "-q", "-m", "gates")

			testutil.WriteFiles(t, p.dir, map[string]string{kind.source: strings.Replace(p.read(kind.source), "a + b", "a - b", 1)})
			for _, target := range []string{"preflight", "change-cycle"} {
				output, code := p.run("gates", target)
				if failed := p.summary(target).FailedGate; code == 0 || failed == nil || *failed != "test" {
					t.Errorf("with a broken test, %s exits %d:\n%s", target, code, output)
				}
			}
		})
	}
}

func TestInitPassesWhereTheToolsDo(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct {
		tools string
		files map[string]string
	}{
		"flat python": {"pytest", map[string]string{
			"requirements.txt": "", "calc/__init__.py": "X = 1\n", "tests/test_a.py": "import calc\ndef test_a(): assert calc.X\n",
		}},
		"a workspace of Yarn 1": {"yarn node", map[string]string{
			"package.json": `{"name": "top", "private": true, "workspaces": ["p/*"]}`, "yarn.lock": "# yarn lockfile v1\n\n\n", "README.md": "Read me.\n", ".gitignore": "node_modules\n",
			"p/a/package.json": `{"name": "a", "version": "1.0.0", "scripts": {"test": "node --test"}}`, "p/a/LICENSE": "None.\n",
			"p/a/a.test.js": `require("node:test")("a", () => {})`, ".yarnrc": "--install.offline true\ndisable-self-update-check true\n",
		}},
		"files that go ignores": {"go gofmt", map[string]string{
			"go.mod": "module x\n", "x.go": "package x\n", "_tmpl/t.go": "package {{.X}}\n", "_tmpl/t_test.go": "package {{.X}}\n",
			"tools/go.mod": "module t\n", "tools/tools.go": "//go:build tools\n\npackage tools\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for tool := range strings.FieldsSeq(kind.tools) {
				testutil.Need(t, tool)
			}
			p := newProject(t, kind.files)
			p.env = append(append(p.env, toolchainHomes()...), "HOME="+testutil.TempDir(t))
			p.must("gates", "init")
			p.mustPassWithRightInputs("preflight")
		})
	}
}

// draftedCI is a project with two gates and a drafted workflow of two shards, whose steps a test
// runs as a CI system would.
type draftedCI struct {
	*project
	file []byte
}

func newDraftedCI(t *testing.T, system, path string) draftedCI {
	t.Helper()
	testutil.Need(t, "make")
	testutil.Need(t, "bash")
	p := newProject(t, map[string]string{"Makefile": ".PHONY: lint test\nlint:\n\ttest -f Makefile\ntest:\n\ttest -z \"$$BREAK\"\n"})
	if system == "github-guard" {
		p.must("gates", "init", "--ci", system)
	} else {
		p.must("gates", "init", "--ci", system, "--shards", "2")
	}
	p.must("git", "add", "-A")
	p.must("git", "commit", "-q", "-m", "gates")
	return draftedCI{p, []byte(p.read(path))}
}

func (d draftedCI) decode(into any) {
	d.t.Helper()
	if err := yaml.Unmarshal(d.file, into); err != nil {
		d.t.Fatal(err)
	}
}

// machine is a fresh clone.
func (d draftedCI) machine(env ...string) *project {
	dir := testutil.TempDir(d.t)
	d.must("git", "clone", "-q", ".", dir)
	return &project{t: d.t, dir: dir, env: append(append(testutil.Env(dir), "GATES_INSTALL=command -v gates"), env...)}
}

// runSteps stops at the first step that fails.
func runSteps(machine *project, steps []string) (output string, passed bool) {
	output, code := machine.run("bash", "-eo", "pipefail", "-c", strings.Join(steps, "\n"))
	return output, code == 0
}

// upload copies what the patterns match to the same paths under a folder.
func upload(machine *project, patterns []string, to string) {
	machine.t.Helper()
	machine.must("bash", "-eo", "pipefail", "-c", `mkdir -p "$0"; tar -cf - `+strings.Join(patterns, " ")+` | tar -xf - -C "$0"`, to)
}

func TestDraftedGitHubWorkflow(t *testing.T) {
	t.Parallel()
	d := newDraftedCI(t, "github", ".github/workflows/gates.yml")
	var workflow struct {
		Jobs map[string]struct {
			If    string
			Steps []struct {
				If, Run string
				With    map[string]string
			}
		}
	}
	d.decode(&workflow)
	if workflow.Jobs["verify"].If != "always()" {
		t.Error("verify would be skipped, and so pass, after a shard that failed")
	}
	var evidence []string
	steps := func(job string, shard int) (commands []string) {
		for _, step := range workflow.Jobs[job].Steps {
			if step.With["include-hidden-files"] == "true" && step.If == "always()" {
				evidence = strings.Fields(step.With["path"])
			} else if step.Run != "" && step.If == "" {
				commands = append(commands, strings.ReplaceAll(step.Run, "${{ matrix.shard }}", fmt.Sprint(shard)))
			}
		}
		return commands
	}
	temp := testutil.TempDir(t)
	shard := func(number int, env ...string) bool {
		machine := d.machine(append(env, "GITHUB_ACTIONS=true")...)
		_, passed := runSteps(machine, steps("shard", number))
		upload(machine, evidence, fmt.Sprint(temp, "/evidence/", number))
		return passed
	}
	verify := func(want bool, words string) {
		t.Helper()
		if output, passed := runSteps(d.machine("RUNNER_TEMP="+temp), steps("verify", 0)); passed != want || !strings.Contains(output, words) {
			t.Errorf("verify passed: %v; want %v and %q in\n%s", passed, want, words, output)
		}
	}
	if !shard(1) {
		t.Fatal("shard 1 failed")
	}
	verify(false, "gates: test")
	if shard(2, "BREAK=1") {
		t.Fatal("a broken shard passed")
	}
	verify(false, "gates: test")
	shard(2)
	verify(true, "verified")

	if output, passed := runSteps(d.machine("GATES_INSTALL="), steps("shard", 1)); passed || !strings.Contains(output, "GATES_INSTALL: set this CI variable") {
		t.Errorf("without an install command:\n%s", output)
	}
}

func TestDraftedGitLabPipeline(t *testing.T) {
	t.Parallel()
	d := newDraftedCI(t, "gitlab", ".gitlab-ci.yml")
	type job struct {
		Before    []string `yaml:"before_script"`
		Script    []string
		Parallel  int
		When      string
		Artifacts struct{ Paths []string }
	}
	var file struct {
		Stages []string
		Jobs   map[string]job `yaml:",inline"`
	}
	d.decode(&file)
	jobs := file.Jobs
	judge, verified := d.machine(), false
	for index := 1; index <= jobs["gates"].Parallel; index++ {
		if verified {
			t.Errorf("verified without shard %d", index)
		}
		machine := d.machine("GITLAB_CI=true", fmt.Sprint("CI_NODE_INDEX=", index), fmt.Sprint("CI_NODE_TOTAL=", jobs["gates"].Parallel))
		if output, passed := runSteps(machine, append(jobs["default"].Before, jobs["gates"].Script...)); !passed {
			t.Fatal(output)
		}
		upload(machine, jobs["gates"].Artifacts.Paths, judge.dir)
		_, verified = runSteps(judge, jobs["verify"].Script)
	}
	if !verified || jobs["verify"].When != "always" {
		t.Errorf("verified: %v, when: %q", verified, jobs["verify"].When)
	}
}

func TestDraftedWorkflowsGuardAChange(t *testing.T) {
	t.Parallel()
	for _, system := range []struct{ name, path, job string }{
		{"github", ".github/workflows/gates.yml", "guard"}, {"gitlab", ".gitlab-ci.yml", "guard"}, {"github-guard", ".github/workflows/gates-guard.yml", "static-guard"},
	} {
		t.Run(system.name, func(t *testing.T) {
			t.Parallel()
			d := newDraftedCI(t, system.name, system.path)
			var file struct {
				Jobs  map[string]struct{ Steps []struct{ Run string } }
				Guard struct{ Script []string }
			}
			d.decode(&file)
			steps := file.Guard.Script
			for _, step := range file.Jobs[system.job].Steps {
				steps = append(steps, step.Run)
			}
			base := strings.TrimSpace(d.must("git", "rev-parse", "HEAD"))
			// The job's machine has the change checked out, or for the static guard only the base.
			judge := func(files map[string]string) (output string, passed bool) {
				d.must("git", "checkout", "-q", "-B", "change", base)
				machine := d.machine()
				testutil.WriteFiles(t, d.dir, files)
				d.must("git", "add", "-A")
				d.must("git", "commit", "-q", "-m", "change")
				head := strings.TrimSpace(d.must("git", "rev-parse", "HEAD"))
				switch machine.env = append(machine.env, "CI=true"); system.name {
				case "github-guard":
					machine.env = append(machine.env, "GITHUB_ACTIONS=true", "BASE_SHA="+base, "HEAD_SHA="+head)
					return runSteps(machine, steps)
				case "github":
					machine.env = append(machine.env, "GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request", "GITHUB_BASE_REF=main")
				default:
					machine.env = append(machine.env, "GITLAB_CI=true", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base)
				}
				machine.must("git", "pull", "-q")
				return runSteps(machine, steps)
			}
			if output, passed := judge(map[string]string{"notes.txt": "harmless"}); !passed {
				t.Errorf("a harmless change failed:\n%s", output)
			}
			lenient := strings.Replace(d.read("GATES.star"), `["make", "test"]], ["**"],`, `["make", "test"]], ["**"], allow_failure = True,`, 1)
			if output, passed := judge(map[string]string{"GATES.star": lenient}); passed || !strings.Contains(output, "allow_failure") {
				t.Errorf("a weakened gate passed: %v\n%s", passed, output)
			}
		})
	}
}

func TestActionlintAcceptsDraftedWorkflows(t *testing.T) {
	t.Parallel()
	actionlint := testutil.Need(t, "actionlint")
	p := newProject(t, map[string]string{
		"go.mod": "module a", "a.go": "", "py/pyproject.toml": "", "py/requirements.txt": "", "py/test_a.py": "", "uv/pyproject.toml": "[tool.uv]", "uv/uv.lock": "\nname = \"pytest\"\n", "uv/test_a.py": "",
		"web: #1/package.json": `{"scripts": {"test": "jest"}}`, "web: #1/pnpm-lock.yaml": "",
	})
	for _, flags := range [][]string{
		{}, {"--shards", "3"}, {"--install", "cp tools/gates /usr/local/bin # a: b\necho \"done\""}, {"-C", "web: #1", "--shards", "2"},
		{"--ci", "github-guard"},
	} {
		p.must("gates", append([]string{"init", "--ci", "github"}, flags...)...)
		lint := exec.Command(actionlint)
		lint.Dir = p.dir
		if output, err := lint.CombinedOutput(); err != nil {
			t.Errorf("with %q: %v\n%s", flags, err, output)
		}
		p.must("git", "clean", "-fdq")
	}
}
