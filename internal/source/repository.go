package source

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gatestar/internal/evidence/workdir"
	"gatestar/internal/policy"
	"gatestar/internal/source/git"
)

// repository is what git says of one repository. It holds while git's own files keep their stamps.
type repository struct {
	git *git.Tree
	// prefix leads from the top of the work tree to that of a repository inside it.
	prefix string
	// stamps are those of stateFiles.
	stateFiles []string
	stamps     []Stamp
	index      *git.Index
	// indexed is when the index was written.
	indexed int64

	// The others are questions to git, each asked once. Paths are from its own top.
	asked  bool
	head   func() (string, error)
	staged func() ([]git.Change, error)
	// prepared asks for the filters, if they are likely to be needed.
	prepared func() (struct{}, error)
	// filters is nil until git has been asked. Only prepared may touch it before await.
	filters map[string]string
}

func stampsOf(paths []string) []Stamp {
	stamps := make([]Stamp, len(paths))
	for i, path := range paths {
		stamps[i], _ = stat(path) // many of them are absent
	}
	return stamps
}

// openRepository returns the earlier one if it still holds. With ask, its questions are answered in
// the background, while the tree is scanned.
func (w *WorkTree) openRepository(ctx context.Context, tree *git.Tree, prefix string, earlier *repository, ask bool) (*repository, error) {
	if earlier != nil && earlier.git.GitDir() == tree.GitDir() && slices.Equal(stampsOf(earlier.stateFiles), earlier.stamps) {
		return earlier, nil
	}
	stateFiles := tree.StateFiles()
	stamps := stampsOf(stateFiles)
	r := &repository{git: tree, prefix: prefix, stateFiles: stateFiles, stamps: stamps, indexed: stamps[0].modified, asked: ask}
	if !slices.Equal(stateFiles, tree.StateFiles()) { // the head has just moved to a branch that has no stamp here
		r.stateFiles = nil
	}
	r.head = sync.OnceValues(func() (string, error) { return tree.Head(ctx) })
	var err error
	if r.index, err = tree.Index(ctx); err != nil {
		_, headErr := r.head()
		return nil, cmp.Or(headErr, err)
	}
	r.staged = question(ask, func() ([]git.Change, error) {
		switch head, err := r.head(); {
		case err != nil || tree.SurelyCommitted(r.index, head):
			return nil, err
		case head == "":
			return r.index.Added(), nil
		}
		return tree.Staged(ctx)
	})
	memoPath := ""
	if prefix == "" { // while the policy loads, its work_dir can only be guessed
		memoPath = cmp.Or(w.memo.path, workdir.Dir{Root: tree.Root, Path: policy.DefaultWorkDir}.MemoPath())
	}
	r.prepared = question(ask, func() (none struct{}, err error) {
		if r.likelyReading(memoPath) > cheapToRead {
			err = r.learnFilters(ctx)
		}
		return none, err
	})
	return r, nil
}

// likelyReading estimates the work of reading the tracked files that a memo lacks, from its size.
func (r *repository) likelyReading(memoPath string) int64 {
	var work, wholeMemo int64
	for i := range r.index.Entries {
		entry := &r.index.Entries[i]
		work, wholeMemo = work+readingCost(int64(entry.Stat.Size)), wholeMemo+recordBytes(entry)
	}
	memo, _ := stat(memoPath) // there may be none
	return int64(float64(work) * (1 - float64(memo.size)/float64(wholeMemo+1)))
}

func (r *repository) learnFilters(ctx context.Context) (err error) {
	if r.filters == nil {
		r.filters, err = r.git.IndexFilters(ctx, r.index)
	}
	return err
}

// await returns once every question to git has its answer.
func (r *repository) await() error {
	if !r.asked {
		r.asked = true
		go r.staged()   //nolint:errcheck // below
		go r.prepared() //nolint:errcheck // below
	}
	_, headErr := r.head()
	_, stagedErr := r.staged()
	_, filtersErr := r.prepared()
	return cmp.Or(headErr, stagedErr, filtersErr)
}

func question[T any](askNow bool, work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	if askNow {
		go result() //nolint:errcheck // its callers get the error
	}
	return result
}
