package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"gatestar/internal/source/git"
)

// Manifest is the code at one moment. Without git it is empty, and has no digests.
type Manifest struct {
	Status
	// Digest is the same for the same files, whatever the commit, the index, the clone or the platform.
	Digest string
	// TreeDigest stands for the head and the bytes of what differs from it.
	TreeDigest string
	// Size is the number of files and folders, by which an update costs time.
	Size int

	top *folder
}

// Manifest returns the very same one for as long as nothing has changed.
func (w *WorkTree) Manifest(ctx context.Context) (*Manifest, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.update(ctx, nil); err != nil {
		return nil, err
	} else if w.top == nil {
		return &Manifest{}, nil
	} else if w.manifest != nil {
		return w.manifest, nil
	}
	if err := w.identify(ctx, unidentified(w.top, true), needID); err != nil {
		return nil, err
	}
	status, err := w.currentStatus(ctx)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(w.Git.Prefix + "\x00" + w.top.digestOfCode()))
	m := &Manifest{Status: status, Digest: hex.EncodeToString(digest[:]), top: w.top}
	for f := range w.top.walk(everywhere) {
		m.Size += 1 + len(f.files)
	}
	if m.TreeDigest, err = w.treeDigest(ctx, m.Status, w.Git.Prefix, w.Git.FromRoot); err != nil {
		return nil, err
	}
	w.manifest = m
	return m, nil
}

// digestOfCode takes a folder whose files are identified.
func (f *folder) digestOfCode() string {
	if f.digest != nil {
		return *f.digest
	}
	listing := make([]byte, 0, 8<<10) // on the stack
	add := func(kind Kind, path, id string) {
		listing = appendField(appendField(append(listing, byte(kind)), path[len(f.path):]), id)
	}
	for i := range f.files {
		add(f.files[i].kind(), f.files[i].path, f.files[i].id())
	}
	for _, entry := range f.missing {
		if entry.SkipWorktree {
			add('-', f.repo.prefix+entry.Path, entry.ID)
		}
	}
	for _, inner := range f.folders {
		if digest := inner.digestOfCode(); digest != "" {
			add('d', inner.path, digest)
		} else if inner.gitlink != nil {
			add('m', inner.path, inner.gitlink.ID) // a submodule that is not checked out
		}
	}
	if f.digest = new(""); len(listing) > 0 {
		sum := sha256.Sum256(listing)
		*f.digest = string(sum[:])
	}
	return *f.digest
}

// treeDigest is a released format: stored summaries are compared with it.
func (w *WorkTree) treeDigest(ctx context.Context, status Status, prefix string, fromTop func(string) string) (string, error) {
	var changed []held
	for _, change := range status.Changes {
		path := fromTop(change.Path)
		if holder := w.top.holder(path); holder.file(path) != nil {
			changed = append(changed, held{holder.file(path), holder.repo})
		}
	}
	if err := w.identify(ctx, changed, needBytes); err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\x00%s\x00", status.Head, prefix)
	for _, change := range status.Changes {
		described, err := w.describe(ctx, fromTop(change.Path))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%s\x00%s\x00", change.Path, described)
	}
	for _, name := range status.LeftOut {
		fmt.Fprintf(hash, "%s\x00left out\x00", name)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (w *WorkTree) describe(ctx context.Context, path string) (string, error) {
	file, folder := w.top.find(path)
	switch {
	case folder != nil && folder.repo.prefix == folder.path:
		digest, err := w.treeDigest(ctx, statusOf(folder), "", func(name string) string { return folder.path + name })
		return "repository " + digest, err
	case folder != nil:
		return "folder", nil
	case file == nil:
		return "deleted", nil
	case file.content.unreadable:
		return fmt.Sprintf("unreadable %d %d", file.stamp.size, file.stamp.modified), nil
	}
	switch sum := hex.EncodeToString([]byte(file.content.sum)); file.stamp.kind() {
	case Link:
		return "link " + file.content.target, nil
	case Special:
		return "special", nil
	case Executable:
		return sum + " executable", nil
	default:
		return sum, nil
	}
}

// Between returns the paths whose content differs between two manifests, and those in the commits
// between them, sorted. A repository inside this one is one path.
func (w *WorkTree) Between(ctx context.Context, before, after *Manifest) ([]string, error) {
	var changed []string
	if before.Head != after.Head {
		committed, err := w.Git.Committed(ctx, before.Head, after.Head)
		if err != nil {
			return nil, err
		}
		changed = git.Paths(committed)
	}
	changed = append(changed, w.Edited(before, after)...)
	slices.Sort(changed)
	return slices.Compact(changed), nil
}

// Edited is Between for the files on disk alone.
func (w *WorkTree) Edited(before, after *Manifest) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var changed []string
	note := func(path string) { changed = append(changed, w.Git.ToRoot(strings.TrimSuffix(path, "/"))) }
	lacking(before.top, after.top, note)
	lacking(after.top, before.top, note)
	slices.Sort(changed)
	return slices.Compact(changed)
}

// lacking notes what one folder has, and the other has not or has otherwise.
func lacking(f, other *folder, note func(path string)) {
	if f == nil || other != nil && f.digestOfCode() == other.digestOfCode() {
		return
	}
	if f.path != "" && f.repo.prefix == f.path {
		note(f.path)
		return
	}
	for i := range f.files {
		one := &f.files[i]
		if twin := other.file(one.path); twin == nil || twin.kind() != one.kind() || twin.id() != one.id() {
			note(one.path)
		}
	}
	for _, inner := range f.folders {
		lacking(inner, other.folder(inner.path), note)
	}
}

// Index returns git's index as it was then. It needs git.
func (m *Manifest) Index() *git.Index { return m.top.repo.index }
