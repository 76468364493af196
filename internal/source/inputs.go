package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gatestar/internal/base/bulk"
	"gatestar/internal/base/pattern"
	"gatestar/internal/evidence/workdir"
)

// Input is a file as a command would read it: by its very bytes, and through links.
type Input struct {
	Name string
	// Sum is a SHA-256 in bytes. That of a link covers its target, and what is there.
	Sum  string
	Kind Kind
	// Recent means that it was written so lately that its stamp may not show a further write.
	Recent bool

	// stamp is nil unless the file was looked at.
	stamp *Stamp
}

// Touched reports whether the file was written to since an earlier look, even with the same bytes.
func (i Input) Touched(earlier Input) bool {
	return i.stamp != earlier.stamp && (i.stamp == nil || earlier.stamp == nil || *i.stamp != *earlier.stamp)
}

// Inputs returns the files that any of the lists of patterns holds, sorted: those that git does not
// ignore, in submodules too, and the ignored ones that a pattern aims at. It may return the very
// slice of an earlier call, so callers must not change it.
func (w *WorkTree) Inputs(ctx context.Context, lists ...[]string) ([]Input, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.update(ctx, w.scopeOf(lists...)); err != nil {
		return nil, err
	}
	if last := w.lastInputs; w.top != nil && last.top == w.top && slices.EqualFunc(last.lists, lists, slices.Equal) {
		return last.inputs, nil
	}
	c := w.newCollector(ctx)
	inputs, err := c.finish(true, c.addLists(lists))
	// A recent file may have been written again without the scan showing it.
	if err == nil && !c.leftTheScan && !slices.ContainsFunc(inputs, func(input Input) bool { return input.Recent }) {
		w.lastInputs = answeredInputs{w.top, lists, inputs}
	}
	return inputs, err
}

// answeredInputs is an answer that follows from one scan alone.
type answeredInputs struct {
	top    *folder
	lists  [][]string
	inputs []Input
}

// InputNames is Inputs without reading any file, so that no Sum is set.
func (w *WorkTree) InputNames(ctx context.Context, lists ...[]string) ([]Input, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.update(ctx, w.scopeOf(lists...)); err != nil {
		return nil, err
	}
	c := w.newCollector(ctx)
	return c.finish(false, c.addLists(lists))
}

// Read is Inputs for some paths, whether git sees them or not. It leaves out folders and absent files.
func (w *WorkTree) Read(ctx context.Context, names ...string) ([]Input, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.newCollector(ctx)
	for _, name := range names {
		if err := c.addPath(name, true, &scope{}); err != nil {
			return nil, err
		}
	}
	return c.finish(true, nil)
}

// collector gathers inputs. Names are from the root.
type collector struct {
	*WorkTree
	ctx   context.Context
	began time.Time
	found []candidate
	// entered holds the real paths of the linked folders that are being walked.
	entered map[string]bool
	// leftTheScan means that it has looked at the disk, for links or for what git does not show.
	leftTheScan bool
}

// candidate is an input that has yet to be read. The file of a link is what it leads to, or nil.
type candidate struct {
	name string
	held
	link *link
}

type link struct {
	target   string
	stamp    Stamp
	toFolder bool
}

func (w *WorkTree) newCollector(ctx context.Context) *collector {
	return &collector{WorkTree: w, ctx: ctx, began: time.Now(), entered: map[string]bool{}}
}

// finish takes the error of gathering.
func (c *collector) finish(read bool, err error) ([]Input, error) {
	if err != nil {
		return nil, err
	}
	slices.SortFunc(c.found, func(a, b candidate) int { return strings.Compare(a.name, b.name) })
	c.found = slices.CompactFunc(c.found, func(a, b candidate) bool { return a.name == b.name })
	inputs := bulk.Make[Input](len(c.found))
	var unread []int
	var adding sync.Mutex
	bulk.Split(len(inputs), func(from, to int) {
		for i := from; i < to; i++ {
			one := &c.found[i]
			if !read {
				inputs[i].Name = one.name
			} else if sum, known := c.sumOf(one.held); known {
				inputs[i] = one.input(sum, c.began)
			} else {
				adding.Lock()
				unread = append(unread, i)
				adding.Unlock()
			}
		}
	})
	slices.Sort(unread)
	files := make([]held, len(unread))
	for at, i := range unread {
		files[at] = c.found[i].held
	}
	if err := c.identify(c.ctx, files, needBytes); err != nil {
		return nil, err
	}
	for _, i := range unread {
		one := c.found[i]
		if one.content.unreadable {
			return nil, fmt.Errorf("%s cannot be read", one.name)
		}
		inputs[i] = one.input(one.content.sum, c.began)
	}
	return inputs, nil
}

// sumOf is known if nothing is left to read. It keeps no more of what the memo has than the sum.
func (c *collector) sumOf(f held) (sum string, known bool) {
	switch {
	case f.file == nil:
		return "", true
	case f.content != nil:
		return f.content.sum, !f.content.unreadable
	}
	remembered, known := c.memo.get(f.path, f.stamp, f.repo.long())
	return remembered.sum, known
}

