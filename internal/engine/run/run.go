// Package run carries out a plan and decides its verdict.
//
// A run is green only if it was not stopped, nothing went wrong in gates itself, and every planned
// gate has an acceptable status. The summary on disk says "passed": false until that is known.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"syscall"
	"time"

	"gatestar/internal/base/secret"
	"gatestar/internal/base/text"
	"gatestar/internal/engine/event"
	"gatestar/internal/engine/gate"
	"gatestar/internal/evidence"
	"gatestar/internal/evidence/workdir"
	"gatestar/internal/plan"
	"gatestar/internal/policy"
	"gatestar/internal/proc"
	"gatestar/internal/source"
)

// Options are the user's choices for one run.
type Options struct {
	// Jobs overrides the plan's, if it is not nil.
	Jobs      *int
	KeepGoing bool
	// PastContracts is that of gate.Shared.
	PastContracts bool
	// Deadline can only shorten the run's. Zero is none.
	Deadline policy.Duration
	Label    string
	// Began, unless zero, is when an earlier attempt at the same run began. Deadline counts from then.
	Began time.Time
}

// Spec is a plan to run, with what it came from.
type Spec struct {
	Options
	gate.Workspace
	Policy *policy.Policy
	// PolicyDigest is what the summary records of it.
	PolicyDigest string
	// Version is that of gates, and CI the job around the run, or nil.
	Version string
	CI      *evidence.CI
	// PolicyChanged, if not nil, reports whether the policy's files differ from those loaded.
	PolicyChanged func() bool
	Plan          *plan.Plan
	// Start is the code from which the plan was made.
	Start *source.Manifest
	// Fix is what fixers did to that code, or nil.
	Fix *evidence.Fix
	// Carried holds, by gate, the records of earlier passes that stand in for running it.
	Carried map[string]evidence.Gate
	Secrets *secret.Masker
	// Outdated, if not nil, is asked at the end whether what was checked is still what is to be judged.
	// If not it gives the reason, and says whether another run will follow.
	Outdated func(context.Context, Ending) (reason string, again bool, err error)
	// FailureNote, if not empty, is told to the user when a gate has failed.
	FailureNote string
	// Executor does each gate's work. Finish, if not nil, is called after the last; its error is a warning.
	Executor gate.Executor
	Finish   func() error
	// Idle, if not nil, is called as soon as no command is left to run.
	Idle func()
	// Bounded ends when the run is interrupted or out of time, and Forced at a second interrupt.
	// They bound the last look at the code, and cleanup commands.
	Bounded, Forced context.Context
}

// Ending is how the gates have left the code.
type Ending struct {
	Code *source.Manifest
	// Strays are the paths that changed during the run outside any gate's writes, sorted.
	Strays []string
	// Failed means that a gate has.
	Failed bool
}

// Interrupt is the cause with which a signal cancels a run's context.
type Interrupt struct{ Signal syscall.Signal }

func (i *Interrupt) Error() string { return "interrupted by " + proc.SignalName(i.Signal) }

type runner struct {
	spec        Spec
	shared      *gate.Shared
	started     time.Time
	recorder    *recorder
	checkpoints *checkpoints

	mu      sync.Mutex
	failure error
}

// Run runs a plan until it ends or ctx does, and writes its summary. The work_dir must exist.
// An error means that the run could not begin; once it has, the summary tells all.
func Run(ctx context.Context, deps gate.Deps, spec Spec) (*evidence.Summary, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &runner{spec: spec, started: deps.Clock.Now()}
	r.shared = &gate.Shared{
		Deps: deps, Workspace: spec.Workspace, Policy: spec.Policy, Plan: spec.Plan, Start: spec.Start.Status, Secrets: spec.Secrets,
		ID: workdir.NewRunID(r.started), Forced: spec.Forced, PastContracts: spec.PastContracts, Stop: stop, Abort: r.abort,
	}
	if err := r.shared.Begin(cmp.Or(spec.Began, r.started), spec.Deadline); err != nil {
		return nil, err
	}
	var err error
	if r.recorder, err = startRecorder(spec.State.Root, r.firstSummary(), deps.Clock, r.abort); err != nil {
		return nil, err
	}
	r.checkpoints = newCheckpoints(spec.Code, spec.Start, r.recorder.confirmSource)
	r.shared.Emit(event.Started{Plan: spec.Plan, Policy: spec.Policy, Root: spec.State.Root, UsersPaths: spec.UsersPaths()})

	if spec.Fix != nil {
		r.shared.Emit(event.Fixed{Fix: spec.Fix})
	}
	decisive := r.schedule(running)
	if spec.Idle != nil {
		spec.Idle()
	}
	end := r.conclude(ctx, decisive)
	if spec.Finish != nil {
		if err := spec.Finish(); err != nil {
			r.shared.Emit(event.Notice{Message: spec.Secrets.Text(err.Error())})
		}
	}
	if decisive != nil && spec.FailureNote != "" && !end.again {
		r.shared.Emit(event.Notice{Message: spec.FailureNote})
	}
	summary := r.recorder.finish(end)
	r.shared.Emit(event.Finished{Summary: summary, Again: end.again})
	return summary, nil
}

