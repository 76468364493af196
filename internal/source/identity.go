package source

import (
	"context"
	"encoding/hex"
	"strings"

	"gatestar/internal/source/git"
)

// Identities returns, for each wanted path under the root, a text that equals that of
// git.Revision.Identities if and only if the file is as that revision has it. Wanted is told whether
// a path is a submodule.
func (w *WorkTree) Identities(ctx context.Context, wanted func(path string, folder bool) bool) (map[string]string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	files, submodules, err := w.choose(ctx, wanted)
	if err != nil {
		return nil, err
	}
	inSubmodules := []held{}
	for _, inner := range submodules {
		inSubmodules = append(inSubmodules, unidentified(inner, true)...)
	}
	if err := w.identify(ctx, append(inSubmodules, files...), needID); err != nil {
		return nil, err
	}
	identities := map[string]string{}
	for _, f := range files {
		id := f.id()
		if f.entry != nil && f.content != nil && f.content.stored == f.entry.ID {
			id = f.entry.ID
		}
		if name := w.Git.ToRoot(f.path); f.stamp.kind() == Link {
			identities[name] = git.LinkIdentity(f.content.target)
		} else {
			identities[name] = git.FileIdentity(hex.EncodeToString([]byte(id)), f.kind() == Executable)
		}
	}
	for _, inner := range submodules {
		identities[w.Git.ToRoot(strings.TrimSuffix(inner.path, "/"))] = inner.identity()
	}
	return identities, nil
}

func (w *WorkTree) choose(ctx context.Context, wanted func(path string, folder bool) bool) (files []held, submodules []*folder, err error) {
	if w.Git.Top == "" {
		names, err := w.walkDisk(w.scopeOf([]string{"**"}), isFile)
		for _, name := range names {
			if stamp, gone := Lstat(w.locate(name)); gone == nil && wanted(name, false) {
				files = append(files, held{file: &file{path: name, stamp: stamp, recent: true}})
			}
		}
		return files, nil, err
	}
	if err := w.update(ctx, nil); err != nil {
		return nil, nil, err
	}
	isWanted := func(path string, folder bool) bool {
		name, inside := strings.CutPrefix(path, w.Git.Prefix)
		return inside && wanted(name, folder)
	}
	isSubmodule := func(f *folder) bool { return f.gitlink != nil || f.repo != w.top.repo }
	for f := range w.top.walk(func(f *folder) bool { return !isSubmodule(f) }) {
		for i := range f.files {
			if isWanted(f.files[i].path, false) {
				files = append(files, held{&f.files[i], f.repo})
			}
		}
		for _, inner := range f.folders {
			if isSubmodule(inner) && isWanted(strings.TrimSuffix(inner.path, "/"), true) {
				submodules = append(submodules, inner)
			}
		}
	}
	return files, submodules, w.refuseIgnoredRoot()
}

// identity is a submodule's commit if nothing else differs, as in a revision.
func (f *folder) identity() string {
	if f.repo.prefix != f.path && f.digestOfCode() == "" { // not checked out
		return f.gitlink.HexID()
	}
	if f.repo.prefix == f.path {
		if status := statusOf(f); status.Head != "" && !status.Dirty() {
			return status.Head
		}
	}
	return "edited " + hex.EncodeToString([]byte(f.digestOfCode()))
}
