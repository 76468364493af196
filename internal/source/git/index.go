package git

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"gatestar/internal/source/indexfile"
)

// Modes of an IndexEntry, besides that of a plain file.
const (
	ModeExecutable = indexfile.ModeExecutable
	ModeLink       = indexfile.ModeLink
	ModeSubmodule  = indexfile.ModeSubmodule
)

// IndexEntry is a tracked path, from the top.
type IndexEntry = indexfile.Entry

// Index is what git remembers of the files of the whole repository.
type Index struct {
	// Entries are sorted by path.
	Entries []IndexEntry
	// SHA256 is set if ids are SHA-256, not SHA-1.
	SHA256 bool
	// treeID is that of a commit of the entries, in bytes, or "" if git has not noted it.
	treeID string
}

// Index reads the index, which may be a temporary one that a hook was given.
func (t *Tree) Index(ctx context.Context) (*Index, error) {
	index, err := t.readIndex(ctx)
	if err == nil && slices.ContainsFunc(index.Entries, func(entry IndexEntry) bool { return entry.Path == "" }) {
		err = errors.New(`git's index lists a file without a name, so it is damaged; remove .git/index and run "git reset"`)
	}
	return index, err
}

// LastingIndex returns the repository's own index if a hook was given a temporary one, and else an
// empty one. During "git commit PATH" it has the files that were added but are not part of the commit.
func (t *Tree) LastingIndex(ctx context.Context) (*Index, error) {
	own := filepath.Join(t.gitDir, "index")
	if own == t.index {
		return &Index{}, nil
	}
	usual := *t
	usual.index, usual.env = own, append(slices.Clip(t.env), "GIT_INDEX_FILE="+own)
	return usual.Index(ctx)
}

func search(entries []IndexEntry, path string) (at int, found bool) {
	return sort.Find(len(entries), func(i int) int { return strings.Compare(path, entries[i].Path) })
}

// Find returns the entry of a path, or nil.
func (x *Index) Find(path string) *IndexEntry {
	if at, found := search(x.Entries, path); found {
		return &x.Entries[at]
	}
	return nil
}

// Under returns the entry of a file, or those inside a folder. "" is the top.
func (x *Index) Under(path string) []IndexEntry {
	if at, found := search(x.Entries, path); found {
		return x.Entries[at : at+1]
	} else if path == "" {
		return x.Entries
	}
	from, _ := search(x.Entries, path+"/")
	return x.Entries[from : from+CountUnder(x.Entries[from:], path+"/")]
}

// CountUnder returns how many sorted entries, from the first on, lie in a folder that ends with a slash.
func CountUnder(entries []IndexEntry, folder string) int {
	return sort.Search(len(entries), func(i int) bool { return !strings.HasPrefix(entries[i].Path, folder) })
}

// HasUnder reports whether any of some sorted entries lies in a folder that ends with a slash.
func HasUnder(entries []IndexEntry, folder string) bool {
	at, _ := search(entries, folder)
	return at < len(entries) && strings.HasPrefix(entries[at].Path, folder)
}

// Added returns what is staged before the first commit.
func (x *Index) Added() (changes []Change) {
	for _, entry := range x.Entries {
		if !entry.IntentToAdd {
			changes = append(changes, Change{Path: entry.Path, Folder: entry.Mode == ModeSubmodule, Staged: true})
		}
	}
	return changes
}

// Differences returns the paths in which a commit of another index would differ from one of this, sorted.
func (x *Index) Differences(other *Index) (paths []string) {
	if x == other {
		return nil
	}
	for a, b := x.Entries, other.Entries; len(a) > 0 || len(b) > 0; {
		switch {
		case len(a) > 0 && a[0].IntentToAdd:
			a = a[1:]
		case len(b) > 0 && b[0].IntentToAdd:
			b = b[1:]
		case len(b) == 0 || len(a) > 0 && a[0].Path < b[0].Path:
			paths, a = append(paths, a[0].Path), a[1:]
		case len(a) == 0 || b[0].Path < a[0].Path:
			paths, b = append(paths, b[0].Path), b[1:]
		default:
			if a[0].ID != b[0].ID || a[0].Mode != b[0].Mode {
				paths = append(paths, a[0].Path)
			}
			a, b = a[1:], b[1:]
		}
	}
	return slices.Compact(paths)
}
