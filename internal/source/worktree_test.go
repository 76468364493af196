//go:build unix

package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatestar/internal/base/environ"
	"gatestar/internal/source/git"
)

// repositoryOnDisk is a git repository that a test edits by shell.
type repositoryOnDisk struct {
	t    *testing.T
	root string
	env  []string
}

func newRepository(t *testing.T, script string) *repositoryOnDisk {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && !environ.InCI(os.Environ()) {
		t.Skip("git is not installed")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &repositoryOnDisk{t, dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}}
	r.sh("git init -q -b main r; cd r; git config user.name Test; git config user.email test@example.invalid; git config maintenance.auto false")
	r.root = filepath.Join(dir, "r")
	r.sh(script + "; git add -A; git commit -qm first")
	return r
}

// sh passes over failures: many random edits do not apply to the state that they meet.
func (r *repositoryOnDisk) sh(script string) string {
	command := exec.Command("sh", "-c", script)
	command.Dir, command.Env = r.root, r.env
	output, _ := command.Output()
	return string(output)
}

func (r *repositoryOnDisk) open() *WorkTree {
	w := Open(git.Open(r.root, r.env))
	w.Preload(r.t.Context())
	w.UseWorkDir(".gates", filepath.Join(r.root, "..", "memo"))
	r.t.Cleanup(w.Close)
	return w
}

