package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"gatestar/internal/base/atomicfile"
	"gatestar/internal/base/fileop"
	"gatestar/internal/base/pattern"
	"gatestar/internal/base/text"
	"gatestar/internal/evidence/workdir"
	"gatestar/internal/policy"
)

// Store is the local cache:
//
//	results/GATE/KEY    an ActionResult, as a remote cache has it; dated by its last use
//	results/GATE/last   what the key of the gate's latest pass was made of
//	ledgers/SHA256      the files that one gate has made in one root
//	blobs/SHA256        entries and the files that they name
//
// Each file is renamed into place, a result after its blobs, and is checked when read. So runs
// share a store without a lock: the worst that one can do to another is a miss.
type Store struct {
	dir   workdir.Dir
	limit int64
	grown atomic.Bool

	mu sync.Mutex
	// listPath holds the long list of files that has listDigest.
	listDigest, listPath string
}

const lastInputs = "last"

// Open touches no file. The limit is in bytes.
func Open(dir workdir.Dir, limit int64) *Store { return &Store{dir: dir, limit: limit} }

func (s *Store) blobPath(name string) string { return filepath.Join(s.dir.CachePath(), "blobs", name) }

func (s *Store) resultPath(gate, name string) string {
	return filepath.Join(s.dir.CachedResults(gate), name)
}

// MayHave is false for a gate that has no result under any key.
func (s *Store) MayHave(gate string) bool {
	_, err := os.Lstat(s.dir.CachedResults(gate))
	return !pattern.Absent(err)
}

// Get returns an entry all of whose content is intact, or nil if there is none for the key.
func (s *Store) Get(ctx context.Context, gate string, key Key) (*Entry, error) {
	files, err := s.result(s.resultPath(gate, string(key)))
	if pattern.Absent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := text.ReadFile(s.blobPath(files[0].blob.SHA256))
	if err != nil {
		return nil, fmt.Errorf("the entry cannot be read: %w", text.Cause(err))
	}
	entry, err := entryOf(files, data, key)
	if err != nil {
		return nil, err
	}
	for _, file := range files[1:] {
		if err := errors.Join(context.Cause(ctx), s.Copy(io.Discard, file.blob)); err != nil {
			return nil, fmt.Errorf("the copy of %s: %w", file.path, err)
		}
	}
	return entry, nil
}

func (s *Store) result(path string) ([]outputFile, error) {
	data, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeResult(data)
}

func entryOf(files []outputFile, data []byte, key Key) (*Entry, error) {
	entry, err := decodeEntry(data, files[0].blob, key)
	if err == nil && !slices.Equal(entry.files(), files[1:]) {
		return nil, errNoResult
	}
	return entry, err
}

// Copy writes a blob, and fails afterwards if it was not intact.
func (s *Store) Copy(to io.Writer, blob Blob) error {
	file, err := fileop.Open(s.blobPath(blob.SHA256))
	if err != nil {
		return text.Cause(err)
	}
	defer file.Close()
	got, err := copyBlob(to, file, blob.Size)
	if err == nil && got != blob {
		err = fmt.Errorf("it %w", errDamaged)
	}
	return err
}

// copyBlob stops one byte after the size to expect, which is enough to get another digest.
func copyBlob(to io.Writer, from io.Reader, expected int64) (Blob, error) {
	hash := sha256.New()
	size, err := copyBytes(io.MultiWriter(to, hash), io.LimitReader(from, expected+1), expected)
	return Blob{SHA256: hex.EncodeToString(hash.Sum(nil)), Size: size}, err
}

// add stores a blob, if the reader has just those bytes. It replaces one that is there only if that is damaged.
func (s *Store) add(from io.Reader, blob Blob) error {
	s.grown.Store(true)
	write := func(to io.Writer) error {
		got, err := copyBlob(to, from, blob.Size)
		if err == nil && got != blob {
			err = fmt.Errorf("a file %w", errDamaged)
		}
		return err
	}
	path := s.blobPath(blob.SHA256)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && s.Copy(io.Discard, blob) == nil {
		return write(io.Discard)
	}
	return replace(path, s.blobPath(""), func(to *os.File) error { return write(to) })
}

// replace is atomicfile.Write for a stream, by way of a file in a folder. It replaces a link, not
// what that points to.
func replace(path, folder string, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := filepath.Join(folder, atomicfile.TempPrefix+strconv.FormatUint(rand.Uint64(), 36))
	file, err := fileop.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err == nil {
		err = fileop.Rename(temp, path)
	}
	if err != nil {
		_ = fileop.Remove(temp)
	}
	return err
}

