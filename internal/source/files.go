package source

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatestar/internal/base/pattern"
	"gatestar/internal/evidence/workdir"
	"gatestar/internal/policy"
	"gatestar/internal/source/git"
)

// Files lists the files under the root, and links to files, that git does not ignore, sorted. It
// enters no submodule. Without git it lists all files.
func (w *WorkTree) Files(ctx context.Context) ([]string, error) {
	return w.Matching(ctx, []string{"**"})
}

// Matching is Files for a list of patterns.
func (w *WorkTree) Matching(ctx context.Context, patterns []string) ([]string, error) {
	return w.matching(ctx, patterns, isFile)
}

// Links is Matching for symbolic links, wherever they lead.
func (w *WorkTree) Links(ctx context.Context, patterns []string) ([]string, error) {
	names, err := w.matching(ctx, patterns, func(string) bool { return true })
	return w.OfTypes(names, []string{policy.TypeSymlink}), err
}

// matching asks keep only about what is not a plain file.
func (w *WorkTree) matching(ctx context.Context, patterns []string, keep func(path string) bool) ([]string, error) {
	within := w.scopeOf(patterns)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Git.Top == "" {
		return w.walkDisk(within, keep)
	}
	if err := w.rescan(ctx, within, w.top == nil); err != nil {
		return nil, err
	}
	var names []string
	for f := range w.top.walk(func(f *folder) bool { return f.repo == w.top.repo && within.enters(f) }) {
		all := within.holdsAll(f.path)
		for i := range f.files {
			if one := &f.files[i]; (all || within.holds(one.path)) && (one.stamp.kind() != Link || keep(w.locate(one.path))) {
				names = append(names, one.path[len(within.prefix):])
			}
		}
	}
	if len(names) == 0 {
		return nil, w.refuseIgnoredRoot()
	}
	slices.Sort(names)
	return names, nil
}

// Names is Files with all else that git lists under the root: submodules, other links, and tracked
// files that are not on disk.
func (w *WorkTree) Names(ctx context.Context) ([]string, error) {
	names, err := w.Files(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil || w.top == nil {
		return names, err
	}
	for _, entry := range w.top.repo.index.Under(w.Git.FromRoot(".")) {
		names = append(names, w.Git.ToRoot(entry.Path))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), w.inWorkDir), nil
}

// Existing returns the paths that are files on disk, or links to files.
func (w *WorkTree) Existing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isFile(pattern.Locate(w.Git.Root, name)) })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() || os.IsPermission(err)
}

func (w *WorkTree) walkDisk(within *scope, keep func(path string) bool) ([]string, error) {
	var names []string
	err := filepath.WalkDir(w.Git.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == w.Git.Root {
			return err
		}
		switch name, _ := pattern.Inside(w.Git.Root, path); {
		case !entry.IsDir():
			if within.Match(name) && (entry.Type().IsRegular() || keep(path)) {
				names = append(names, name)
			}
		case entry.Name() == ".git" || w.excluded[name] || !within.MayMatchInside(name) || workdir.IsWorkDir(path):
			return filepath.SkipDir
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

func (w *WorkTree) inWorkDir(name string) bool {
	return w.workDir != "" && pattern.Within(name, w.workDir)
}

// refuseIgnoredRoot keeps a project that its repository ignores from looking empty and unchanged.
func (w *WorkTree) refuseIgnoredRoot() error {
	definition := w.Git.Prefix + "GATES.star"
	if known, _ := w.top.find(definition); known != nil || w.Git.Prefix == "" || !isFile(w.locate(definition)) {
		return nil
	}
	return fmt.Errorf(`the repository at %s ignores %s, so git sees none of the project's files; stop ignoring it, or run "git init" in the root`, w.Git.Top, definition)
}

// Standing is what git would keep of a path, if it were overwritten.
type Standing int

// The standings.
const (
	Untracked Standing = iota
	// Committed is a file that the head has just as it is, or a tracked one that is not on disk.
	Committed
	// Uncommitted is any other tracked path, and whatever lies in a repository inside this one.
	Uncommitted
)

// Standings returns the standing of those paths that are not Untracked.
func (w *WorkTree) Standings(ctx context.Context, names []string) (map[string]Standing, error) {
	standings := map[string]Standing{}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Git.Top == "" || len(names) == 0 {
		return standings, nil
	}
	if err := w.update(ctx, w.scopeOf(foldersOf(names))); err != nil {
		return nil, err
	}
	repo := w.top.repo
	lasting, err := w.Git.LastingIndex(ctx)
	if err != nil {
		return nil, err
	}
	staged, _ := repo.staged() // the scan has reported its error
	var present []held
	for _, name := range names {
		path := w.Git.FromRoot(name)
		holder := w.top.holder(path)
		_, isStaged := slices.BinarySearchFunc(staged, path, func(change git.Change, path string) int { return strings.Compare(change.Path, path) })
		switch file := holder.file(path); {
		case isStaged || holder.repo != repo:
			standings[name] = Uncommitted
		case file != nil && file.entry != nil:
			present = append(present, held{file, repo})
		case repo.index.Find(path) != nil:
			standings[name] = Committed
		case lasting.Find(path) != nil:
			standings[name] = Uncommitted
		}
	}
	if err := w.identify(ctx, present, needID); err != nil {
		return nil, err
	}
	for _, file := range present {
		if name := w.Git.ToRoot(file.path); file.edited() {
			standings[name] = Uncommitted
		} else {
			standings[name] = Committed
		}
	}
	return standings, nil
}

// foldersOf returns patterns that cover some paths, and are few however many those are.
func foldersOf(names []string) (patterns []string) {
	const most = 16
	seen := map[string]bool{}
	for _, name := range names {
		if folder := name[:strings.LastIndexByte(name, '/')+1]; !seen[folder] {
			seen[folder], patterns = true, append(patterns, pattern.Escape(folder)+"*")
		}
	}
	if len(patterns) > most {
		return []string{"**"}
	}
	return patterns
}
