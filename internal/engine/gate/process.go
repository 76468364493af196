package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatestar/internal/base/text"
	"gatestar/internal/contract/gotest"
	"gatestar/internal/engine/event"
	"gatestar/internal/evidence"
	"gatestar/internal/policy"
	"gatestar/internal/proc"
	"gatestar/internal/proc/reads"
)

// process is one program with its logs, in three steps: start and finish belong to the gate's
// goroutine, and run may have one of its own, as a service's does.
type process struct {
	commandRequest
	argv         []string
	program, dir string
	attempt      int
	firstBatch   bool

	spec  proc.Spec
	limit limit
	// logs has the log of standard output first. Unless the streams are split, it is the only one.
	logs       []*logFile
	stdoutFile *os.File
	filters    []filter

	result   proc.Result
	err      error
	duration time.Duration
}

// start opens the logs. It returns a verdict if the process must not run.
func (g *Job) start(ctx context.Context, p *process, bounds limits, now time.Time) *Verdict {
	if v := cancelled(ctx); v != nil {
		return v
	}
	if v := bounds.reached(now); v != nil {
		v.reason += " before " + p.name() + " could start"
		return v
	}
	g.began = true
	g.Shared.Secrets.AddFrom(g.Shared.Policy, p.command.Env)
	p.limit = bounds.nearest()
	p.spec = proc.Spec{
		Argv: p.argv, Program: p.program, Dir: p.dir, Stdin: p.stdin, Env: g.environment(p.command.Env, p.dir, p.limit.at),
		Hold: append([]*os.File{g.Folder.Lock}, g.locks...), Reads: g.reads,
	}
	p.spec.Meanwhile = func() {
		for _, log := range p.logs {
			log.begin()
		}
		g.Folder.Prune()
	}
	g.tieToCode(&p.spec)
	if len(bounds) > 0 {
		p.spec.Timeout = p.limit.at.Sub(now)
	}
	if err := g.makeRunFolders(p.command.Argv); err != nil {
		return g.abortRun(err)
	}
	shown := g.show(p)
	if err := g.connect(p, shown); err != nil {
		_, _ = p.closeOutputs("")
		return g.abortRun(err)
	}
	g.Shared.Emit(event.CommandStarted{Gate: g.Gate.Name, Command: shown, Ends: p.limit.at})
	return nil
}

func (p *process) name() string {
	if p.command.Script != "" {
		return "the script"
	}
	return filepath.Base(p.argv[0])
}

// show writes the command for people: a script as it is, argv as a shell would take it.
func (g *Job) show(p *process) string {
	argv := g.Shared.Secrets.Texts(p.argv)
	if p.command.Script == "" {
		return text.CommandLine(argv...)
	}
	_, shell := proc.Shell()
	script, args := strings.TrimSpace(argv[len(shell)]), argv[len(shell)+2:]
	if len(args) > 0 {
		script += "\n# with \"$@\": " + text.ShellWords(args...)
	}
	return script
}

func (g *Job) connect(p *process, shown string) error {
	header := "$ " + shown + "\ncwd: " + g.Shared.Secrets.Text(p.dir) + "\n"
	suffixes := []string{".log"}
	if p.split {
		suffixes = []string{".stdout.log", ".stderr.log"}
	}
	for _, suffix := range suffixes {
		log, err := g.createLog(suffix, header)
		if err != nil {
			return err
		}
		p.logs = append(p.logs, log)
	}
	p.spec.Stderr = p.hold(g.Shared.Secrets.Writer(p.logs[len(p.logs)-1]))
	p.spec.Stdout = p.spec.Stderr
	var stdout []io.Writer
	if p.command.LogFormat == policy.LogGoTestJSON {
		// It is masked again, because a secret may have been cut across two events.
		stdout = append(stdout, p.hold(gotest.NewLog(p.hold(g.Shared.Secrets.Writer(p.logs[0])))))
	} else if p.split || p.command.LogFormat == policy.LogText && p.command.Stdout != "" {
		stdout = append(stdout, p.logs[0])
	}
	if p.command.Stdout != "" {
		var err error
		g.used(reads.Write, p.command.Stdout)
		if p.stdoutFile, err = createStdout(g.Paths.Locate(p.command.Stdout), p.firstBatch); err != nil {
			return fmt.Errorf("cannot write the command's stdout: %w", err)
		}
		stdout = append(stdout, p.stdoutFile)
	}
	if stdout != nil {
		p.spec.Stdout = p.hold(g.Shared.Secrets.Writer(io.MultiWriter(stdout...)))
	}
	return nil
}

// filter is a stream that holds some output back until its end.
type filter interface {
	io.Writer
	Flush() error
}

// hold has a filter flushed at the end, before those that were held earlier and that it writes to.
func (p *process) hold(stream filter) io.Writer {
	p.filters = append(p.filters, stream)
	return stream
}

// makeRunFolders makes the folder for each argument such as WORK/pytest/RUN_ID. A path that is new
// in each run cannot be prepared by hand, and tools such as pytest make only its last part.
func (g *Job) makeRunFolders(argv []string) error {
	for _, word := range argv {
		if folder, name := path.Split(word); strings.HasPrefix(folder, policy.Work+"/") && strings.HasPrefix(name, policy.RunID) {
			if err := os.MkdirAll(g.Paths.Locate(folder), 0o777); err != nil {
				return err
			}
		}
	}
	return nil
}