// Put stores an entry with its content. It reads the outputs from a root, and the logs from its own.
func (s *Store) Put(ctx context.Context, entry *Entry, root string) error {
	entry.FormatVersion = formatVersion
	data := policy.JSON(entry)
	files := append([]outputFile{{path: entryPath, blob: blobOf(data)}}, entry.files()...)
	if err := s.fits(files); err != nil {
		return err
	}
	for _, file := range files[1:] {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		from := root
		if s.dir.Holds(file.path) {
			from = s.dir.Root
		}
		source, err := os.Open(pattern.Locate(from, file.path))
		if err != nil {
			return err
		}
		if err := errors.Join(s.add(source, file.blob), source.Close()); errors.Is(err, errDamaged) {
			return fmt.Errorf("%s changed after it was written", file.path)
		} else if err != nil {
			return err
		}
	}
	return s.publish(entry, data, files)
}

func (s *Store) fits(files []outputFile) error {
	if _, total := blobsOf(files); total > s.limit || total < 0 || files[0].blob.Size > largestEntry {
		return fmt.Errorf("its %d bytes are more than the cache may hold (%d; set %s)", total, s.limit, SizeVariable)
	}
	return nil
}

func (s *Store) publish(entry *Entry, data []byte, files []outputFile) error {
	if err := s.add(bytes.NewReader(data), files[0].blob); err != nil {
		return err
	}
	return atomicfile.Write(s.resultPath(entry.Gate, string(entry.Key)), encodeResult(files))
}

// Used makes an entry the last to be dropped, and its inputs those that a miss is compared with.
// A failure costs no more than that.
func (s *Store) Used(gate string, key Key, inputs *KeyInputs) {
	now := time.Now()
	_ = os.Chtimes(s.resultPath(gate, string(key)), now, now)
	path := s.resultPath(gate, lastInputs)
	seal := make([]byte, sha256.Size) // the seal of the inputs is their key
	if file, err := fileop.Open(path); err == nil {
		_, _ = io.ReadFull(file, seal)
		file.Close()
	}
	if Key(hex.EncodeToString(seal)) == key {
		return
	}
	s.grown.Store(true)
	head := inputs.head()
	sum := sha256.Sum256(head)
	data := bytes.NewBuffer(slices.Concat(sum[:], head, []byte("\n")))
	if len(inputs.Files) < longList {
		encodeFiles(data, inputs.Files)
	} else {
		s.keepLongList(s.resultPath(gate, lastFiles), inputs)
	}
	_ = atomicfile.WriteLazily(path, data.Bytes())
}

// lastFiles holds the files of lastInputs, if that list is long.
const lastFiles = "last-files"

// longList is the number of files from which a list has a file of its own, for gates to share.
const longList = 1000

func (s *Store) keepLongList(path string, inputs *KeyInputs) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = fileop.Remove(path) // it need not exist
	if s.listDigest != inputs.filesDigest || os.Link(s.listPath, path) != nil {
		var data bytes.Buffer
		encodeFiles(&data, inputs.Files)
		_ = atomicfile.Write(path, data.Bytes())
	}
	s.listDigest, s.listPath = inputs.filesDigest, path
}

// Last returns what the key of a gate's latest pass was made of, or nil.
func (s *Store) Last(gate string) *KeyInputs {
	data, _ := os.ReadFile(s.resultPath(gate, lastInputs))
	if len(data) < sha256.Size {
		return nil
	}
	head, files, _ := bytes.Cut(data[sha256.Size:], []byte("\n"))
	if sum := sha256.Sum256(head); !bytes.Equal(sum[:], data[:sha256.Size]) {
		return nil
	}
	if len(files) == 0 {
		files, _ = os.ReadFile(s.resultPath(gate, lastFiles))
	}
	return decodeKeyInputs(string(head), string(files))
}

// Close brings the store back under its limit.
func (s *Store) Close() error {
	if !s.grown.Load() {
		return nil
	}
	return s.trim()
}

// copyBytes is io.Copy with a buffer that suits the size to expect: most files are small.
func copyBytes(to io.Writer, from io.Reader, expected int64) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, min(max(expected+1, 512), 256<<10)))
}

// writeSealed puts the data's SHA-256 before it.
func writeSealed(path string, data []byte) error {
	seal := sha256.Sum256(data)
	return atomicfile.Write(path, append(seal[:], data...))
}

// readSealed returns "" for a file that is missing or damaged.
func readSealed(path string) string {
	data, _ := os.ReadFile(path)
	if len(data) < sha256.Size {
		return ""
	}
	if seal := sha256.Sum256(data[sha256.Size:]); !bytes.Equal(seal[:], data[:sha256.Size]) {
		return ""
	}
	return string(data[sha256.Size:])
}
