package source

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"gatestar/internal/base/atomicfile"
	"gatestar/internal/base/bulk"
	"gatestar/internal/source/git"
)

// memo remembers the content of files by their stamps, so that each is read once.
//
// On disk it is the format, the horizon, a checksum, and each folder with the records of its files.
// A file that is anything else counts as none. A folder is split up only when it is asked about.
type memo struct {
	// path is "" where nothing is remembered between runs.
	path string
	load func()
	used atomic.Bool

	// since is when gates first saw the tree, in nanoseconds.
	since   int64
	folders map[string]*records
	// size is that of the file, and work what it would take to compute the records that it lacks.
	size, work int64
}

// records are those of one folder, sorted by name.
type records struct {
	// mu lets several gets search at once.
	mu      sync.Mutex
	encoded string
	// list has each record still encoded: decoding those of a large tree would take much memory.
	list []string
	// next is where the last search ended. Files are mostly asked for in order.
	next int
}

type record struct {
	name  string
	stamp Stamp
	content
}

const memoFormat = "gates memo 1\n"

func openMemo(storedAt string) *memo {
	m := &memo{path: storedAt}
	m.load = sync.OnceFunc(func() {
		data, _ := bulk.ReadFile(storedAt)
		m.size = int64(len(data))
		if m.since, m.folders = decodeMemo(data); m.folders == nil {
			m.since, m.folders, m.size = time.Now().UnixNano(), map[string]*records{}, 0
		}
	})
	return m
}

// horizon returns the time from which every change to a file is checked by reading it.
func (m *memo) horizon() int64 {
	m.load()
	if !m.used.Load() { // a store would have the processors fight over it
		m.used.Store(true)
	}
	return m.since
}

// find returns where the record of a name is, or would be.
func (in *records) find(name string) (at int, found bool) {
	in.split()
	if at, found = in.next, true; at >= len(in.list) || nameOf(in.list[at]) != name {
		at, found = sort.Find(len(in.list), func(i int) int { return strings.Compare(name, nameOf(in.list[i])) })
	}
	in.next = at + 1
	return at, found
}

// get fails unless the file is remembered with this stamp, and with git's long or short ids.
// It may be called side by side, but not beside put.
func (m *memo) get(filePath string, stamp Stamp, long bool) (content, bool) {
	m.horizon()
	folder, name := path.Split(filePath)
	in := m.folders[folder]
	if in == nil {
		return content{}, false
	}
	in.mu.Lock()
	at, found := in.find(name)
	in.mu.Unlock()
	if !found {
		return content{}, false
	}
	one := decodeRecord(in.list[at])
	stamp.mode = 0
	return one.content, one.stamp == stamp && len(one.sum) == sha256.Size && (len(one.raw) == sha256.Size) == long
}

// put passes over a file whose stamp might not show the next write.
func (m *memo) put(f *file) {
	if f.content == nil || f.recent || f.content.unreadable || !f.stamp.mode.IsRegular() {
		return
	}
	folder, name := path.Split(f.path)
	fresh := record{name: name, stamp: f.stamp, content: *f.content}
	one := string(fresh.appendTo(make([]byte, 0, 256)))
	m.horizon()
	in := m.folders[folder]
	if in == nil {
		in = &records{}
		m.folders[folder] = in
	}
	at, found := in.find(name)
	switch {
	case !found:
		in.list = slices.Insert(in.list, at, one)
	case in.list[at] == one:
		return
	default:
		in.list[at] = one
	}
	if m.work += readingCost(f.stamp.size); fresh.stored != "" {
		m.work += cheapToRead // git was asked
	}
}