func createStdout(path string, truncate bool) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return nil, fmt.Errorf("%s is a pipe, not a file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	if truncate {
		return os.Create(path)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

func (p *process) run(ctx context.Context, g *Job) {
	began := g.Shared.Clock.Now()
	p.result, p.err = g.Shared.Processes.Run(ctx, p.spec)
	p.duration = g.Shared.Clock.Now().Sub(began)
}

// finish closes the logs, records the process and judges it.
func (g *Job) finish(ctx context.Context, p *process) *Verdict {
	v := g.judge(ctx, p)
	g.unrecorded = cmp.Or(g.unrecorded, p.result.Unrecorded)
	record := evidence.Command{
		Argv: g.Shared.Secrets.Texts(p.argv), Cwd: g.Shared.Secrets.Text(g.Paths.Relative(p.dir)), Attempt: p.attempt, ExitCode: p.result.ExitCode,
		TimeoutMs: p.spec.Timeout.Milliseconds(), DurationMs: p.duration.Milliseconds(), Log: p.logs[0].path, Role: p.role, Signal: p.result.Signal,
	}
	var footer strings.Builder
	if p.result.Leftovers > 0 {
		fmt.Fprintf(&footer, "gates: ended what the command left running (processes: %d)\n", p.result.Leftovers)
	}
	if p.result.TimedOut {
		record.TimedOutBy = p.limit.name
	}
	if v != nil && !v.ownExit {
		fmt.Fprintf(&footer, "%s: %s\n", strings.ReplaceAll(v.status.String(), "_", " "), g.Shared.Secrets.Text(v.reason))
	}
	fmt.Fprintf(&footer, "exit: %d\n", p.result.ExitCode)
	logs, err := p.closeOutputs(footer.String())
	if err != nil {
		v = worse(v, g.abortRun(err))
	}
	g.Shared.Emit(event.Bounded{Gate: g.Gate.Name, Ends: g.limits.nearest().at})
	g.Record.Commands, g.Record.Logs = append(g.Record.Commands, record), append(g.Record.Logs, logs...)
	if p.role == "" {
		g.Record.CommandReturnCode = new(p.result.ExitCode)
	}
	g.publish()
	if v != nil {
		v.logs = p.logPaths()
	}
	return v
}

// judge also gives a process that did not run to its own end the exit code that says so: one that
// was told to stop can exit 0.
func (g *Job) judge(ctx context.Context, p *process) *Verdict {
	result := &p.result
	refused, didNotStart := errors.AsType[*proc.StartError](p.err)
	switch {
	case didNotStart:
		if result.ExitCode = evidence.ExitCannotRun; refused.Missing {
			result.ExitCode = evidence.ExitNotFound
		}
		return &Verdict{status: evidence.Blocked, code: result.ExitCode, reason: refused.Error()}
	case p.err != nil:
		result.ExitCode = cmp.Or(result.ExitCode, evidence.ExitError)
		return g.abortRun(p.err)
	case result.Lost != "":
		result.ExitCode = cmp.Or(result.ExitCode, evidence.ExitFailed)
		return failed("%s: %s", p.name(), result.Lost)
	case result.TimedOut:
		result.ExitCode = evidence.ExitTimedOut
		return timedOut(p.limit)
	case result.Cancelled:
		const terminated = evidence.ExitSignalBase + 15
		result.ExitCode = cmp.Or(result.ExitCode, terminated)
		return cmp.Or(cancelled(ctx), failed("%s was told to stop", p.name()))
	case result.Signal != "":
		return &Verdict{status: evidence.Failed, code: result.ExitCode, reason: fmt.Sprintf("%s was killed by %s", p.name(), result.Signal)}
	case !slices.Contains(p.command.OKExitCodes, result.ExitCode):
		reason := fmt.Sprintf("%s exited with %s", p.name(), text.ExitCode(result.ExitCode))
		if result.ExitCode == 0 {
			reason += ", which is not in its ok_exit_codes"
		}
		return &Verdict{status: evidence.Failed, code: result.ExitCode, ownExit: true, reason: reason}
	}
	return nil
}

func (p *process) closeOutputs(footer string) (records []evidence.Log, err error) {
	for _, writer := range slices.Backward(p.filters) {
		err = errors.Join(err, writer.Flush())
	}
	if p.stdoutFile != nil {
		err = errors.Join(err, p.stdoutFile.Close())
	}
	for _, log := range p.logs {
		record, closing := log.close(footer)
		records, err = append(records, record), errors.Join(err, closing)
	}
	return records, err
}

// logPaths leaves out the log of a stream that was silent, if the other was not.
func (p *process) logPaths() []string {
	var paths []string
	for _, log := range p.logs {
		if log.outputBytes > 0 {
			paths = append(paths, log.path)
		}
	}
	if paths == nil {
		return []string{p.logs[0].path}
	}
	return paths
}
