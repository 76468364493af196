// Package bulk speeds up work on the long lists of a large tree.
package bulk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"gatestar/internal/base/fileop"
)

// Make is make for a slice that is about to be filled. Page by page, the system would take longer
// to hand over its memory than we take to fill it.
func Make[T any](length int) []T {
	const worthIt = 3 << 20
	made := make([]T, length)
	if size := length * int(unsafe.Sizeof(*new(T))); size >= worthIt {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&made[0])), size))
	}
	return made
}

// ReadFile is os.ReadFile into such a slice. It refuses a pipe, which might never end.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("is not a regular file")}
	}
	file, err := fileop.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(Make[byte](int(info.Size()) + bytes.MinRead)[:0])
	_, err = content.ReadFrom(file)
	return content.Bytes(), err
}

// Split calls work side by side on the parts of a range, if that is long enough to gain by it.
func Split(length int, work func(from, to int)) {
	const shortest = 2000
	parts := max(min(runtime.GOMAXPROCS(0), length/shortest), 1)
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { work(part*length/parts, (part+1)*length/parts) })
	}
	work(0, length/parts)
	others.Wait()
}
