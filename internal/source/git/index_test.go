package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatestar/internal/dev/testutil"
	"gatestar/internal/proc"
	"gatestar/internal/source/indexfile"
)

// The parser must agree with git itself, or leave the index to git.
func TestIndexIsReadAsGitListsIt(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	for name, c := range map[string]struct {
		format, setUp string
		parsed        bool
	}{
		"version 2": {"sha1", "update-index --assume-unchanged a/one", true},
		"version 3": {"sha1", "update-index --skip-worktree a/one", true},
		"version 4": {"sha1", "update-index --index-version 4 --skip-worktree a/one", true},
		"sha256":    {"sha256", "update-index --assume-unchanged a/one", true},
		"split":     {"sha1", "update-index --split-index --assume-unchanged a/one", false},
		"sparse":    {"sha1", "sparse-checkout set --cone --sparse-index b", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			names := []string{"a/one", "b/" + strings.Repeat("long", 50), "b/two words", "한글"}
			for _, file := range names {
				path := filepath.Join(root, file)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(file), 0o666)); err != nil {
					t.Fatal(err)
				}
			}
			env := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
			if _, err := (proc.Query{Argv: []string{"git", "init", "--object-format=" + c.format}, Env: env, Dir: root}).Output(t.Context()); err != nil {
				t.Fatal(err)
			}
			tree := Open(root, env)
			for _, line := range []string{"add -A", "config maintenance.auto false", "-c user.name=T -c user.email=t@example.invalid commit -m first", c.setUp} {
				if _, err := tree.Git(t.Context(), strings.Fields(line)...); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := indexfile.Read(filepath.Join(root, ".git", "index")); (err == nil) != c.parsed {
				t.Errorf("parsing: %v", err)
			}
			index, err := tree.Index(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if got := index.Under("b"); !slices.EqualFunc(got, names[1:3], func(entry IndexEntry, name string) bool { return entry.Path == name }) || len(index.Under("a/on")) > 0 {
				t.Errorf("tracked under b: %v; at a/on: %v", got, index.Under("a/on"))
			}
			listed, err := tree.listIndex(t.Context())
			same := func(a, b IndexEntry) bool {
				a.Stat, a.AssumeUnchanged = indexfile.Stat{}, false
				return a == b
			}
			if err != nil || len(listed) != len(names) || !slices.EqualFunc(index.Entries, listed, same) {
				t.Fatalf("read %+v\nlisted %+v, %v", index.Entries, listed, err)
			}
			if index.Find("a/one").SkipWorktree == strings.Contains(c.setUp, "assume") || index.Find("b/two words").SkipWorktree {
				t.Errorf("only a/one may be skipped: %+v", index.Entries)
			}
		})
	}
}

func TestACommitIsOnlyTakenForTheIndexIfNothingIsStaged(t *testing.T) {
	for _, c := range []struct {
		format, script string
		sure           bool
	}{
		{"sha1", ":", true},
		{"sha256", ":", true},
		{"sha1", "echo edited > d/b", true},
		{"sha1", "git worktree add -q linked", true},
		{"sha1", "git repack -adq", false},
		{"sha1", "echo edited > d/b; git add d", false},
		{"sha1", "echo edited > d/b; git add d; git write-tree", false},
		{"sha1", "git update-index --chmod=+x a; git write-tree", false},
		{"sha1", "git rm -q --cached a", false},
		{"sha1", "git reset -q --soft HEAD~", false},
		{"sha1", "git read-tree HEAD~", false},
		{"sha1", "git checkout -q --orphan fresh", false},
		{"sha1", `id=$(git rev-parse HEAD); rest=${id#??}; object=.git/objects/${id%$rest}/$rest; rm -f $object; echo damaged > $object`, false},
	} {
		t.Run(c.format+" "+c.script, func(t *testing.T) {
			t.Parallel()
			folder := "."
			if strings.Contains(c.script, "linked") {
				folder = "linked"
			}
			tree := treeAfter(t, c.format, "mkdir d; echo 1 > a; git add a; git commit -qm one; echo 2 > d/b; git add d; git commit -qm two; "+c.script, folder)
			index, indexErr := tree.Index(t.Context())
			head, headErr := tree.Head(t.Context())
			if sure := tree.SurelyCommitted(index, head); sure != c.sure || indexErr != nil || headErr != nil {
				t.Errorf("got %t, want %t: %v, %v", sure, c.sure, indexErr, headErr)
			}
		})
	}
}

func TestAnIntentToAddIsKnownInEveryKindOfIndex(t *testing.T) {
	for _, c := range []struct{ format, setUp string }{
		{"sha1", ":"}, {"sha1", "git update-index --split-index"}, {"sha256", "git update-index --split-index"}, {"sha1", "git sparse-checkout set --cone --sparse-index b"},
	} {
		tree := treeAfter(t, c.format, "mkdir a b; touch a/empty b/empty; git add -A; git commit -qm one; "+c.setUp+"; touch b/added b/meant; git add b/added; git add -N b/meant", ".")
		index, err := tree.Index(t.Context())
		if added := Paths(index.Added()); err != nil || !slices.Equal(added, []string{"a/empty", "b/added", "b/empty"}) || index.Find("b/meant") == nil {
			t.Errorf("after %s, a commit would have %q: %v", c.setUp, added, err)
		}
	}
}

func TestWhatIsStagedDoesNotDependOnReplacements(t *testing.T) {
	tree := treeAfter(t, "sha1", "echo 1 > a; git add a; git commit -qm one; echo 2 > a; git commit -qam two; git replace HEAD HEAD~; git read-tree HEAD", ".")
	if staged, err := tree.Staged(t.Context()); err != nil || !slices.Equal(Paths(staged), []string{"a"}) {
		t.Errorf("staged: %v, %v", staged, err)
	}
}

// treeAfter runs a script in a new repository, and opens a folder of it.
func treeAfter(t *testing.T, format, script, folder string) *Tree {
	t.Helper()
	testutil.Need(t, "git")
	root := testutil.TempDir(t)
	query := proc.Query{Argv: []string{testutil.Need(t, "sh"), "-ec", "git init -q --object-format=" + format + "; " + script}, Env: testutil.Env(root), Dir: root}
	if _, err := query.Output(t.Context()); err != nil {
		t.Fatal(err)
	}
	return Open(filepath.Join(root, folder), testutil.Env(root))
}
