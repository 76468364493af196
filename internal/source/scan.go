package source

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"gatestar/internal/base/fileop"
	"gatestar/internal/base/pattern"
	"gatestar/internal/base/text"
	"gatestar/internal/proc"
	"gatestar/internal/source/git"
)

// scan lists the files of one repository with their stamps. It reads no file.
type scan struct {
	tree *WorkTree
	repo *repository
	// ctx is for git, and patient for our own work; both leave the grace.
	ctx, patient context.Context
	began        time.Time
	workers      chan struct{}

	mu sync.Mutex
	// strangers are the names that git has yet to be asked about.
	strangers []stranger
	err       error
}

// stranger is a name on disk that is not in the index, and that no earlier scan has met.
type stranger struct {
	in    *folder
	path  string
	stamp Stamp
}

// visit is a folder to be scanned.
type visit struct {
	path  string
	stamp Stamp
	// entries are those of the index inside it.
	entries []git.IndexEntry
	gitlink *git.IndexEntry
	was     *folder
	within  *scope
	// only, if not nil, holds the only folders in or below which anything may have changed.
	only map[string]bool
	// relearn means that git may ignore other names than at the earlier scan.
	relearn bool
	// namesOnly leaves the repository's questions to git for later.
	namesOnly bool
}

func (w *WorkTree) scanRepository(ctx context.Context, tree *git.Tree, top visit) (*folder, error) {
	var earlier *repository
	if top.was != nil && top.was.repo.prefix == top.path {
		earlier = top.was.repo
	}
	repo, err := w.openRepository(ctx, tree, top.path, earlier, !top.namesOnly)
	if err != nil {
		return nil, err
	}
	if top.path != "" {
		w.tripwire.doubt(top.path) // its git folder is not watched
	} else if w.top == nil && w.preloading && w.tripwire == nil && len(repo.index.Entries) >= worthWatching {
		w.tripwire = newTripwire()
		w.tripwire.take()
	}
	patient, release := proc.WithGrace(ctx)
	defer release()
	s := &scan{tree: w, repo: repo, ctx: ctx, patient: patient, began: time.Now(), workers: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	top.entries, top.relearn = repo.index.Entries, repo != earlier
	top.stamp, s.err = stat(tree.Top)
	found := s.folder(top)
	for len(s.strangers) > 0 && s.err == nil {
		s.placeStrangers()
	}
	if top.namesOnly {
		return found, s.err
	}
	return found, cmp.Or(repo.await(), s.err)
}

func (s *scan) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

func (s *scan) cannotRead(path string, err error) {
	if err != nil && !pattern.Absent(err) {
		name := cmp.Or(s.tree.Git.ToRoot(path), ".")
		s.fail(fmt.Errorf("cannot read %s, so the code is not known: %w; make it readable, or have git ignore it", name, text.Cause(err)))
	}
}

// folder returns the earlier folder itself if nothing in it has changed.
func (s *scan) folder(v visit) *folder {
	if v.only != nil && !v.only[v.path] && !v.relearn && v.was != nil && v.was.stamp == v.stamp {
		return v.was
	}
	f := &folder{path: v.path, repo: s.repo, gitlink: v.gitlink, stamp: v.stamp}
	if err := context.Cause(s.patient); err != nil {
		s.fail(err)
		return f
	}
	located := s.tree.locate(v.path)
	s.tree.tripwire.arm(v.path, located)
	opened, err := fileop.Open(located)
	if err != nil {
		s.cannotRead(v.path, err)
		f.missing = pointersTo(v.entries)
		return f
	}
	l := &listing{scan: s, visit: v, found: f, lstat: lstatIn(opened)}
	l.read(opened)
	opened.Close()
	if l.metStrangers || f.mayChangeUnseen() {
		s.tree.tripwire.doubt(v.path)
	}

	f.folders = append(f.folders, s.folders(l.inner)...)
	f.sort()
	if !l.metStrangers && f.sameAs(v.was) {
		return v.was
	}
	return f
}

// folders scans side by side as far as there are workers.
func (s *scan) folders(visits []visit) []*folder {
	const worthAWorker = 32
	found := make([]*folder, len(visits))
	var others sync.WaitGroup
	enter := func(from, to int) {
		for i := from; i < to; i++ {
			found[i] = s.enter(visits[i])
		}
	}
	// Small folders go together, as the packages of a workspace do.
	for from, to := 0, 0; from < len(visits); from = to {
		for entries := 0; to < len(visits) && entries < worthAWorker; to++ {
			entries += len(visits[to].entries)
		}
		tracked := !slices.ContainsFunc(visits[from:to], func(v visit) bool { return len(v.entries) == 0 })
		if start, end := from, to; tracked && to < len(visits) && s.takeWorker() {
			others.Go(func() {
				enter(start, end)
				<-s.workers
			})
		} else {
			enter(from, to)
		}
	}
	others.Wait()
	return found
}

func (s *scan) takeWorker() bool {
	select {
	case s.workers <- struct{}{}:
		return true
	default:
		return false
	}
}

// enter is folder for one that may be a repository of its own.
func (s *scan) enter(v visit) *folder {
	if len(v.entries) > 0 {
		return s.folder(v)
	}
	inner := s.repo.git.Inner(s.tree.locate(v.path))
	if inner == nil {
		v.relearn = v.relearn || v.was != nil && v.was.repo.prefix == v.path
		return s.folder(v)
	}
	found, err := s.tree.scanRepository(s.ctx, inner, v)
	if err != nil {
		s.fail(fmt.Errorf("in %s: %w", s.tree.Git.ToRoot(strings.TrimSuffix(v.path, "/")), err))
		return &folder{path: v.path, repo: s.repo}
	}
	return found
}

// placeStrangers asks git about all of them at once. A folder that is not ignored brings more.
func (s *scan) placeStrangers() {
	strangers := s.strangers
	s.strangers = nil
	paths := make([]string, len(strangers))
	for i, one := range strangers {
		paths[i] = one.path[len(s.repo.prefix):]
	}
	ignored, err := s.repo.git.Ignored(s.ctx, paths)
	if err != nil {
		s.fail(err)
		return
	}
	grown := map[*folder]bool{}
	for i, one := range strangers {
		f := one.in
		switch grown[f] = true; {
		case ignored[paths[i]]:
			f.ignored = append(f.ignored, spelt(one.path[len(f.path):], one.stamp))
		case one.stamp.mode.IsDir():
			f.folders = append(f.folders, s.enter(visit{path: one.path + "/", stamp: one.stamp}))
		default:
			f.files = append(f.files, file{path: one.path, stamp: one.stamp, recent: one.stamp.recent(s.began)})
		}
	}
	for f := range grown {
		f.sort()
	}
}

// spelt ends the name of a folder with a slash.
func spelt(name string, stamp Stamp) string {
	if stamp.mode.IsDir() {
		return name + "/"
	}
	return name
}

func pointersTo(entries []git.IndexEntry) []*git.IndexEntry {
	pointers := make([]*git.IndexEntry, len(entries))
	for i := range entries {
		pointers[i] = &entries[i]
	}
	return pointers
}
