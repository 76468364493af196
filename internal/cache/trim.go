package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gatestar/internal/base/bulk"
	"gatestar/internal/base/fileop"
	"gatestar/internal/base/pattern"
)

// SizeVariable sets how large the local cache may be.
const SizeVariable = "GATES_CACHE_SIZE"

// ParseSize reads the value of SizeVariable: bytes, or a number with a unit. "" is the default.
func ParseSize(value string) (int64, error) {
	if value == "" {
		return 2 << 30, nil
	}
	digits := strings.TrimRight(value, "KMGTBkmgtbi ")
	unit := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}[strings.ToLower(strings.TrimSpace(value[len(digits):]))]
	number, err := strconv.ParseFloat(digits, 64)
	if size := number * unit; err == nil && size >= 1 && size < 1<<60 {
		return int64(size), nil
	}
	return 0, fmt.Errorf("%s must be a positive size, such as 500MB or 10GiB, not %q", SizeVariable, value)
}

type storedFile struct {
	path string
	fs.FileInfo
}

// files lists the store in the order of its paths. What cannot be read is left out: another run is trimming too.
func (s *Store) files() (all []storedFile) {
	_ = filepath.WalkDir(s.dir.CachePath(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all = append(all, storedFile{path: path})
		}
		return nil
	})
	bulk.Split(len(all), func(from, to int) {
		for i := from; i < to; i++ {
			all[i].FileInfo, _ = os.Lstat(all[i].path)
		}
	})
	return slices.DeleteFunc(all, func(file storedFile) bool { return file.FileInfo == nil })
}

// keptPerGate bounds the number of files, which the size alone does not. A gate may have twice as
// many results before any is dropped.
const keptPerGate = 50

// trim keeps the most recently used results that fit the limit, and of the blobs only theirs.
func (s *Store) trim() error {
	all := s.files()
	var results, notes []storedFile
	var total int64
	ledgers := filepath.Join(s.dir.CachePath(), ledgersFolder)
	blobs, perGate, most := s.blobPath(""), map[string]int{}, 0
	for _, file := range all {
		total += file.Size()
		if folder := filepath.Dir(file.path); file.Name() == lastInputs || file.Name() == lastFiles || folder == ledgers {
			notes = append(notes, file)
		} else if folder != blobs {
			perGate[folder]++
			results, most = append(results, file), max(most, perGate[folder])
		}
	}
	if total <= s.limit && most <= 2*keptPerGate {
		return nil
	}
	kept, room := map[string]bool{}, s.limit
	keep := func(files map[string]int64) {
		var size int64
		for path := range files {
			if !kept[path] {
				size += files[path]
			}
		}
		if size <= room {
			room -= size
			for path := range files {
				kept[path] = true
			}
		}
	}
	// Notes only save time and explain misses, so they get no more than a quarter.
	for _, note := range notes {
		if s.limit-room+note.Size() <= s.limit/4 {
			keep(map[string]int64{note.path: note.Size()})
		}
	}
	slices.SortFunc(results, func(a, b storedFile) int { return b.ModTime().Compare(a.ModTime()) })
	clear(perGate)
	for _, result := range results {
		gate := filepath.Dir(result.path)
		if perGate[gate]++; perGate[gate] > keptPerGate {
			continue
		}
		if files, err := s.result(result.path); err == nil {
			needed := map[string]int64{result.path: result.Size()}
			for _, file := range files {
				needed[s.blobPath(file.blob.SHA256)] = file.blob.Size
			}
			keep(needed)
		}
	}
	var failures error
	for _, file := range slices.Backward(all) { // results before their blobs
		if !kept[file.path] {
			if err := fileop.Remove(file.path); !pattern.Absent(err) {
				failures = errors.Join(failures, err)
			}
		}
	}
	return failures
}
