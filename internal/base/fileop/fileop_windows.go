package fileop

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Held reports whether an error may only mean that another program has the file open.
func Held(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_USER_MAPPED_FILE)
}

// OpenFile is os.OpenFile.
func OpenFile(path string, flags int, permissions fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flags, permissions)
}

// open keeps nobody else from the file. With no access it cannot be refused for being in use.
func open(path string, access, flags uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, flags|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

// Info is what Windows knows of a file, and os.Stat leaves out. Times are in nanoseconds.
type Info struct {
	ID                      uint64
	Size                    int64
	Born, Modified, Changed int64
	// Mode takes a junction for a link, and a file that OneDrive keeps for a plain one.
	Mode fs.FileMode
}

// Stat follows a link only if it is told to.
func Stat(path string, follow bool) (Info, error) {
	var flags uint32
	if !follow {
		flags = windows.FILE_FLAG_OPEN_REPARSE_POINT
	}
	handle, err := open(path, windows.FILE_READ_ATTRIBUTES, flags)
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	defer windows.CloseHandle(handle)
	var general windows.ByHandleFileInformation
	var basic struct { // FILE_BASIC_INFO
		born, _, modified, changed windows.Filetime
		_                          uint64
	}
	var reparse struct{ _, tag uint32 } // FILE_ATTRIBUTE_TAG_INFO
	err = errors.Join(windows.GetFileInformationByHandle(handle, &general),
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))))
	if err == nil && general.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		err = windows.GetFileInformationByHandleEx(handle, windows.FileAttributeTagInfo, (*byte)(unsafe.Pointer(&reparse)), uint32(unsafe.Sizeof(reparse)))
	}
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if basic.changed == (windows.Filetime{}) { // FAT keeps none
		basic.changed = basic.modified
	}
	info := Info{
		ID: uint64(general.FileIndexHigh)<<32 | uint64(general.FileIndexLow), Size: int64(general.FileSizeHigh)<<32 | int64(general.FileSizeLow),
		Born: basic.born.Nanoseconds(), Modified: basic.modified.Nanoseconds(), Changed: basic.changed.Nanoseconds(), Mode: 0o666,
	}
	switch {
	case !follow && (reparse.tag == windows.IO_REPARSE_TAG_SYMLINK || reparse.tag == windows.IO_REPARSE_TAG_MOUNT_POINT):
		info.Mode |= fs.ModeSymlink
	case general.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		info.Mode |= fs.ModeDir | 0o111
	case general.FileAttributes&windows.FILE_ATTRIBUTE_READONLY != 0:
		info.Mode = 0o444
	}
	return info, nil
}

// LinkFolder makes a link to a folder, which need not exist yet. It is a junction, as npm and pnpm
// make: a symbolic link takes a right that users seldom have.
func LinkFolder(target, path string) error {
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	handle, err := open(path, windows.GENERIC_WRITE, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err == nil {
		data := mountPoint(target)
		err = errors.Join(windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, new(uint32), nil), windows.CloseHandle(handle))
	}
	if err != nil {
		return errors.Join(&os.LinkError{Op: "junction", Old: target, New: path, Err: err}, os.Remove(path))
	}
	return nil
}

// mountPoint returns a REPARSE_DATA_BUFFER with two names: the one to follow, and the one to show.
func mountPoint(target string) []byte {
	followed, shown := utf16.Encode([]rune(`\??\`+target)), utf16.Encode([]rune(target))
	first, second := uint16(2*len(followed)), uint16(2*len(shown))
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, words := range [][]uint16{{8 + first + 2 + second + 2, 0}, {0, first, first + 2, second}, followed, {0}, shown, {0}} {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint16(data, word)
		}
	}
	return data
}