// save leaves the file as it is while writing it would cost more than reading those files again.
// Wanted tells the files that are still there, or with an empty name the folders.
func (m *memo) save(wanted func(folder, name string) bool) error {
	if m.path == "" || !m.used.Load() || m.size > 0 && m.work < m.size {
		return nil
	}
	data := binary.LittleEndian.AppendUint64(append(make([]byte, 0, m.size), memoFormat...), uint64(m.since))
	var encoded []byte
	for folder, in := range m.folders {
		encoded = append(encoded[:0], in.encoded...)
		for i := range in.list {
			if wanted(folder, nameOf(in.list[i])) {
				encoded = append(encoded, in.list[i]...)
			}
		}
		if len(encoded) > 0 && wanted(folder, "") {
			data = appendField(appendField(data, folder), string(encoded))
		}
	}
	m.size, m.work = int64(len(data)), 0
	return atomicfile.Replace(m.path, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o644)
}

func decodeMemo(data []byte) (since int64, folders map[string]*records) {
	const header = len(memoFormat) + 8
	end := len(data) - crc32.Size
	if end < header || string(data[:len(memoFormat)]) != memoFormat || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return 0, nil
	}
	folders = map[string]*records{}
	for rest := unsafe.String(&data[0], end)[header:]; rest != ""; { // nothing writes to data again
		folder, after, _ := cutField(rest)
		encoded, after, ok := cutField(after)
		if !ok {
			return 0, nil
		}
		folders[folder], rest = &records{encoded: encoded}, after
	}
	return int64(binary.LittleEndian.Uint64(data[len(memoFormat):])), folders
}

const (
	fixedBytes         = 4*8 + 1
	recordFields       = 4
	isCRLF, isFiltered = 1, 2
)

// recordBytes is about the size of a tracked file's record.
func recordBytes(entry *git.IndexEntry) int64 {
	return int64(fixedBytes + recordFields + len(entry.Path) - strings.LastIndexByte(entry.Path, '/') - 1 + sha256.Size + len(entry.ID))
}

func (r *record) appendTo(out []byte) []byte {
	for _, number := range [...]uint64{r.stamp.inode, uint64(r.stamp.size), uint64(r.stamp.modified), uint64(r.stamp.changed)} {
		out = binary.LittleEndian.AppendUint64(out, number)
	}
	var flags byte
	if r.crlf {
		flags |= isCRLF
	}
	if r.filtered {
		flags |= isFiltered
	}
	return appendField(appendField(appendField(appendField(append(out, flags), r.name), r.sum), r.raw), r.stored)
}

// split stops at a record that is not whole.
func (in *records) split() {
	const typicalRecord = 90
	rest := in.encoded
	if in.encoded = ""; rest == "" {
		return
	}
	in.list = make([]string, 0, len(rest)/typicalRecord)
	for len(rest) > fixedBytes {
		after := rest[fixedBytes:]
		for range recordFields {
			var ok bool
			if _, after, ok = cutField(after); !ok {
				return
			}
		}
		in.list, rest = append(in.list, rest[:len(rest)-len(after)]), after
	}
}

func nameOf(encoded string) string {
	name, _, _ := cutField(encoded[fixedBytes:])
	return name
}

// decodeRecord takes one that is whole.
func decodeRecord(encoded string) (one record) {
	number := func(i int) uint64 { return binary.LittleEndian.Uint64([]byte(encoded[8*i : 8*i+8])) }
	one.stamp = Stamp{inode: number(0), size: int64(number(1)), modified: int64(number(2)), changed: int64(number(3))}
	flags, rest := encoded[fixedBytes-1], encoded[fixedBytes:]
	one.crlf, one.filtered = flags&isCRLF != 0, flags&isFiltered != 0
	one.name, rest, _ = cutField(rest)
	one.sum, rest, _ = cutField(rest)
	one.raw, rest, _ = cutField(rest)
	one.stored, _, _ = cutField(rest)
	return one
}

func appendField(out []byte, field string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(field))), field...)
}

func cutField(data string) (field, rest string, ok bool) {
	length, used := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	if used <= 0 || length > uint64(len(data)-used) {
		return "", "", false
	}
	return data[used : used+int(length)], data[used+int(length):], true
}
