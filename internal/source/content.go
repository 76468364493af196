package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"gatestar/internal/base/bulk"
	"gatestar/internal/base/pattern"
	"gatestar/internal/base/text"
	"gatestar/internal/proc"
)

// content is what reading a file has shown. Digests are in bytes, not in hex.
type content struct {
	// sum is the SHA-256 of the bytes, and raw git's id of them.
	sum, raw string
	// stored, if not empty, is the id of another blob whose checkout these bytes are, or that differs
	// from them only by line ends that git converts.
	stored string
	// target is that of a link.
	target         string
	crlf, filtered bool
	// unreadable means that the digests are of the file's stamp.
	unreadable bool
}

// cheapToRead is the work that takes about as long as one call of git. Tests lower it.
var cheapToRead int64 = 4 << 20

// readingCost counts opening a file as so many bytes.
func readingCost(size int64) int64 { return size + 4<<10 }

// need is how much must be known of a file.
type need int

const (
	// needID lets the index vouch for it.
	needID need = iota
	needBytes
)

// held is a file with the repository that it is in. That is nil for one that git does not see.
type held struct {
	*file
	repo *repository
}

// identify fills in what is not yet known of some files: from the memo, else from the index, else by reading.
func (w *WorkTree) identify(ctx context.Context, files []held, wanted need) error {
	var open []held
	var adding sync.Mutex
	bulk.Split(len(files), func(from, to int) {
		var left []held
		for i, f := range files[from:to] {
			if !w.recall(f, wanted) {
				left = append(slices.Grow(left, to-from-i), f)
			}
		}
		adding.Lock()
		defer adding.Unlock()
		open = append(open, left...)
	})
	if wanted == needID && len(open) > 0 {
		if err := w.trustIndex(ctx, open); err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(f held) bool { return f.indexed })
	}
	if err := w.readAll(ctx, slices.DeleteFunc(slices.Clone(open), func(f held) bool { return f.content != nil })); err != nil || wanted == needBytes {
		return err
	}
	return w.compareWithIndex(ctx, open)
}

// recall reports whether all that is wanted is known of a file, once the memo has been asked.
func (w *WorkTree) recall(f held, wanted need) bool {
	if f.content == nil && (wanted == needBytes || !f.indexed) {
		if remembered, ok := w.memo.get(f.path, f.stamp, f.repo.long()); ok {
			f.content = new(remembered)
		}
	}
	if wanted == needBytes {
		return f.content != nil
	}
	f.compared = f.compared || f.indexed || f.content != nil && !f.mayBeConverted()
	return f.compared
}

// trustIndex marks the files that the index vouches for, unless reading them costs less than
// asking git which have a filter.
func (w *WorkTree) trustIndex(ctx context.Context, files []held) error {
	horizon := w.memo.horizon()
	var work int64
	for _, f := range files {
		if f.seenByGit(horizon) {
			if work += readingCost(f.stamp.size); work > cheapToRead {
				break
			}
		}
	}
	for _, f := range files {
		if !f.seenByGit(horizon) {
			continue
		}
		if work > cheapToRead && f.repo == w.top.repo { // a large repository inside it has been asked already
			if err := f.repo.learnFilters(ctx); err != nil {
				return err
			}
		}
		if f.repo.filters != nil && f.repo.filters[f.entry.Path] == "" {
			f.indexed, f.compared = true, true
		}
	}
	return nil
}

// seenByGit reports whether a file's bytes are sure to be those of its entry, but for line ends and
// filters. Git must have seen this very stamp, too late for a second write to share it. A file that
// has changed since the horizon, when gates first saw the tree, is always read, whatever was set up then.
func (f held) seenByGit(horizon int64) bool {
	return f.entry != nil && (f.content == nil || f.content.crlf) && f.stamp.mode.IsRegular() && f.stamp.seenBy(f.entry) && f.stamp.changed < min(f.repo.indexed, horizon)
}

