// Package indexfile reads and writes git's index, as gitformat-index(5) describes it. Going to the
// file is several times cheaper than asking git, which counts on every commit.
package indexfile

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"gatestar/internal/base/bulk"
)

// Modes of an Entry.
const (
	ModeFile       = 0o100644
	ModeExecutable = 0o100755
	ModeLink       = 0o120000
	ModeSubmodule  = 0o160000
)

// Entry is a tracked path.
type Entry struct {
	// Path is from the top of the work tree.
	Path string
	// ID is the object's id in bytes, not in hex.
	ID   string
	Mode uint32
	Stat Stat
	// Stage is not zero for a side of a conflict.
	Stage                                      uint8
	AssumeUnchanged, SkipWorktree, IntentToAdd bool
}

// HexID returns the id as git prints it.
func (e *Entry) HexID() string { return hex.EncodeToString([]byte(e.ID)) }

// Stat is what git saw of a file when it last looked. Times are seconds and nanoseconds.
type Stat struct {
	Changed, Modified                [2]uint32
	Device, Inode, User, Group, Size uint32
}

// File is an index.
type File struct {
	// Entries are sorted by path.
	Entries []Entry
	// SHA256 is set if ids are SHA-256, not SHA-1.
	SHA256 bool
	// Trees is the extension that caches the ids of folders. Clear it when changing what Entries hold.
	Trees string
}

// ErrFormat is returned for a split, sparse or damaged index.
var ErrFormat = errors.New("only git can read this index")

const (
	headerBytes, statBytes = 12, 40
	// The bits of an entry's flags, then those of its extended flags.
	assumeUnchanged, extended, stageShift, longName = 0x8000, 0x4000, 12, 0xfff
	skipWorktree, intentToAdd                       = 0x4000, 0x2000
)

// Read parses the index at a path.
func Read(path string) (*File, error) {
	data, err := bulk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(unsafe.String(unsafe.SliceData(data), len(data))) // nothing writes to data again
}

// Parse reads versions 2 to 4. The file does not say which hash it uses, but parses with only one.
func Parse(data string) (*File, error) {
	if file, err := parse(data, sha1.Size); err == nil {
		return file, nil
	}
	return parse(data, sha256.Size)
}

func number16(data string) uint16 { return binary.BigEndian.Uint16([]byte(data[:2])) }
func number32(data string) uint32 { return binary.BigEndian.Uint32([]byte(data[:4])) }

func parse(data string, idBytes int) (*File, error) {
	if len(data) < headerBytes+idBytes || data[:4] != "DIRC" {
		return nil, ErrFormat
	}
	version, count, rest := number32(data[4:]), number32(data[8:]), data[headerBytes:len(data)-idBytes]
	flagsAt := statBytes + idBytes
	if version < 2 || version > 4 || uint64(count) > uint64(len(rest)/flagsAt) {
		return nil, ErrFormat
	}
	file, previous := &File{Entries: bulk.Make[Entry](int(count)), SHA256: idBytes == sha256.Size}, ""
	for i := range file.Entries {
		entry, at := &file.Entries[i], flagsAt+2
		if len(rest) < at+2 {
			return nil, ErrFormat
		}
		entry.ID, entry.Mode = rest[statBytes:flagsAt], number32(rest[24:])
		entry.Stat = Stat{
			Changed: [2]uint32{number32(rest), number32(rest[4:])}, Modified: [2]uint32{number32(rest[8:]), number32(rest[12:])},
			Device: number32(rest[16:]), Inode: number32(rest[20:]), User: number32(rest[28:]), Group: number32(rest[32:]), Size: number32(rest[36:]),
		}
		flags := number16(rest[flagsAt:])
		entry.AssumeUnchanged, entry.Stage = flags&assumeUnchanged != 0, uint8(flags>>stageShift&3)
		if flags&extended != 0 {
			more := number16(rest[at:])
			entry.SkipWorktree, entry.IntentToAdd = more&skipWorktree != 0, more&intentToAdd != 0
			at += 2
		}
		shared := 0
		if version == 4 {
			dropped, length := offsetNumber(rest[at:])
			if at, shared = at+length, len(previous)-dropped; length == 0 || shared < 0 {
				return nil, ErrFormat
			}
		}
		length := strings.IndexByte(rest[at:], 0)
		end := at + length + 1
		if version < 4 {
			end = (end + 7) &^ 7
		}
		if length < 0 || end > len(rest) {
			return nil, ErrFormat
		}
		entry.Path = previous[:shared] + rest[at:at+length]
		previous, rest = entry.Path, rest[end:]
	}
	return file, file.parseExtensions(rest)
}

// parseExtensions refuses one whose name is in lower case: it changes the meaning of the entries.
func (f *File) parseExtensions(rest string) error {
	for rest != "" {
		if len(rest) < 8 || rest[0] < 'A' || rest[0] > 'Z' || uint64(number32(rest[4:])) > uint64(len(rest)-8) {
			return ErrFormat
		}
		end := 8 + int(number32(rest[4:]))
		if rest[:4] == "TREE" {
			f.Trees = rest[8:end]
		}
		rest = rest[end:]
	}
	return nil
}

// offsetNumber reads git's variable-length number. A length of 0 means that there is none.
func offsetNumber(data string) (value, length int) {
	for i := 0; i < len(data) && i < 4; i++ {
		if value = value<<7 | int(data[i]&0x7f); data[i] < 0x80 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

// TreeID returns, in bytes, the id of the tree that a commit of the entries would have, or "" if
// that has not been worked out since they changed.
func (f *File) TreeID() string {
	idBytes := sha1.Size
	if f.SHA256 {
		idBytes = sha256.Size
	}
	// The top comes first: its empty name, the numbers of its entries and its folders, and its id.
	numbers, rest, _ := strings.Cut(f.Trees, "\n")
	if !strings.HasPrefix(numbers, "\x00"+strconv.Itoa(len(f.Entries))+" ") || len(rest) < idBytes {
		return ""
	}
	return rest[:idBytes]
}

// Search returns where a path's entry is, or would be.
func (f *File) Search(path string) (at int, found bool) {
	return slices.BinarySearchFunc(f.Entries, path, func(entry Entry, path string) int { return strings.Compare(entry.Path, path) })
}

// Find returns the entry of a path, or nil.
func (f *File) Find(path string) *Entry {
	if at, found := f.Search(path); found {
		return &f.Entries[at]
	}
	return nil
}
