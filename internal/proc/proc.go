// Package proc is the one place that starts processes.
//
// Its invariant: when Run returns, the command and everything that it started have ended, and
// nothing else was signalled. If the runner dies first, they end all the same.
package proc

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"gatestar/internal/base/fileop"
	"gatestar/internal/proc/reads"
	"gatestar/internal/proc/supervisor"
)

// Grace is how long a process has between being asked to end and being killed.
const Grace = supervisor.Grace

// Spec is one process to run.
type Spec struct {
	Argv []string
	// Program is the file to run. If it is empty, Argv[0] is looked up from Dir and the PATH in Env.
	Program string
	Env     []string
	Dir     string
	Stdin   []byte
	// Stdout and Stderr may be the same writer, which then gets both in the order written.
	Stdout, Stderr io.Writer
	// Timeout is zero only for a process that its caller is sure to cancel.
	Timeout time.Duration
	// Hold are files to keep open, such as locks, for as long as the process tree lives.
	Hold []*os.File
	// Reads, if not nil, hears of each path that the process tree uses. It needs reads.Supported.
	Reads reads.Observer
	// Meanwhile, if not nil, is brief work that need not hold up the start of the process. It comes before any output.
	Meanwhile func()
}

// Result is how a process ended.
type Result struct {
	// ExitCode is 128+N after signal N.
	ExitCode int
	// Signal names the signal that killed it, if one did.
	Signal string
	// TimedOut or Cancelled is set if it was told to end. Its exit code then proves nothing.
	TimedOut, Cancelled bool
	// Leftovers counts the processes that outlived it, and were ended.
	Leftovers int
	// Lost says why some of its processes may still be running.
	Lost string
	// Unrecorded says why Reads did not hear of everything. It may come with an error.
	Unrecorded error
}

// Runner runs processes. A run is given a fake one to take no real time.
type Runner interface {
	// Run ends the process early when ctx ends. A *StartError means that the environment cannot run
	// it; any other error, that gates itself failed, as when a log cannot be written.
	Run(ctx context.Context, spec Spec) (Result, error)
}

// StartError means that a program did not start.
type StartError struct {
	Program string
	Missing bool
	Cause   error
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot run %s: %v", e.Program, e.Cause) }

// System runs real processes. It is safe for concurrent use.
type System struct {
	forced   context.Context
	launcher launcher
}

// NewSystem returns a runner whose processes get no more grace once forced has ended.
func NewSystem(forced context.Context) *System { return &System{forced: forced} }

// Warm prepares in the background for the first command.
func (s *System) Warm() { s.launcher.warm() }

// Close releases what the runner keeps between commands. It may still be used, and closed again.
func (s *System) Close() { s.launcher.close() }

// Run implements Runner.
func (s *System) Run(ctx context.Context, spec Spec) (Result, error) {
	if spec.Program == "" {
		var err error
		if spec.Program, err = LookPath(spec.Argv[0], spec.Dir, spec.Env); err != nil {
			return Result{}, explainStart(spec, err)
		}
		if spec.Reads != nil {
			tellSearch(spec)
		}
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	return s.launcher.run(ctx, s.forced, spec, abandon)
}

// writers returns where the output goes: one writer for both streams, or one for each.
func (s Spec) writers() []io.Writer {
	if s.Stdout == s.Stderr {
		return []io.Writer{s.Stdout}
	}
	return []io.Writer{s.Stdout, s.Stderr}
}

// openStdin returns the file from which a process reads its input. Closing it ends the writing.
func openStdin(input []byte) (*os.File, error) {
	if len(input) == 0 {
		return fileop.Open(os.DevNull)
	}
	childEnd, ours, err := os.Pipe()
	if err == nil {
		go func() {
			_, _ = ours.Write(input) // a process need not read its input
			_ = ours.Close()
		}()
	}
	return childEnd, err
}