// input takes the sum of its file.
func (c candidate) input(sum string, now time.Time) Input {
	input := Input{Name: c.name}
	if c.file != nil {
		input.Kind, input.Sum, input.Recent, input.stamp = c.kind(), sum, c.recent, &c.stamp
	}
	if c.link != nil {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %t %d %q", c.link.target, c.link.toFolder, input.Kind, input.Sum))
		input.Kind, input.Sum, input.Recent = Link, string(sum[:]), input.Recent || c.link.stamp.recent(now)
		both := *cmp.Or(input.stamp, &Stamp{})
		both.changed += c.link.stamp.changed // either one moves the total
		input.stamp = &both
	}
	return input
}

func (c *collector) addLists(lists [][]string) error {
	within := c.scopeOf(lists...)
	folders, most := slices.Collect(c.top.walk(within.enters)), 0
	for _, f := range folders {
		most += len(f.files)
	}
	c.found = bulk.Make[candidate](most)[:0]
	var ignored []string
	for _, f := range folders {
		if err := c.addVisible(f, within); err != nil {
			return err
		}
		for _, name := range f.ignored {
			if path := f.path + name; within.holds(path) || strings.HasSuffix(name, "/") && within.reaches(path) {
				ignored = append(ignored, path)
			}
		}
	}
	visible := c.found
	for _, list := range lists {
		includes, excludes := pattern.Split(list)
		for _, include := range includes {
			if err := c.addUnseen(include, excludes, visible, ignored); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) addVisible(f *folder, within *scope) error {
	all := within.holdsAll(f.path)
	for i := range f.files {
		one := &f.files[i]
		name, inside := strings.CutPrefix(one.path, within.prefix)
		switch {
		case !inside:
		case one.stamp.kind() == Link:
			if err := c.addMatch(name, within); err != nil {
				return err
			}
		case all || within.Match(name):
			c.found = append(c.found, candidate{name: name, held: held{one, f.repo}})
		}
	}
	return nil
}

// addMatch takes a path if it is wanted, and what is wanted behind it if it is a link.
func (c *collector) addMatch(name string, wanted *scope) error {
	if matches := wanted.Match(name); matches || wanted.MayMatchInside(name) {
		return c.addPath(name, matches, wanted)
	}
	return nil
}

func (c *collector) addPath(name string, matches bool, behind *scope) error {
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	c.leftTheScan = true
	at := pattern.Locate(c.Git.Root, name)
	stamp, err := Lstat(at)
	if pattern.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	one := candidate{name: name}
	if stamp.kind() == Link {
		one.link = &link{stamp: stamp}
		if one.link.target, err = os.Readlink(at); err != nil {
			return err
		}
		if at, err = filepath.EvalSymlinks(at); err == nil {
			stamp, err = stat(at)
		}
		one.link.toFolder = err == nil && stamp.mode.IsDir()
	}
	if err == nil && !stamp.mode.IsDir() {
		one.held = c.heldAt(at, stamp)
	}
	if matches && (one.file != nil || one.link != nil) {
		c.found = append(c.found, one)
	}
	if one.link != nil && one.link.toFolder && behind.MayMatchInside(name) {
		return c.enter(name, at, behind)
	}
	return nil
}

// heldAt returns the file at a path of this machine, for the memo to know it by one name.
func (c *collector) heldAt(at string, stamp Stamp) held {
	path, inside := pattern.Inside(c.locate(""), at)
	if !inside {
		path = filepath.ToSlash(at)
	}
	found := held{file: &file{path: path, stamp: stamp, recent: stamp.recent(c.began)}}
	if c.top != nil {
		found.repo = c.top.repo
	}
	return found
}

// enter walks a linked folder, unless the link leads back to where the walk has come from.
func (c *collector) enter(name, real string, wanted *scope) error {
	const deepest = 8
	if c.entered[real] {
		return nil
	}
	if up, above := pattern.Inside(real, c.Git.Root); above && up != "." {
		return fmt.Errorf("%s is a link to a folder above the root; take it out of inputs with %q", name, "!"+name+"/")
	}
	if len(c.entered) == deepest {
		return fmt.Errorf("%s lies behind more than %d links to folders", name, deepest)
	}
	c.entered[real] = true
	defer delete(c.entered, real)
	return c.walkFolder(name, wanted)
}

// walk takes what is wanted at or under a path, whether git ignores it or not.
func (c *collector) walk(start string, wanted *scope) error {
	if c.leftTheScan = true; start == "." || pattern.IsFolder(pattern.Locate(c.Git.Root, start)) {
		return c.walkFolder(start, wanted)
	}
	return c.addMatch(start, wanted)
}

func (c *collector) walkFolder(folder string, wanted *scope) error {
	entries, err := os.ReadDir(pattern.Locate(c.Git.Root, folder))
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name()); {
		case err != nil:
			return err
		case entry.Name() == ".git" || name == c.workDir:
		case !entry.IsDir():
			err = c.addMatch(name, wanted)
		case wanted.MayMatchInside(name) && !workdir.IsWorkDir(pattern.Locate(c.Git.Root, name)):
			err = c.walkFolder(name, wanted)
		}
	}
	return err
}
