package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"sync"

	"gatestar/internal/base/text"
	"gatestar/internal/engine/event"
	"gatestar/internal/evidence"
)

// logFile is a header, a command's output as it comes, and a footer. Nothing is buffered, and the
// digest is of what was written, so a log that something else edited does not verify.
type logFile struct {
	gate *Job
	file *os.File
	// path is from the root.
	path                     string
	digest                   hash.Hash
	headerBytes, outputBytes int64
	midLine                  bool
	// header is empty once it has been written. Failed is the first error of writing.
	header string
	failed error
	// writing keeps apart the two streams of a command with a log_format, which come at once.
	writing sync.Mutex
}

func (g *Job) createLog(suffix, header string) (*logFile, error) {
	file, path, err := g.Folder.Create(suffix)
	if err != nil {
		return nil, fmt.Errorf("cannot create a log: %w", err)
	}
	return &logFile{gate: g, file: file, path: path, digest: sha256.New(), header: header, headerBytes: int64(len(header))}, nil
}

// begin writes the header now, instead of with the first output. Close reports a failure.
func (l *logFile) begin() {
	l.writing.Lock()
	defer l.writing.Unlock()
	_ = l.append(nil)
}

func (l *logFile) append(data []byte) error {
	if l.header != "" {
		data, l.header = append([]byte(l.header), data...), ""
	}
	l.digest.Write(data)
	if _, err := l.file.Write(data); err != nil && l.failed == nil {
		l.failed = fmt.Errorf("cannot write a log: %w", err)
	}
	return l.failed
}

// Write takes output whose secrets are already masked.
func (l *logFile) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	l.outputBytes += int64(len(data))
	l.midLine = data[len(data)-1] != '\n'
	err := l.append(data)
	l.gate.Shared.Emit(event.Output{Gate: l.gate.Gate.Name, Log: l.path, Data: data})
	return len(data), err
}

func (l *logFile) close(footer string) (evidence.Log, error) {
	if l.outputBytes > 0 {
		l.gate.Shared.Emit(event.Output{Gate: l.gate.Gate.Name, Log: l.path, End: true})
	}
	if l.midLine {
		footer = "\n" + footer
	}
	err := errors.Join(l.append([]byte(footer)), l.file.Close())
	record := evidence.Log{Path: l.path, SHA256: hex.EncodeToString(l.digest.Sum(nil))}
	if info, gone := os.Stat(l.file.Name()); gone == nil {
		record.Exists, record.Fresh, record.Bytes, record.ModifiedAtNs = true, true, info.Size(), info.ModTime().UnixNano()
	}
	return record, err
}

// readOutput returns what the commands of some closed logs printed, without headers and footers.
func readOutput(logs []*logFile) ([]byte, error) {
	var total int64
	for _, log := range logs {
		total += log.outputBytes
	}
	if total > text.MaxReadBytes {
		return nil, fmt.Errorf("the output in %s is larger than the limit of %d MiB that a script can read", logs[0].path, text.MaxReadBytes>>20)
	}
	output := make([]byte, total)
	rest := output
	for _, log := range logs {
		file, err := os.Open(log.file.Name())
		if err != nil {
			return nil, err
		}
		_, err = file.ReadAt(rest[:log.outputBytes], log.headerBytes)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", log.path, err)
		}
		rest = rest[log.outputBytes:]
	}
	return output, nil
}