// abort ends the run for a fault that is no gate's, such as a full disk.
func (r *runner) abort(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = cmp.Or(r.failure, err)
	r.shared.Stop(err)
}

func (r *runner) runGate(ctx context.Context, index int, job *gate.Job) evidence.Gate {
	if earlier, carried := r.spec.Carried[job.Gate.Name]; carried && job.RunCalled(ctx) == nil {
		record := job.Carry(earlier)
		r.recorder.update(index, record)
		return record
	}
	// A gate with writes has the tree read before and after it anyway.
	exact := job.Gate.Writes != nil
	if exact {
		_, _ = r.checkpoints.take(r.spec.Bounded) // the last one reports what is wrong
		defer r.checkpoints.allow(index, job.Paths.Patterns(job.Gate.Writes))()
	}
	from, digest := r.checkpoints.latest()
	job.Record.SourceDigest, job.Record.SourceChanged = digest, digest != ""
	record := job.Run(ctx, r.spec.Executor, func(record evidence.Gate) { r.recorder.update(index, record) })
	r.checkpoints.await(index, from)
	if exact || ctx.Err() == nil && !record.Status.HardFailure() && r.checkpoints.due() {
		_, _ = r.checkpoints.take(r.spec.Bounded) // the last one reports what is wrong
	}
	return record
}

func (r *runner) firstSummary() *evidence.Summary {
	spec := &r.spec
	optional := func(s string) *string {
		if s == "" {
			return nil
		}
		return new(spec.Secrets.Text(s))
	}
	summary := &evidence.Summary{
		FormatVersion: evidence.FormatVersion, Sequence: spec.Plan.Name, RunID: r.shared.ID, TotalGateCount: len(spec.Plan.Steps),
		StartedAt: r.started.UTC(), Dirty: spec.Start.Dirty(), PolicyDigest: spec.PolicyDigest, Platform: runtime.GOOS,
		Label: optional(spec.Label), Shard: optional(spec.Plan.Shard), Args: append([]string{}, spec.Secrets.Texts(spec.Plan.Args)...), Base: optional(spec.Plan.Base),
		PrivateCheckout: spec.Checkout != nil, NarrowedBy: spec.Plan.NarrowedBy, Fix: spec.Fix,
		ChangedPaths: spec.Plan.ChangedPaths, SummaryPath: spec.State.SummaryPath(spec.Plan.RunName()), Gates: make([]evidence.Gate, len(spec.Plan.Steps)),
	}
	if spec.Start.Head != "" {
		summary.GitHead = &spec.Start.Head
	}
	summary.SourceDigest, summary.GatesVersion, summary.CI = spec.Start.Digest, spec.Version, spec.CI
	if spec.Start.TreeDigest != "" {
		summary.TreeDigest = &spec.Start.TreeDigest
	}
	for i, step := range spec.Plan.Steps {
		summary.Gates[i] = evidence.NewGate(step.Gate.Name)
	}
	return summary
}

// conclude looks at the code once more, and ranks what can keep a run from being green.
func (r *runner) conclude(ctx context.Context, decisive *evidence.Gate) conclusion {
	spec := &r.spec
	end := conclusion{policyChanged: spec.PolicyChanged != nil && spec.PolicyChanged(), treeChanged: true}
	outdated, again := "", false
	now, err := r.checkpoints.take(spec.Bounded)
	strays := r.checkpoints.strayPaths()
	if err == nil && spec.Outdated != nil && ctx.Err() == nil {
		outdated, again, err = spec.Outdated(spec.Bounded, Ending{Code: now, Strays: strays, Failed: decisive != nil})
	}
	if err == nil {
		end.treeChanged = now.Digest != spec.Start.Digest || now.Head != spec.Start.Head
	} else if decisive == nil || !errors.Is(err, proc.ErrTimeout) { // a run that has failed already keeps its own exit code
		r.abort(err)
	}
	if decisive != nil {
		end.failedGate, end.exitCode = &decisive.Gate, *decisive.ReturnCode
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	interrupt, interrupted := errors.AsType[*Interrupt](context.Cause(ctx))
	switch {
	case interrupted:
		end.exitCode, end.reason = evidence.ExitSignalBase+int(interrupt.Signal), interrupt.Error()
	case r.failure != nil || ctx.Err() != nil:
		end.exitCode, end.reason = evidence.ExitError, spec.Secrets.Text(cmp.Or(r.failure, context.Cause(ctx)).Error())
	case outdated != "":
		end.exitCode, end.reason, end.again = cmp.Or(end.exitCode, evidence.ExitFailed), outdated, again
	case len(strays) > 0 && spec.Policy.Settings.ReadOnly:
		end.exitCode = cmp.Or(end.exitCode, evidence.ExitFailed)
		end.reason = fmt.Sprintf("the policy is read_only, but %s changed during the run; have git ignore it, or name it in the writes of the gate that changes it",
			spec.Secrets.Text(text.List(strays, pathsShown)))
	}
	return end
}

const pathsShown = 10
