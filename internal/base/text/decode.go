// Package text turns outside bytes into text, and text into forms that are safe to show.
package text

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"gatestar/internal/base/fileop"
)

// MaxReadBytes is the size of the largest report, or text read by a script.
const MaxReadBytes = 256 << 20

// ToUTF8 drops a byte-order mark and converts UTF-16. Other bytes come back as they are.
// UTF-16 without a mark is known by the zero half of its first character.
func ToUTF8(data []byte) ([]byte, error) {
	if len(data) >= 2 {
		first, second := data[0], data[1]
		little := first == 0xff && second == 0xfe || first != 0 && second == 0
		big := first == 0xfe && second == 0xff || first == 0 && second != 0
		if (little || big) && len(data)%2 == 0 {
			order := unicode.LittleEndian
			if big {
				order = unicode.BigEndian
			}
			return unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		}
	}
	return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")), nil
}

// Decode is ToUTF8 with CRLF turned into LF, so that a file reads the same however it was saved.
func Decode(data []byte) ([]byte, error) {
	data, err := ToUTF8(data)
	if err != nil || bytes.IndexByte(data, '\r') < 0 {
		return data, err
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}

// FirstInvalid returns the offset of the first byte that is not UTF-8, or -1.
func FirstInvalid(data []byte) int {
	if utf8.Valid(data) {
		return -1
	}
	for offset := 0; ; {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

// LineAndColumn locates a byte offset. Both count from 1, the column in characters.
func LineAndColumn(data []byte, offset int) (line, column int) {
	before := data[:min(offset, len(data))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[lineStart:]) + 1
}

// CheckReadable refuses what would hang a reader (a pipe, a device) or is larger than limit.
func CheckReadable(info fs.FileInfo, limit int64) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("is a folder, not a file")
	case !info.Mode().IsRegular():
		return fmt.Errorf("is not a regular file")
	case info.Size() > limit:
		return fmt.Errorf("is larger than the limit of %d MiB", limit>>20)
	}
	return nil
}

// ReadFile reads a regular file of at most MaxReadBytes.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if err := CheckReadable(info, MaxReadBytes); err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	file, err := fileop.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, nil
}
