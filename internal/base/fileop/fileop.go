// Package fileop opens, renames, removes and links files in the same way on every platform. Windows refuses
// to rename or remove a file while another program, such as a virus scanner, has it open, so these
// functions wait for that to pass.
package fileop

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const patience = 3 * time.Second

func patiently(work func() error) error {
	err := work()
	for began, nap := time.Now(), time.Millisecond; Held(err) && time.Since(began) < patience; nap = min(2*nap, 100*time.Millisecond) {
		time.Sleep(nap)
		err = work()
	}
	return err
}

// Open is os.Open for a file or a folder.
func Open(path string) (*os.File, error) { return OpenFile(path, os.O_RDONLY, 0) }

// Rename is os.Rename.
func Rename(from, to string) error { return patiently(func() error { return os.Rename(from, to) }) }

// Remove is os.Remove.
func Remove(path string) error { return patiently(func() error { return os.Remove(path) }) }

// RemoveAll is os.RemoveAll that also gets through read-only folders, such as Go's module cache.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // the second attempt reports what is left
		}
		return nil
	})
	return patiently(func() error { return os.RemoveAll(path) })
}
