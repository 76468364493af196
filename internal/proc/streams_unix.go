//go:build unix

package proc

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gatestar/internal/proc/supervisor"
)

// output is a pipe from a command to a writer. The command does not get a log's own descriptor,
// because "echo > /dev/stderr" reopens a file and truncates it. We hold both ends throughout, so the
// pipe never closes and nothing can come to wait for that.
type output struct {
	from, childEnd int
	to             io.Writer
	failed         error
}

type outputs []*output

const copyBytes = 64 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copyBytes]byte) }}

// copying counts the commands whose output is being copied.
var copying atomic.Int32

func openOutputs(writers []io.Writer) (outputs, error) {
	var opened outputs
	for _, to := range writers {
		ends, err := closedOnExec(func() (ends [2]int, err error) { err = syscall.Pipe(ends[:]); return ends, err })
		if err == nil {
			opened = append(opened, &output{from: ends[0], childEnd: ends[1], to: to})
			err = syscall.SetNonblock(ends[0], true)
		}
		if err != nil {
			return nil, errors.Join(err, opened.close())
		}
	}
	return opened, nil
}

// closedOnExec makes two descriptors that no process started meanwhile inherits.
func closedOnExec(open func() ([2]int, error)) ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := open()
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	return pair, err
}

// copyUntil copies output until the supervisor has a reply, which means that the process tree
// has ended, and then what is left in the pipes. It calls abandon if output cannot be written.
func (o outputs) copyUntil(s *supervisor.Handle, abandon func()) {
	buffer := copyBuffers.Get().(*[copyBytes]byte)
	defer copyBuffers.Put(buffer)
	watched := []unix.PollFd{supervisor.Readable(s.Descriptor())}
	for _, out := range o {
		watched = append(watched, supervisor.Readable(out.from))
	}
	if copying.Add(1) == 1 { // several at once would keep every processor
		supervisor.PollBriefly(watched...)
	}
	defer copying.Add(-1)
	const resumeEvery = time.Second
	for resumed := time.Now(); watched[0].Revents == 0; {
		if time.Since(resumed) >= resumeEvery {
			s.Resume()
			resumed = time.Now()
		}
		if _, err := supervisor.Retrying(func() (int, error) { return unix.Poll(watched, int(resumeEvery.Milliseconds())) }); err != nil {
			o[0].failed = err
			abandon()
			return
		}
		for i, out := range o {
			if watched[i+1].Revents != 0 {
				out.copyOnce(buffer[:], abandon)
			}
		}
	}
	// A process outside the tree may have been handed the pipe, and write for ever.
	const largestPipe = 1 << 20
	for _, out := range o {
		for left, got := largestPipe, 1; left > 0 && got > 0; left -= got {
			got = out.copyOnce(buffer[:], abandon)
		}
	}
}

func (out *output) copyOnce(buffer []byte, abandon func()) int {
	n, _ := supervisor.Retrying(func() (int, error) { return syscall.Read(out.from, buffer) }) // an empty pipe is an error
	if n > 0 && out.failed == nil {
		if _, out.failed = out.to.Write(buffer[:n]); out.failed != nil {
			abandon()
		}
	}
	return max(n, 0)
}

// close returns the failures to write output.
func (o outputs) close() (failed error) {
	for _, out := range o {
		failed = errors.Join(failed, out.failed, syscall.Close(out.from), syscall.Close(out.childEnd))
	}
	return failed
}
