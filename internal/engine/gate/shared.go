// Package gate takes one gate to its verdict: locks, commands or script, contracts and cleanup.
//
// Each stage returns nil or a Verdict, and a later stage can only make an earlier one's worse.
package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"gatestar/internal/base/clock"
	"gatestar/internal/base/environ"
	"gatestar/internal/base/secret"
	"gatestar/internal/contract"
	"gatestar/internal/engine/event"
	"gatestar/internal/evidence"
	"gatestar/internal/evidence/workdir"
	"gatestar/internal/lang/script"
	"gatestar/internal/plan"
	"gatestar/internal/policy"
	"gatestar/internal/proc"
	"gatestar/internal/source"
	"gatestar/internal/source/checkout"
	"gatestar/internal/source/git"
)

// Deps are what gates act through. Tests replace the clock and the processes.
type Deps struct {
	Env       []string
	Clock     clock.Clock
	Processes proc.Runner
	// Contain, if not nil, stands between every Starlark function and its gate.
	Contain func(script.Host) script.Host
	// Languages is for the contracts on findings and coverage.
	Languages func() *contract.Languages
	// Events may be nil.
	Events event.Sink
}

// Workspace is where gates run.
type Workspace struct {
	// Code is the source under check.
	Code *source.WorkTree
	// Dir has the root in which commands start, and the folders that they know as WORK and SCRATCH.
	Dir workdir.Dir
	// State has the logs, summaries, locks and cache. It is Dir unless the code is checked out elsewhere.
	State workdir.Dir
	// Checkout is nil unless the code is in a private one.
	Checkout *checkout.Checkout
}

// Shared is what the gates of one run have in common. Call Begin before anything else.
type Shared struct {
	Deps
	Workspace
	Policy *policy.Policy
	Plan   *plan.Plan
	// Start is the state of the code from which the plan was made.
	Start   source.Status
	Secrets *secret.Masker
	ID      string
	// PastContracts lets a gate's later commands run after one has broken a contract. The gate still fails.
	PastContracts bool
	// Forced outlasts a first interrupt, for cleanup.
	Forced context.Context
	// Stop ends the gates in flight, and lets no more start. Abort does so for a fault that is no gate's.
	Stop, Abort func(cause error)

	started time.Time
	baseEnv []string
	held    []string
	limits  limits

	emitting    sync.Mutex
	mu          sync.Mutex
	scopeStarts map[*plan.Scope]time.Time
	outcomes    map[*plan.Step]outcome
}

// outcome is what a gate's dependents need to know of it.
type outcome struct{ skipped, narrowed bool }

// Begin starts the run's time, which a deadline other than zero bounds, and takes over what the
// caller passes down, who may be a gate of an outer run.
func (r *Shared) Begin(started time.Time, deadline policy.Duration) error {
	r.started, r.scopeStarts, r.outcomes = started, map[*plan.Scope]time.Time{}, map[*plan.Step]outcome{}
	// A nested run must not skip a gate behind the back of this one's summary.
	r.baseEnv = environ.Unset(git.AsOutsideAHook(r.Env), SkipVariable)
	if at, err := InheritedDeadline(r.Env); err != nil {
		return err
	} else if !at.IsZero() {
		r.limits = r.limits.with(limit{at: at, name: "the inherited " + deadlineVariable, ofRun: true})
	}
	if deadline != 0 {
		own := limitAfter(r.started, deadline, "the run's --deadline")
		own.ofRun = true
		r.limits = r.limits.with(own)
	}
	if held, _ := environ.Get(r.Env, heldVariable); held != "" {
		if err := json.Unmarshal([]byte(held), &r.held); err != nil {
			return fmt.Errorf("%s is set by gates for a nested run, and was changed: %w", heldVariable, err)
		}
	}
	return nil
}

// Emit passes on one event at a time.
func (r *Shared) Emit(e event.Event) {
	if r.Events != nil {
		r.emitting.Lock()
		defer r.emitting.Unlock()
		r.Events(e)
	}
}

// Skipped reports whether a step has ended because it had nothing to do.
func (r *Shared) Skipped(step *plan.Step) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outcomes[step].skipped
}

// noteOutcome also marks a gate whose dep saw only the changed files: it built on a part.
func (r *Shared) noteOutcome(step *plan.Step, record *evidence.Gate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	record.ChangedFilesOnly = record.ChangedFilesOnly || slices.ContainsFunc(step.Needs(), func(dep *plan.Step) bool { return r.outcomes[dep].narrowed })
	r.outcomes[step] = outcome{skipped: record.Status == evidence.Skipped && !step.Skip, narrowed: record.ChangedFilesOnly}
}
