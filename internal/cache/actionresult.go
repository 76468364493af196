package cache

import (
	"encoding/binary"
	"errors"
)

// Field numbers of build.bazel.remote.execution.v2.
const (
	fieldOutputFiles = 2 // of ActionResult
	fieldExitCode    = 4
	fieldPath        = 1 // of OutputFile
	fieldDigest      = 2
	fieldExecutable  = 4
	fieldHash        = 1 // of Digest
	fieldSizeBytes   = 2
)

// Protobuf's wire types. Its library is not used here, as it would slow every start of gates.
const (
	wireVarint, wireFixed64, wireBytes, wireFixed32 = 0, 1, 2, 5
	wireBits                                        = 3
)

// entryPath names the first output file of a result, which is the Entry. The others are all that
// the entry refers to, so that a server keeps them for as long as it offers the result.
const entryPath = ".gates-entry.json"

type outputFile struct {
	path       string
	blob       Blob
	executable bool
}

func encodeResult(files []outputFile) (result []byte) {
	field := func(out []byte, id uint64, value []byte) []byte {
		return append(binary.AppendUvarint(binary.AppendUvarint(out, id<<wireBits|wireBytes), uint64(len(value))), value...)
	}
	number := func(out []byte, id, value uint64) []byte {
		if value == 0 {
			return out
		}
		return binary.AppendUvarint(binary.AppendUvarint(out, id<<wireBits|wireVarint), value)
	}
	for _, file := range files {
		digest := number(field(nil, fieldHash, []byte(file.blob.SHA256)), fieldSizeBytes, uint64(file.blob.Size))
		message := field(field(nil, fieldPath, []byte(file.path)), fieldDigest, digest)
		if file.executable {
			message = number(message, fieldExecutable, 1)
		}
		result = field(result, fieldOutputFiles, message)
	}
	return result
}

var errNoResult = errors.New("the result is not an ActionResult that gates wrote")

// decodeResult passes over fields that it does not know: a server may add some.
func decodeResult(data []byte) ([]outputFile, error) {
	var files []outputFile
	ok := eachField(data, func(field uint64, content []byte, number uint64) bool {
		if field == fieldOutputFiles {
			file, ok := decodeOutputFile(content)
			files = append(files, file)
			return ok
		}
		return field != fieldExitCode || number == 0
	})
	if !ok || len(files) == 0 || files[0].path != entryPath || files[0].blob.Size > largestEntry {
		return nil, errNoResult
	}
	return files, nil
}

func decodeOutputFile(data []byte) (file outputFile, ok bool) {
	ok = eachField(data, func(field uint64, content []byte, number uint64) bool {
		switch field {
		case fieldPath:
			file.path = string(content)
		case fieldExecutable:
			file.executable = number != 0
		case fieldDigest:
			return eachField(content, func(field uint64, content []byte, number uint64) bool {
				switch field {
				case fieldHash:
					file.blob.SHA256 = string(content)
				case fieldSizeBytes:
					file.blob.Size = int64(number)
				}
				return true
			})
		}
		return true
	})
	return file, ok && file.blob.valid()
}

// eachField reports whether the message is well formed and visit accepted all of it.
func eachField(message []byte, visit func(field uint64, content []byte, number uint64) bool) bool {
	for len(message) > 0 {
		tag, length := binary.Uvarint(message)
		if length <= 0 || tag>>wireBits == 0 {
			return false
		}
		message = message[length:]
		var content []byte
		var number uint64
		switch tag & (1<<wireBits - 1) {
		case wireVarint:
			number, length = binary.Uvarint(message)
		case wireBytes:
			size, used := binary.Uvarint(message)
			if used <= 0 || size > uint64(len(message)-used) {
				return false
			}
			length = used + int(size)
			content = message[used:length]
		case wireFixed32:
			length = 4
		case wireFixed64:
			length = 8
		default: // a group, which proto3 does not have
			return false
		}
		if length <= 0 || length > len(message) || !visit(tag>>wireBits, content, number) {
			return false
		}
		message = message[length:]
	}
	return true
}