func (r *repositoryOnDisk) digest(w *WorkTree) string {
	r.t.Helper()
	manifest, err := w.Manifest(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	return manifest.Digest
}

// settle lets the stamps of all files become old enough to be trusted.
func settle() { time.Sleep(60 * time.Millisecond) }

// asLarge gives small trees the means that are meant for large ones.
func asLarge(t *testing.T) {
	cheap, watching := cheapToRead, worthWatching
	cheapToRead, worthWatching = 0, 0
	t.Cleanup(func() { cheapToRead, worthWatching = cheap, watching })
}

// The model is what plain tools read from the files that git does not ignore.
const describeCode = `git ls-files -co --exclude-standard | sort -u | while read -r file; do
	if [ -L $file ]; then echo "$file -> $(readlink $file)"; elif [ -f $file ]; then echo "$file $(test -x $file && echo x) $(cat $file)"; fi
done`

func TestTheDigestIsTheSameExactlyWhenTheFilesAre(t *testing.T) {
	edits := []string{
		"echo $T > $F", "echo $T > $F", "cp -p $F ../was; echo $T > $F; touch -r ../was $F", "echo $T > ../new; mv ../new $F", "rm $F", "chmod +x $F", "chmod -x $F",
		"rm $F; ln -s $T $F", "mkdir -p d/e; echo $T > $F", "mv d moved; mkdir d", "rm -r d; mv moved d", "rm -r d/e; echo $T > d/e", "echo $T > ../linked",
		"echo $F > .gitignore", "echo c > d/.gitignore", "rm -f .gitignore d/.gitignore", "echo $F > .git/info/exclude", ": > .git/info/exclude",
		"git add -A", "git commit -am next", "git rm --cached $F", "git reset --hard; git clean -fd", "git stash -u", "git stash pop", "git checkout HEAD~",
		"git update-index --assume-unchanged $F; echo $T > $F", "git config core.fileMode false", "git config core.trustctime false; git config core.checkStat minimal",
		"echo $T > $F; echo LOCAL >> $F; git add -A",
	}
	for seed, size := range []string{"small", "large", "large"} {
		t.Run(fmt.Sprint(size, ", seed ", seed), func(t *testing.T) {
			if size == "large" {
				asLarge(t)
			}
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			r := newRepository(t, `mkdir -p d/e other; for f in a d/b d/e/c other/linked; do echo x > $f; done; ln other/linked ../linked
git config filter.strip.clean 'sed /LOCAL/d'; echo 'b filter=strip' > .gitattributes`)
			w, digests, models := r.open(), map[string]string{}, map[string]string{}
			var history []string
			for range 50 {
				if random.IntN(3) > 0 {
					settle()
					w.Changing()()
					r.digest(w)
				}
				edit := fmt.Sprintf("F=%s T=%s; %s", pick("a", "d/b", "d/e/c"), pick("x", "y"), pick(edits...))
				history = append(history, edit)
				done := w.Changing()
				r.sh(edit)
				done()
				if random.IntN(5) == 0 { // a second run
					if err := w.Save(); err != nil {
						t.Fatal(err)
					}
					w.Close()
					w = r.open()
				}
				model, digest := r.sh(describeCode), r.digest(w)
				if was, seen := digests[model]; seen && was != digest {
					t.Fatalf("the same files have another digest:\n%safter:\n%s", model, strings.Join(history, "\n"))
				} else if was, seen := models[digest]; seen && was != model {
					t.Fatalf("one digest stands for\n%sand for\n%safter:\n%s", was, model, strings.Join(history, "\n"))
				}
				digests[model], models[digest] = digest, model
			}
			if len(models) < 10 || len(models) > 44 {
				t.Errorf("%d states in 50 steps tell too little", len(models))
			}
		})
	}
}

func TestEachAnswerIsFreshWhileACommandRuns(t *testing.T) {
	r := newRepository(t, "echo x > a")
	w := r.open()
	defer w.Changing()()
	before := r.digest(w)
	if r.sh("echo y > a"); r.digest(w) == before {
		t.Error("the edit was missed")
	}
}

func TestAWriteUnderAnotherNameIsSeen(t *testing.T) {
	asLarge(t)
	r := newRepository(t, "mkdir d; echo x > d/a; ln d/a ../other")
	settle()
	w := r.open()
	before := r.digest(w)
	done := w.Changing()
	r.sh("echo y > ../other")
	if done(); r.digest(w) == before {
		t.Error("the edit was missed")
	}
}

func TestLostEventsMakeEveryFolderDoubtful(t *testing.T) {
	asLarge(t)
	r := newRepository(t, "mkdir busy quiet; echo x | tee busy/a busy/b quiet/c")
	settle()
	w := r.open()
	before := r.digest(w)
	done := w.Changing()
	r.sh(`i=$(cat /proc/sys/fs/inotify/max_queued_events || echo 0)
while [ $i -gt 0 ] && [ $i -lt 100000 ]; do : >> busy/a; : >> busy/b; i=$((i - 1)); done; echo y > quiet/c`)
	if done(); r.digest(w) == before {
		t.Error("the edit was missed")
	}
}

// Git with its default settings compares whole seconds, so it calls this file unchanged.
func TestTheIndexVouchesOnlyForTheVeryStampThatItSaw(t *testing.T) {
	asLarge(t)
	r := newRepository(t, "echo x > a; touch -t 202001010000 a")
	before := r.digest(Open(git.Open(r.root, r.env)))
	r.sh("echo y > a; touch -t 202001010000 a")
	settle()
	if r.sh("git update-index --force-write-index"); r.digest(r.open()) == before {
		t.Error("the edit was missed")
	}
}

func TestAFolderThatCannotBeReadIsAnError(t *testing.T) {
	// Root may read anything, but nobody can open a path as long as this.
	r := newRepository(t, "echo x > a")
	r.sh(`name=$(printf %0200d 0); mkdir deep; for i in $(seq 21); do mkdir up; mv deep up/$name; mv up deep; done`)
	if _, err := r.open().Manifest(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot read deep/") {
		t.Errorf("got %.200v", err)
	}
}

func TestTheIndexDoesNotVouchUnderAFilterThatOnlyItNames(t *testing.T) {
	asLarge(t)
	r := newRepository(t, `git config filter.strip.clean 'sed /LOCAL/d'; echo 'a filter=strip' > .gitattributes; printf 'x\nLOCAL\n' > a; sleep 0.06`)
	for _, edit := range []string{":", "rm .gitattributes"} {
		r.sh(edit)
		status, err := r.open().Status(t.Context())
		if err != nil || !slices.Contains(git.Paths(status.Changes), "a") {
			t.Errorf("after %q the stripped line is no change: %v, %v", edit, status.Changes, err)
		}
	}
}

func TestTheHeadIsThatOfGit(t *testing.T) {
	r := newRepository(t, "echo x > a")
	for _, step := range []string{
		"git checkout -b topic/one; git commit --allow-empty -m next", "git pack-refs --all", "git commit --allow-empty -m loose", "git checkout HEAD~",
		"git symbolic-ref refs/heads/alias refs/heads/main; git symbolic-ref HEAD refs/heads/alias", "git checkout --orphan unborn",
	} {
		r.sh(step)
		if got, err := git.Open(r.root, r.env).Head(t.Context()); err != nil || got != strings.TrimSpace(r.sh("git rev-parse --verify HEAD")) {
			t.Errorf("after %q the head is %q: %v", step, got, err)
		}
	}
}

func TestGitIsAskedForFiltersOnlyIfTheMemoLacksMuch(t *testing.T) {
	asLarge(t)
	cheapToRead = 3 * readingCost(2)
	r := newRepository(t, "mkdir .gates; for name in a b c d e f g h; do echo x > $name; done; sleep 0.1")
	trace := filepath.Join(r.root, "..", "trace")
	r.env = append(r.env, "GIT_TRACE="+trace)
	look := func(inputs ...string) (digest string, asked bool) {
		_ = os.Remove(trace)
		w := Open(git.Open(r.root, r.env))
		w.UseWorkDir(".gates", filepath.Join(r.root, ".gates", "memo"))
		digest = r.digest(w)
		calls, _ := os.ReadFile(trace)
		if _, err := w.Inputs(t.Context(), inputs); errors.Join(err, w.Save()) != nil {
			t.Fatal("the inputs were not remembered")
		}
		return digest, strings.Contains(string(calls), "check-attr")
	}
	first, _ := look("a")
	if digest, asked := look("[a-g]"); digest != first || !asked {
		t.Errorf("with one file remembered: digest %s, want %s; asked: %t", digest, first, asked)
	}
	if digest, asked := look("a"); digest != first || asked {
		t.Errorf("with all but one remembered: digest %s, want %s; asked: %t", digest, first, asked)
	}
	// The memo is as long as before, and of no use.
	r.sh("touch a b c d e f g; sleep 0.1; git add -A")
	if digest, _ := look("a"); digest != first {
		t.Errorf("with new stamps: digest %s, want %s", digest, first)
	}
}

func TestACommitIsSeenOnABranchThatWasMadeDuringTheRun(t *testing.T) {
	r := newRepository(t, "echo x > a")
	w := r.open()
	for _, script := range []string{":", "git checkout -qb other", "git update-ref HEAD $(git commit-tree -p HEAD -m next HEAD^{tree})"} {
		done := w.Changing()
		r.sh(script)
		done()
		if status, err := w.Status(t.Context()); err != nil || status.Head+"\n" != r.sh("git rev-parse HEAD") {
			t.Errorf("after %s the head is %s: %v", script, status.Head, err)
		}
	}
}

func TestALongListOfInputsIsWhole(t *testing.T) {
	const folders, perFolder = 3, 1500
	r := newRepository(t, "echo x > a")
	for i := range folders * perFolder {
		name := filepath.Join(r.root, fmt.Sprint(i%folders), fmt.Sprint(i))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(filepath.Base(name)), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	settle()
	for _, patterns := range [][]string{{"*/*7"}, {"*/*"}, {"*/*"}} { // the memo has none, some and all
		w := r.open()
		inputs, err := w.Inputs(t.Context(), patterns)
		if err := errors.Join(err, w.Save()); err != nil || patterns[0] == "*/*" && len(inputs) != folders*perFolder {
			t.Fatalf("%d inputs: %v", len(inputs), err)
		}
		for _, input := range inputs {
			if want := sha256.Sum256([]byte(filepath.Base(input.Name))); input.Sum != string(want[:]) {
				t.Fatalf("%s has the sum %x", input.Name, input.Sum)
			}
		}
	}
}

func TestTheMemoTakesThePlaceOfALinkOrAPipe(t *testing.T) {
	for _, script := range []string{"ln -s r/notes ../memo", "mkfifo ../memo"} {
		r := newRepository(t, "echo mine > notes; "+script)
		settle()
		w := r.open()
		r.digest(w)
		if err := w.Save(); err != nil || r.sh("cat notes; test -f ../memo -a ! -L ../memo && head -n 1 ../memo") != "mine\n"+memoFormat {
			t.Errorf("after %s: %v; the notes are %q", script, err, r.sh("cat notes"))
		}
	}
}
