//go:build unix

package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	supervisorName = "gates-supervisor"
	supervisorWire = wire(3)
	longestNap     = 50 * time.Millisecond
)

// A supervisor takes over before main, so that any program that links this package, a test
// included, can be its own. Initialisation also runs on the main thread, which never exits:
// Linux sends the parent-death signal when the thread that forked does.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		serve()
		os.Exit(0)
	}
}

// serve runs one command after another until the runner's end of the wire closes. One thread does
// all the work: handing over between threads would cost more than a short command.
func serve() {
	syscall.CloseOnExec(int(supervisorWire))
	adoptOrphans()
	// Caught, not ignored: an ignored signal would stay ignored in the commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	for {
		PollBriefly(Readable(int(supervisorWire)))
		kind, body, descriptors, err := supervisorWire.receive()
		if err != nil {
			return
		}
		if kind != messageStart {
			continue // it came just after its command ended
		}
		answer := supervise(body, descriptors)
		for _, descriptor := range descriptors {
			_ = syscall.Close(descriptor)
		}
		if supervisorWire.sendReply(answer) != nil {
			return
		}
	}
}

// Readable is what a poll takes to wait for input on a descriptor.
func Readable(descriptor int) unix.PollFd {
	return unix.PollFd{Fd: int32(descriptor), Events: unix.POLLIN}
}

// supervision is one command's life, from its start until no process of its tree is left.
type supervision struct {
	Reply
	tree *tree
	// command is its id until it has exited, and then 0. Exit is readable from then on, or -1.
	command, exit int
	childless     bool
	// stop and kill are what the runner has ordered. Its death is a stop.
	stop, kill, runnerDead bool
	// release ends the thread that started a filtered command.
	release func()
}

func supervise(body []byte, descriptors []int) Reply {
	s := &supervision{exit: -1, release: func() {}}
	timeout, err := s.spawn(body, descriptors)
	defer s.release()
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return Reply{StartErrno: uint32(max(errno, 1))}
	}
	defer syscall.Close(s.exit)
	if s.exit >= 0 && timeout > time.Second { // a shorter one would show the moment
		PollBriefly(Readable(s.exit))
	}
	s.await(timeout, func() bool { return s.command == 0 || s.stop })
	if s.gone() {
		return s.Reply
	}
	s.Cancelled, s.TimedOut = s.command != 0 && s.stop, s.command != 0 && !s.stop
	if !s.kill {
		s.terminate()
	}
	if !s.gone() && !s.await(Grace, func() bool { s.tree.kill(); return s.gone() }) {
		s.Survivors = uint32(max(s.tree.kill(), 1))
	}
	return s.Reply
}

func (s *supervision) spawn(body []byte, descriptors []int) (timeout time.Duration, err error) {
	wanted, err := decodeRequest(body)
	if err != nil {
		return 0, err
	}
	if len(descriptors) < 3 || wanted.Filtered && len(descriptors) <= FilterDescriptor {
		return 0, syscall.EMFILE
	}
	files := []uintptr{uintptr(descriptors[0]), uintptr(descriptors[1]), uintptr(descriptors[2])}
	start := func() (err error) {
		s.command, err = syscall.ForkExec(wanted.Program, wanted.Argv, &syscall.ProcAttr{Dir: wanted.Dir, Env: wanted.Env, Files: files, Sys: Attributes()})
		return err
	}
	if wanted.Filtered {
		s.release, err = startFiltered(descriptors[FilterDescriptor], start)
	} else {
		err = start()
	}
	if err == nil {
		s.tree, s.exit = newTree(s.command), exitDescriptor(s.command)
	}
	return wanted.Timeout, err
}

// terminate asks each process once to end, and gives them the grace.
func (s *supervision) terminate() {
	exited, asked := s.command == 0, s.tree.terminate()
	s.await(Grace, func() bool {
		if s.command == 0 && !s.childless {
			asked += s.tree.terminateOrphans()
		}
		return s.gone() || s.kill
	})
	if exited {
		s.Leftovers = uint32(asked)
	}
}

func (s *supervision) gone() bool { return s.childless && s.tree.hasNoStrays() }

// await reports whether done became true within the patience, where zero is for ever. It wakes at
// once for an order or the command's exit, and looks for other changes less and less often.
func (s *supervision) await(patience time.Duration, done func() bool) bool {
	began := time.Now()
	for {
		s.reap()
		waited := time.Since(began)
		if finished := done(); finished || patience > 0 && waited >= patience {
			return finished
		}
		nap := min(waited/8, longestNap)
		watched := []unix.PollFd{Readable(int(supervisorWire)), Readable(-1)}
		if s.runnerDead {
			watched[0].Fd = -1
		}
		if s.command != 0 && s.exit >= 0 {
			watched[1].Fd, nap = int32(s.exit), longestNap
		}
		if patience > 0 {
			nap = min(nap, patience-waited)
		}
		if _, _ = unix.Poll(watched, int(nap.Milliseconds())+1); watched[0].Revents != 0 {
			kind, _, _, err := supervisorWire.receive()
			s.stop, s.kill, s.runnerDead = true, s.kill || kind == messageKill, err != nil
		}
	}
}

// reap collects orphans as they end too: a script may be waiting for one to disappear.
func (s *supervision) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := Retrying(func() (int, error) { return syscall.Wait4(-1, &status, syscall.WNOHANG, nil) })
		if s.childless = err != nil; pid <= 0 {
			return
		}
		if pid == s.command {
			s.WaitStatus, s.command = uint32(status), 0
		}
	}
}
