package workdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gatestar/internal/base/fileop"
)

// ErrBusy means that another process holds a lock.
var ErrBusy = errors.New("in use by another run")

// LockPath returns the file behind a name in a gate's locks.
func (d Dir) LockPath(name string) string {
	sum := sha256.Sum256([]byte(name))
	return d.Abs(locksFolder, fmt.Sprintf("%x", sum[:12]))
}

// FolderLockPath returns the file that is locked while a gate runs.
func (d Dir) FolderLockPath(gate string) string { return d.Abs(gate, markerFile) }

// TryNamedLock is TryLock for a name in a gate's locks. Where the system allows, the files that it
// returns keep the lock even if a command deletes the work_dir.
func (d Dir) TryNamedLock(path string) ([]*os.File, error) {
	file, err := TryLock(path)
	if err != nil {
		return nil, err
	}
	marks, err := markFolder(d.Root, filepath.Base(path))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return append(marks, file), nil
}

// TryLock takes the lock at a path, or returns ErrBusy. The lock lasts until the last copy of the
// file is closed, so a supervisor that is given one keeps the lock if the runner is killed. Lock
// libraries do not hand out their descriptor.
func TryLock(path string) (*os.File, error) {
	for {
		file, err := fileop.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if errors.Is(err, fs.ErrNotExist) {
			if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
				file, err = fileop.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
			}
		}
		if err != nil {
			return nil, err
		}
		if err := lockFile(file); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if stillNames(path, file) {
			return file, nil
		}
		// Clean removed the file between our opening and locking it.
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

func stillNames(path string, file *os.File) bool {
	held, err := file.Stat()
	if err != nil {
		return true
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(held, current)
}
