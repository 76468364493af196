package source

import (
	"context"
	"slices"
	"strings"

	"gatestar/internal/source/git"
)

// Status is how the code differs from the head, in the whole repository.
// Without git it is empty; before the first commit Head is "" and every file is a change.
type Status struct {
	Head string
	// Changes are sorted by path.
	Changes []git.Change
	// LeftOut are the tracked files under the root that a sparse checkout does not have, sorted.
	LeftOut []string
}

// Dirty reports whether anything differs from the head.
func (s Status) Dirty() bool { return len(s.Changes) > 0 }

// Status reads no untracked file.
func (w *WorkTree) Status(ctx context.Context) (Status, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.update(ctx, nil); err != nil || w.top == nil {
		return Status{}, err
	}
	return w.currentStatus(ctx)
}

// currentStatus takes a tree that is up to date.
func (w *WorkTree) currentStatus(ctx context.Context) (Status, error) {
	if w.status == nil {
		if err := w.identify(ctx, unidentified(w.top, false), needID); err != nil {
			return Status{}, err
		}
		w.status = new(w.fromRoot(statusOf(w.top)))
	}
	return *w.status, nil
}

// unidentified returns the files that identify still has work on.
func unidentified(top *folder, untrackedToo bool) []held {
	folders, most := slices.Collect(top.walk(func(f *folder) bool { return f.digest == nil })), 0
	for _, f := range folders {
		most += len(f.files)
	}
	var files []held
	for _, f := range folders {
		for i := range f.files {
			if one := &f.files[i]; !one.compared && (untrackedToo || one.entry != nil) {
				files = append(slices.Grow(files, most-len(files)), held{one, f.repo})
			}
		}
	}
	return files
}

// statusOf takes the top of a repository whose tracked files are identified. Paths are from that top.
func statusOf(top *folder) Status {
	repo := top.repo
	head, _ := repo.head() // the scan has reported these errors
	staged, _ := repo.staged()
	status := Status{Head: head, Changes: slices.Clone(staged)}
	add := func(path string, isFolder bool) {
		status.Changes = append(status.Changes, git.Change{Path: strings.TrimSuffix(path[len(repo.prefix):], "/"), Folder: isFolder, Unstaged: true})
	}
	for f := range top.walk(func(f *folder) bool { return f.repo == repo }) {
		for i := range f.files {
			if f.files[i].edited() {
				add(f.files[i].path, false)
			}
		}
		for _, entry := range f.missing {
			if !entry.SkipWorktree {
				add(repo.prefix+entry.Path, entry.Mode == git.ModeSubmodule)
			} else if entry.Mode != git.ModeSubmodule {
				status.LeftOut = append(status.LeftOut, entry.Path)
			}
		}
		for _, inner := range f.folders {
			if inner.repo != repo && !inner.isAsLinked() {
				add(inner.path, true)
			}
		}
	}
	status.Changes = git.Merged(status.Changes)
	slices.Sort(status.LeftOut)
	return status
}

// isAsLinked reports whether a repository inside another is just the commit that the outer index names.
func (f *folder) isAsLinked() bool {
	if f.gitlink == nil {
		return false
	}
	status := statusOf(f)
	return status.Head == f.gitlink.HexID() && !status.Dirty()
}

func (w *WorkTree) fromRoot(status Status) Status {
	status.Changes = slices.DeleteFunc(status.Changes, func(change git.Change) bool { return w.inWorkDir(w.Git.ToRoot(change.Path)) })
	if w.Git.Prefix == "" {
		return status
	}
	for i, change := range status.Changes {
		status.Changes[i].Path = w.Git.ToRoot(change.Path)
	}
	for i, path := range status.LeftOut {
		status.LeftOut[i] = w.Git.ToRoot(path)
	}
	status.Changes, status.LeftOut = git.Merged(status.Changes), slices.DeleteFunc(status.LeftOut, git.Outside)
	return status
}

// Changed returns the changes under the root: the uncommitted ones, or only the staged, and with a
// base commit also those committed since. A rename is both its sides.
func (w *WorkTree) Changed(ctx context.Context, baseCommit string, stagedOnly bool) ([]git.Change, error) {
	if err := w.Git.Require("finding the changed paths"); err != nil {
		return nil, err
	}
	status, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(slices.Clone(status.Changes), func(change git.Change) bool { return stagedOnly && !change.Staged })
	if baseCommit != "" {
		committed, err := w.Git.Committed(ctx, baseCommit, status.Head)
		if err != nil {
			return nil, err
		}
		changes = git.Merged(append(changes, committed...))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	changes = slices.DeleteFunc(changes, func(change git.Change) bool { return git.Outside(change.Path) || w.inWorkDir(change.Path) })
	if len(changes) == 0 {
		return nil, w.refuseIgnoredRoot()
	}
	return changes, nil
}
