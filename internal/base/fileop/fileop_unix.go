//go:build unix

package fileop

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Held reports whether an error may only mean that another program has the file open.
func Held(error) bool { return false }

// LinkFolder makes a link to a folder, which need not exist yet.
func LinkFolder(target, path string) error { return os.Symlink(target, path) }

// OpenFile is os.OpenFile for a file or a folder. It spares the four system calls with which that
// offers each one to the network poller.
func OpenFile(path string, flags int, permissions fs.FileMode) (*os.File, error) {
	for {
		descriptor, err := syscall.Open(path, flags|syscall.O_CLOEXEC, uint32(permissions))
		if err == nil {
			return os.NewFile(uintptr(descriptor), path), nil
		} else if !errors.Is(err, syscall.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}
