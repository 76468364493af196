//go:build unix

package supervisor

import (
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// wire is a socket between the runner and a supervisor. The runner sends a kind, a length and a
// body, with descriptors; the supervisor answers each start with one reply.
type wire int

const (
	messageStart byte = iota + 1
	messageStop
	messageKill

	headerBytes     = 5
	mostDescriptors = 64
)

// Request is a command to run. A Timeout of zero is none.
type Request struct {
	Program, Dir string
	Argv, Env    []string
	Timeout      time.Duration
	// Filtered means that it is to run under a seccomp filter, which waits in the FilterDescriptor.
	Filtered bool
}

// FilterDescriptor is the place of a socket among a request's descriptors, after the streams.
const FilterDescriptor = 3

// Reply is how a command and its tree ended.
type Reply struct {
	StartErrno, WaitStatus, Leftovers, Survivors uint32
	TimedOut, Cancelled                          bool
}

// Encode separates fields with NUL, the one byte that an argument cannot hold.
func (r Request) Encode() ([]byte, error) {
	encoded := make([]byte, 0, 4<<10)
	for _, fields := range [][]string{{r.Program, r.Dir, strconv.FormatInt(int64(r.Timeout), 10), strconv.Itoa(len(r.Argv)), strconv.FormatBool(r.Filtered)}, r.Argv, r.Env} {
		for _, field := range fields {
			if strings.IndexByte(field, 0) >= 0 {
				return nil, errors.New("an argument or variable holds a NUL")
			}
			encoded = append(append(encoded, field...), 0)
		}
	}
	return encoded[:len(encoded)-1], nil
}

func decodeRequest(body []byte) (Request, error) {
	const fixed = 5
	fields := strings.Split(string(body), "\x00")
	if len(fields) < fixed {
		return Request{}, syscall.EPROTO
	}
	timeout, badTimeout := strconv.ParseInt(fields[2], 10, 64)
	argc, badCount := strconv.Atoi(fields[3])
	if badTimeout != nil || badCount != nil || argc < 0 || argc > len(fields)-fixed {
		return Request{}, syscall.EPROTO
	}
	return Request{Program: fields[0], Dir: fields[1], Timeout: time.Duration(timeout), Argv: fields[fixed : fixed+argc], Env: fields[fixed+argc:], Filtered: fields[4] == "true"}, nil
}

// Retrying repeats a system call that a signal interrupted.
func Retrying(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}

func (w wire) send(kind byte, body []byte, descriptors []int) error {
	message := append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...)
	var rights []byte
	if len(descriptors) > 0 {
		rights = syscall.UnixRights(descriptors...)
	}
	sent, err := Retrying(func() (int, error) { return syscall.SendmsgN(int(w), message, rights, nil, 0) })
	if err != nil {
		return err
	}
	return w.write(message[sent:])
}

func (w wire) write(data []byte) error {
	for len(data) > 0 {
		n, err := Retrying(func() (int, error) { return syscall.Write(int(w), data) })
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

// Read implements io.Reader.
func (w wire) Read(into []byte) (int, error) {
	n, err := Retrying(func() (int, error) { return syscall.Read(int(w), into) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (w wire) receive() (kind byte, body []byte, descriptors []int, err error) {
	header, rights := make([]byte, headerBytes), make([]byte, syscall.CmsgSpace(4*mostDescriptors))
	rightsBytes := 0
	got, err := Retrying(func() (n int, err error) {
		n, rightsBytes, _, _, err = syscall.Recvmsg(int(w), header, rights, 0)
		return n, err
	})
	if err == nil {
		_, err = io.ReadFull(w, header[got:])
	}
	if err != nil {
		return 0, nil, nil, err
	}
	if controls, _ := syscall.ParseSocketControlMessage(rights[:rightsBytes]); len(controls) > 0 {
		descriptors, _ = syscall.ParseUnixRights(&controls[0]) // a start without them fails
	}
	for _, descriptor := range descriptors {
		syscall.CloseOnExec(descriptor)
	}
	body = make([]byte, binary.LittleEndian.Uint32(header[1:]))
	_, err = io.ReadFull(w, body)
	return header[0], body, descriptors, err
}

func (w wire) sendReply(answer Reply) error {
	encoded, err := binary.Append(nil, binary.LittleEndian, answer)
	if err != nil {
		return err
	}
	return w.write(encoded)
}

func (w wire) receiveReply() (answer Reply, err error) {
	err = binary.Read(w, binary.LittleEndian, &answer)
	return answer, err
}
