package git

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const submoduleMode = "160000"

// Change is a path that differs from some commit.
type Change struct {
	Path string
	// Folder marks a submodule or another repository inside this one, which stands for all in it.
	Folder bool
	// Staged is a difference between HEAD and the index, Unstaged one between the index and the disk.
	Staged, Unstaged bool
}

// Merged sorts changes and joins those of one path.
func Merged(changes []Change) []Change {
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	var joined []Change
	for _, change := range changes {
		if len(joined) == 0 || joined[len(joined)-1].Path != change.Path {
			joined = append(joined, change)
			continue
		}
		last := &joined[len(joined)-1]
		last.Folder, last.Staged, last.Unstaged = last.Folder || change.Folder, last.Staged || change.Staged, last.Unstaged || change.Unstaged
	}
	return joined
}

// Paths returns the path of each change. It is never nil.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Staged lists what differs between the head and the index, sorted, with paths from the top.
// It fails before the first commit. The head counts as it is, whatever "git replace" puts in its place.
func (t *Tree) Staged(ctx context.Context) ([]Change, error) {
	output, err := t.AsCloned().Git(ctx, "diff-index", "--cached", "--ita-invisible-in-index", "-z", "--raw", "--no-renames", "--ignore-submodules=none", "HEAD", "--")
	changes := parseRaw(output)
	for i := range changes {
		changes[i].Staged = true
	}
	return Merged(changes), err
}

// SurelyCommitted reports, without starting git, that a commit has just what an index has. It sees
// that only of a commit that git has not packed yet, such as a recent one.
func (t *Tree) SurelyCommitted(index *Index, commit string) bool {
	if index.treeID == "" || commit == "" {
		return false
	}
	object, err := os.ReadFile(filepath.Join(t.CommonDir(), "objects", commit[:2], commit[2:]))
	if err != nil {
		return false
	}
	inflated, err := zlib.NewReader(bytes.NewReader(object))
	if err == nil {
		object, err = io.ReadAll(inflated)
	}
	header, body, _ := bytes.Cut(object, []byte{0})
	return err == nil && bytes.HasPrefix(header, []byte("commit ")) && bytes.HasPrefix(body, fmt.Appendf(nil, "tree %x\n", index.treeID))
}

// Committed lists what differs between two commits. "" is the state before the first.
func (t *Tree) Committed(ctx context.Context, from, to string) ([]Change, error) {
	sides := []string{from, to}
	for i, commit := range sides {
		if commit == "" {
			empty, err := t.GitWithInput(ctx, []byte{}, "hash-object", "-t", "tree", "--stdin")
			if err != nil {
				return nil, err
			}
			sides[i] = string(bytes.TrimSpace(empty))
		}
	}
	output, err := t.Git(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", sides[0], sides[1], "--")
	changes := parseRaw(output)
	for i, change := range changes {
		changes[i].Path = t.ToRoot(change.Path)
	}
	return changes, err
}

// parseRaw reads pairs of ":oldmode newmode oldhash newhash status" and a path.
func parseRaw(output []byte) (changes []Change) {
	for pair := range slices.Chunk(records(output), 2) {
		folder := strings.HasPrefix(pair[0], ":"+submoduleMode) || strings.Contains(pair[0], " "+submoduleMode+" ")
		changes = append(changes, Change{Path: pair[len(pair)-1], Folder: folder})
	}
	return changes
}

// Untracked lists the files in a folder that git neither tracks nor ignores.
func (t *Tree) Untracked(ctx context.Context, folder string) ([]string, error) {
	output, err := t.Git(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--", t.FromRoot(folder))
	names := records(output)
	for i, name := range names {
		names[i] = t.ToRoot(name)
	}
	return names, err
}