func (r *repository) long() bool { return r != nil && r.index.SHA256 }

func (w *WorkTree) readAll(ctx context.Context, files []held) error {
	const perWorker, quickToRead = 16, 256 << 20
	if len(files) == 0 {
		return nil
	}
	var total int64
	for _, f := range files {
		total += readingCost(f.stamp.size)
	}
	if total < quickToRead { // a run that was stopped still wants to know what it has changed
		patient, release := proc.WithGrace(ctx)
		defer release()
		ctx = patient
	}
	failures := make([]error, min(runtime.GOMAXPROCS(0), len(files)/perWorker+1))
	var taken atomic.Int64
	var workers sync.WaitGroup
	work := func(failure *error) {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		for next := taken.Add(1); next <= int64(len(files)) && *failure == nil; next = taken.Add(1) {
			f := files[next-1]
			if f.content, *failure = read(ctx, w.locate(f.path), f.stamp, f.repo.long(), *buffer); *failure != nil {
				*failure = fmt.Errorf("cannot read %s: %w", w.Git.ToRoot(f.path), text.Cause(*failure))
			}
		}
	}
	for i := range failures[1:] {
		workers.Go(func() { work(&failures[i+1]) })
	}
	work(&failures[0])
	workers.Wait()
	for _, f := range files {
		w.memo.put(f.file)
	}
	return cmp.Or(failures...)
}

var buffers = sync.Pool{New: func() any { return new(make([]byte, 128<<10)) }}

// read takes a file that is gone, or may not be read, for one that only its stamp describes.
func read(ctx context.Context, path string, stamp Stamp, long bool, buffer []byte) (found *content, err error) {
	switch stamp.kind() {
	case Link:
		var target string
		if target, err = os.Readlink(path); err == nil {
			found = ofText(target, long)
			found.target = target
		}
	case Special:
		return ofText("special", long), nil
	default:
		found, err = readFile(ctx, path, long, buffer)
	}
	if errors.Is(err, fs.ErrPermission) || pattern.Absent(err) {
		found, err = ofText(fmt.Sprint(stamp), long), nil
		found.unreadable = true
	}
	return found, err
}

func readFile(ctx context.Context, path string, long bool, buffer []byte) (*content, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|openWithoutWaiting, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat() // not the stamp's size: a save may have replaced the file since the scan
	if err != nil {
		return nil, err
	}
	sum, raw := sha256.New(), newBlobHash(info.Size(), long)
	var crlf, binary, afterCR bool
	for ctx.Err() == nil {
		count, err := file.Read(buffer)
		if errors.Is(err, io.EOF) {
			return &content{sum: string(sum.Sum(nil)), raw: string(raw.Sum(nil)), crlf: crlf && !binary}, nil
		} else if err != nil {
			return nil, err
		}
		chunk := buffer[:count]
		sum.Write(chunk)
		raw.Write(chunk)
		if binary = binary || bytes.IndexByte(chunk, 0) >= 0; !binary && !crlf && count > 0 {
			crlf, afterCR = afterCR && chunk[0] == '\n' || bytes.Contains(chunk, []byte("\r\n")), chunk[count-1] == '\r'
		}
	}
	return nil, fmt.Errorf("%s: %w; if it is too large to be part of the code, have git ignore it", context.Cause(ctx).Error(), proc.ErrTimeout)
}

func ofText(data string, long bool) *content {
	sum, raw := sha256.Sum256([]byte(data)), newBlobHash(int64(len(data)), long)
	raw.Write([]byte(data))
	return &content{sum: string(sum[:]), raw: string(raw.Sum(nil))}
}

// newBlobHash starts git's id of so many bytes.
func newBlobHash(size int64, long bool) hash.Hash {
	id := sha1.New()
	if long {
		id = sha256.New()
	}
	id.Write(append(strconv.AppendInt([]byte("blob "), size, 10), 0))
	return id
}
