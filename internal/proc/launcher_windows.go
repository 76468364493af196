package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// launcher puts each command in a job object, which holds all that it starts and is killed when
// the runner's handle closes. Windows has no TERM: the nearest is a Ctrl-Break to the group.
type launcher struct{}

func (*launcher) warm()  {}
func (*launcher) close() {}

func queryAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// TieDescendants makes all that this process starts from now on end with it, by joining a job whose
// handle it never closes. A new process is suspended until its parent resumes it, so one whose
// parent is killed just then would stay for ever.
func TieDescendants() {
	if job, err := newJob(); err == nil { // where jobs are refused, the first command says so
		_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
}

// SignalName returns a name such as "SIGTERM".
func SignalName(signal syscall.Signal) string {
	return cmp.Or(map[syscall.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP"}[signal], signal.String())
}

// run calls abandon, which ends ctx, if output cannot be written.
func (*launcher) run(ctx, forced context.Context, spec Spec, abandon func()) (Result, error) {
	connected, err := openStreams(spec, abandon)
	if err != nil {
		return Result{}, err
	}
	if spec.Meanwhile != nil {
		spec.Meanwhile()
	}
	result, err := runInJob(ctx, forced.Done(), spec, connected)
	return result, cmp.Or(connected.close(), err)
}

func runInJob(ctx context.Context, kill <-chan struct{}, spec Spec, streams *streams) (Result, error) {
	job, err := newJob()
	if err != nil {
		return Result{}, fmt.Errorf("cannot make a job object: %w", err)
	}
	defer windows.CloseHandle(job)
	process, err := startSuspended(spec, streams)
	if err != nil {
		return Result{}, explainStart(spec, err)
	}
	if err := resumeInJob(process, job); err != nil {
		return Result{}, errors.Join(fmt.Errorf("cannot put %s in a job object: %w", spec.Argv[0], err), process.Kill())
	}
	group := uint32(process.Pid)
	exited := make(chan struct{})
	var state *os.ProcessState
	go func() {
		defer close(exited)
		state, _ = process.Wait() // without a state the exit code is -1
	}()
	var expired <-chan time.Time
	if spec.Timeout > 0 {
		expired = time.After(spec.Timeout)
	}
	var result Result
	select {
	case <-exited:
		result.Leftovers = activeProcesses(job)
	case <-expired:
		result.TimedOut = true
	case <-ctx.Done():
		result.Cancelled = true
	}
	if (result.TimedOut || result.Cancelled) && windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, group) == nil {
		awaitEmpty(job, kill)
	}
	if err := windows.TerminateJobObject(job, 1); err != nil || !awaitEmpty(job, nil) {
		return Result{ExitCode: 1, Lost: "some of its processes could not be killed"}, nil //nolint:nilerr // that is the command's failure
	}
	<-exited
	result.ExitCode = state.ExitCode()
	return result, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

// startSuspended lets the process join its job before it can start another.
func startSuspended(spec Spec, streams *streams) (*os.Process, error) {
	program := spec.Program
	attributes := &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if isBatchFile(program) {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, err
		}
		if attributes.CmdLine, err = batchCommandLine(program, spec.Argv[1:]); err != nil {
			return nil, err
		}
		program = filepath.Join(system, "cmd.exe")
	} else if strings.EqualFold(filepath.Base(program), "cmd.exe") {
		attributes.CmdLine = cmdCommandLine(spec.Argv[1:])
	}
	return os.StartProcess(program, spec.Argv, &os.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: streams.child[:], Sys: attributes})
}

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func resumeInJob(process *os.Process, job windows.Handle) error {
	var failure error
	err := process.WithHandle(func(handle uintptr) {
		if failure = windows.AssignProcessToJobObject(job, windows.Handle(handle)); failure != nil {
			return
		}
		if status, _, _ := resumeProcess.Call(handle); status != 0 {
			failure = windows.NTStatus(status)
		}
	})
	return errors.Join(err, failure)
}

func activeProcesses(job windows.Handle) int {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return int(accounting.active)
}

func awaitEmpty(job windows.Handle, hurry <-chan struct{}) bool {
	for giveUp := time.After(Grace); activeProcesses(job) > 0; {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-hurry:
			return false
		case <-giveUp:
			return false
		}
	}
	return true
}
