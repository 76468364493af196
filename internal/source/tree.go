package source

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"gatestar/internal/source/git"
)

// folder is one folder as a scan found it. A later scan shares the folders in which nothing has
// changed, so an update costs memory only for what did. Paths here are from the top of the work tree.
type folder struct {
	// path is "" or ends with a slash.
	path string
	// repo is that of its files. It is not its parent's if the folder is a submodule, or another repository.
	repo *repository
	// gitlink is the entry of a submodule in the index around it.
	gitlink *git.IndexEntry

	stamp, ignoreFile Stamp
	// recent and recentRules say that of the two stamps.
	recent, recentRules bool

	// files and folders are sorted by path.
	files   []file
	folders []*folder
	// missing are the entries of the index, here or deeper, that are not on disk.
	missing []*git.IndexEntry
	// ignored are the sorted names that git ignores. That of a folder ends with a slash.
	ignored []string

	// digest is set on demand. It is empty for a folder with no code in it.
	digest *string
}

// file is a file or a link. Its content is filled in on demand.
type file struct {
	path  string
	stamp Stamp
	// entry is nil if it is untracked.
	entry *git.IndexEntry
	// content is nil while the file is unread. Indexed means that the index vouches for it.
	content *content
	indexed bool
	// compared means that content knows how it relates to entry.
	compared bool
	recent   bool
}

func (f *file) kind() Kind {
	if diskKnowsKinds || f.entry == nil || !f.stamp.mode.IsRegular() {
		return f.stamp.kind()
	}
	return kindOf(f.entry)
}

func kindOf(entry *git.IndexEntry) Kind {
	switch entry.Mode {
	case git.ModeExecutable:
		return Executable
	case git.ModeLink:
		return Link
	}
	return Plain
}

// id is git's id of the file's bytes, but with the line ends that git would store.
func (f *file) id() string {
	switch c := f.content; {
	case f.indexed:
		return f.entry.ID
	case c.crlf && c.stored != "" && !c.filtered && (f.entry == nil || f.entry.ID != c.raw):
		return c.stored
	}
	return f.content.raw
}

// edited reports whether the file is not what a checkout of its entry would be.
func (f *file) edited() bool {
	e, c := f.entry, f.content
	return e == nil || e.Stage != 0 || e.IntentToAdd || f.kind() != kindOf(e) || !f.indexed && e.ID != c.raw && e.ID != c.stored
}

func (f *folder) file(path string) *file {
	if f == nil {
		return nil
	}
	if at, found := slices.BinarySearchFunc(f.files, path, func(one file, path string) int { return strings.Compare(one.path, path) }); found {
		return &f.files[at]
	}
	return nil
}

// folder takes a path that ends with a slash.
func (f *folder) folder(path string) *folder {
	if f == nil {
		return nil
	}
	if at, found := slices.BinarySearchFunc(f.folders, path, func(one *folder, path string) int { return strings.Compare(one.path, path) }); found {
		return f.folders[at]
	}
	return nil
}

// holder returns the deepest folder on the way to a path.
func (f *folder) holder(path string) *folder {
	for f != nil {
		end := strings.IndexByte(path[len(f.path):], '/')
		if end < 0 {
			break
		}
		inner := f.folder(path[:len(f.path)+end+1])
		if inner == nil {
			break
		}
		f = inner
	}
	return f
}

// find returns what is at a path, at any depth.
func (f *folder) find(path string) (*file, *folder) {
	holder := f.holder(path)
	return holder.file(path), holder.folder(path + "/")
}

// walk yields a folder and those below it that enter accepts.
func (f *folder) walk(enter func(*folder) bool) iter.Seq[*folder] {
	return func(yield func(*folder) bool) { _ = f == nil || f.visit(enter, yield) }
}

func (f *folder) visit(enter, yield func(*folder) bool) bool {
	return yield(f) && !slices.ContainsFunc(f.folders, func(inner *folder) bool { return enter(inner) && !inner.visit(enter, yield) })
}

func everywhere(*folder) bool { return true }

func (f *folder) sort() {
	slices.SortFunc(f.files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	slices.SortFunc(f.folders, func(a, b *folder) int { return strings.Compare(a.path, b.path) })
	slices.Sort(f.ignored)
}

// mayChangeUnseen reports whether a file has another name, under which its folder hears of no
// write, or whether a stamp has yet to settle.
func (f *folder) mayChangeUnseen() bool {
	return f.recent || f.recentRules || slices.ContainsFunc(f.files, func(one file) bool { return one.recent || one.stamp.mode&linked != 0 })
}

func (f *folder) sameAs(was *folder) bool {
	return was != nil && f.repo == was.repo && f.gitlink == was.gitlink &&
		f.stamp == was.stamp && f.ignoreFile == was.ignoreFile && f.recent == was.recent && f.recentRules == was.recentRules &&
		slices.Equal(f.files, was.files) && slices.Equal(f.folders, was.folders) && slices.Equal(f.missing, was.missing) && slices.Equal(f.ignored, was.ignored)
}

// locate returns where a path from the top is on this machine.
func (w *WorkTree) locate(path string) string {
	if filepath.IsAbs(filepath.FromSlash(path)) {
		return filepath.FromSlash(path)
	}
	return filepath.Join(cmp.Or(w.Git.Top, w.Git.Root), filepath.FromSlash(path))
}
