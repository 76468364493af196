//go:build unix

package proc

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"gatestar/internal/proc/supervisor"
)

// launcher lends each running command a supervisor. An idle one serves the next command.
type launcher struct {
	mu      sync.Mutex
	idle    []*supervisor.Handle
	warming sync.WaitGroup
}

// TieDescendants is for Windows. Here a supervisor ends its command when this process is gone.
func TieDescendants() {}

func (l *launcher) warm() {
	l.warming.Go(func() {
		if s, err := startSupervisor(); err == nil { // the first command reports a failure
			l.release(s)
		}
	})
}

func (l *launcher) borrow() (*supervisor.Handle, error) {
	l.warming.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.idle) - 1; last >= 0 {
		s := l.idle[last]
		l.idle = l.idle[:last]
		return s, nil
	}
	return startSupervisor()
}

func (l *launcher) release(s *supervisor.Handle) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, s)
}

func (l *launcher) close() {
	l.warming.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.idle {
		s.Dismiss()
	}
	l.idle = nil
}

func startSupervisor() (s *supervisor.Handle, err error) {
	socket, err := closedOnExec(func() ([2]int, error) { return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
	if err == nil {
		s, err = supervisor.Start(socket)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a supervisor: %w", err)
	}
	return s, nil
}

// run calls abandon, which ends ctx, if output cannot be written.
func (l *launcher) run(ctx, forced context.Context, spec Spec, abandon func()) (Result, error) {
	stdin, err := openStdin(spec.Stdin)
	if err != nil {
		return Result{}, err
	}
	defer stdin.Close()
	pipes, err := openOutputs(spec.writers())
	if err != nil {
		return Result{}, err
	}
	// The supervisor holds our ends of the pipes too: if the runner dies, a command that is
	// cleaning up can still print.
	first, last := pipes[0], pipes[len(pipes)-1]
	descriptors := []int{int(stdin.Fd()), first.childEnd, last.childEnd, first.from, last.from}
	for _, file := range spec.Hold {
		descriptors = append(descriptors, int(file.Fd()))
	}
	supervise := l.supervised
	if spec.Reads != nil {
		supervise = l.recorded
	}
	result, err := supervise(spec, descriptors, func(s *supervisor.Handle) {
		defer relay(ctx, s.Stop)()
		defer relay(forced, s.Kill)()
		if spec.Meanwhile != nil {
			spec.Meanwhile()
		}
		pipes.copyUntil(s, abandon)
	})
	return result, cmp.Or(pipes.close(), err)
}

// supervised has a supervisor run the command. Meanwhile returns when its reply can be read.
func (l *launcher) supervised(spec Spec, descriptors []int, meanwhile func(*supervisor.Handle)) (Result, error) {
	body, err := supervisor.Request{Program: spec.Program, Dir: spec.Dir, Argv: spec.Argv, Env: spec.Env, Timeout: spec.Timeout, Filtered: spec.Reads != nil}.Encode()
	if err != nil {
		return Result{}, explainStart(spec, err)
	}
	s, err := l.borrow()
	if err != nil {
		return Result{}, err
	}
	if err := s.Begin(body, descriptors); err != nil {
		s.Dismiss()
		return Result{}, fmt.Errorf("cannot reach the supervisor: %w", err)
	}
	meanwhile(s)
	answer, err := s.Reply()
	if err != nil || answer.Survivors > 0 {
		s.Abandon()
	} else {
		l.release(s)
	}
	switch {
	case err != nil:
		return Result{ExitCode: exitCodeOfSignal(syscall.SIGKILL), Lost: "its supervisor was killed, so a process that had left its session may still be running"}, nil //nolint:nilerr // that is the command's failure
	case answer.StartErrno != 0:
		return Result{}, explainStart(spec, syscall.Errno(answer.StartErrno))
	}
	return resultOf(answer), nil
}

// relay sends an order when ctx ends. Once stop has returned, no late order can hit the
// supervisor's next command.
func relay(ctx context.Context, order func()) (stop func()) {
	sent := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		order()
		close(sent)
	})
	return func() {
		if !cancel() {
			<-sent
		}
	}
}

func resultOf(r supervisor.Reply) Result {
	status := syscall.WaitStatus(r.WaitStatus)
	result := Result{ExitCode: status.ExitStatus(), TimedOut: r.TimedOut, Cancelled: r.Cancelled, Leftovers: int(r.Leftovers)}
	if status.Signaled() {
		result.ExitCode, result.Signal = exitCodeOfSignal(status.Signal()), SignalName(status.Signal())
	}
	if r.Survivors > 0 {
		result.Lost = fmt.Sprintf("%d of its processes could not be killed", r.Survivors)
	}
	return result
}

func exitCodeOfSignal(signal syscall.Signal) int { return 128 + int(signal) }

// SignalName returns a name such as "SIGTERM".
func SignalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", int(signal))
}

func executable(path string, _ []string) (string, error) {
	info, err := os.Stat(path)
	if err == nil && (info.IsDir() || unix.Access(path, unix.X_OK) != nil) {
		err = fs.ErrPermission
	}
	return path, err
}
