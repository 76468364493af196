package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gatestar/internal/base/pattern"
	"gatestar/internal/cache/inputcheck"
	"gatestar/internal/engine/event"
	"gatestar/internal/engine/gate"
	"gatestar/internal/engine/run"
	"gatestar/internal/evidence"
	"gatestar/internal/evidence/workdir"
	"gatestar/internal/plan"
	"gatestar/internal/proc"
)

// Result is how a request to run ended.
type Result struct {
	// Project is nil if none was found, and has no policy if that did not load. It is closed, unless it was the request's.
	Project *Project
	// Summary is nil if the run could not begin. No gate ran then.
	Summary *evidence.Summary
}

// attempt is a request on its way through the engine. It starts over when the code that it was
// opened on is no longer the one to check: once after the fixers, and once after a change to the index.
type attempt struct {
	Request
	engine    *Engine
	budget    *budget
	processes proc.Runner
	events    event.Sink

	fixersRan, secondRun bool
	fixed                *evidence.Fix
	// again is set by a try that another has to follow.
	again bool
	noted map[string]bool
}

// Run loads, plans and runs until the run ends or ctx does. An error means that the run could not
// begin, and an earlier green summary of the same name is then withdrawn; once it has begun, the
// summary tells all. Events may be nil.
func (e *Engine) Run(ctx context.Context, request Request, events event.Sink) (Result, error) {
	request.Forced = cmp.Or(request.Forced, context.WithoutCancel(ctx))
	a := &attempt{Request: request, engine: e, budget: newBudget(ctx, request.Options.Deadline, e.Env), processes: e.Processes, events: events, noted: map[string]bool{}}
	defer a.budget.release()
	if a.processes == nil && request.System != nil {
		a.processes = request.System
	} else if a.processes == nil {
		system := proc.NewSystem(request.Forced)
		defer system.Close()
		system.Warm() // the first supervisor starts while the policy loads
		a.processes = system
	}
	for {
		a.again = false
		result, err := a.try(ctx)
		if err != nil && a.fixed != nil && len(a.fixed.Files) > 0 {
			e.note("the fixers had changed %s", strings.Join(a.fixed.Files, ", "))
		}
		if err != nil || !a.again || result.Summary != nil && ctx.Err() != nil {
			return result, err
		}
		if a.Staged || a.At != "" || result.Project.onDisk {
			a.Project = nil
		}
		if result.Summary != nil {
			a.secondRun, a.Options.Began = true, cmp.Or(a.Options.Began, result.Summary.StartedAt)
		}
	}
}

func (a *attempt) try(ctx context.Context) (Result, error) {
	p, release, err := a.engine.open(a.budget, a.Request, true)
	defer release()
	var summary *evidence.Summary
	if err == nil {
		a.Selection, err = p.complete(a.Selection)
	}
	if err == nil {
		summary, err = a.runIn(ctx, p)
	}
	if err != nil && p != nil && len(a.Targets) > 0 {
		err = errors.Join(err, p.withdrawSummary(a.budget, a.RunName()))
	}
	return Result{Project: p, Summary: summary}, err
}

func (a *attempt) deps(p *Project) gate.Deps {
	deps := a.engine.deps(p.Env(a.engine.Env), a.events)
	deps.Processes = a.processes
	return deps
}

func (a *attempt) noteOnce(note string) {
	if !a.noted[note] {
		a.noted[note] = true
		a.engine.note("note: %s", note)
	}
}

func (a *attempt) runIn(ctx context.Context, p *Project) (*evidence.Summary, error) {
	a.budget.addTargets(p.Policy, a.Targets)
	if word := a.Targets[0]; a.Kind != "" {
		if target, err := plan.Find(p.Policy, word); err != nil {
			return nil, err
		} else if target.Kind() != a.Kind {
			return nil, fmt.Errorf("%q is a %s, not a %s; did you mean `gates run %[1]s`?", word, target.Kind(), a.Kind)
		}
	}
	if a.Cache.CheckInputs && a.Resume {
		return nil, errors.New("--check-inputs cannot go with --resume, which would leave the gates that it carries over unchecked")
	}
	spec, err := a.prepare(a.budget, p)
	if err != nil {
		return nil, err
	}
	opened, err := a.engine.openCache(a.Cache, p, spec.Plan)
	if err != nil {
		return nil, err
	}
	if a.Fix && !a.fixersRan {
		a.fixersRan, a.Options.Began = true, a.deps(p).Clock.Now()
		if a.fixed, err = a.fix(ctx, p, spec); err != nil {
			return nil, err
		}
		// Fixers may leave anything in a checkout, and what they changed may choose other gates.
		if a.again = a.fixed != nil && (len(a.fixed.Files) > 0 || p.Checkout != nil); a.again {
			return nil, nil
		}
	}
	spec.Options, spec.Fix = a.Options, a.fixed
	if a.Resume {
		if spec.Carried, err = p.passes(a.budget, spec.Plan, a.Options.Label); err != nil {
			return nil, err
		}
	}
	a.holdToCode(p, &spec)
	spec.Executor, spec.Finish = gate.Direct{}, p.rememberCode
	if system, real := a.processes.(*proc.System); real {
		spec.Idle = func() { go system.Close() } // the supervisors end while the summary is written
	}
	switch {
	case a.Cache.CheckInputs:
		spec.Executor = inputcheck.Wrap(spec.Executor)
	case opened != nil:
		spec.Executor, spec.Finish = opened, func() error { return errors.Join(p.rememberCode(), opened.Close()) }
	case a.engine.Processes == nil: // a policy test has no answers for tools
		spec.Executor = gate.WithTools{Executor: spec.Executor}
	}
	return run.Run(ctx, a.deps(p), spec)
}

// prepare plans the request, notes the state of the code and makes the work_dir.
func (a *attempt) prepare(ctx context.Context, p *Project) (spec run.Spec, err error) {
	spec = run.Spec{
		Workspace: p.Workspace, Policy: p.Policy, PolicyDigest: p.Policy.Digest(), PolicyChanged: p.PolicyChanged,
		Secrets: a.engine.secrets(p), Bounded: ctx, Forced: a.Forced,
	}
	spec.Version, spec.CI = a.engine.Version, evidence.DetectCI(a.engine.Env, spec.Secrets.Text)
	if spec.Plan, err = p.Plan(ctx, a.Selection); err != nil {
		return spec, err
	}
	for _, note := range spec.Plan.Notes {
		a.noteOnce(note)
	}
	if err := p.CheckWorkDir(ctx); err != nil {
		return spec, err
	}
	if err := p.refuseHiding(ctx); err != nil {
		return spec, err
	}
	if p.Policy.Settings.ReadOnly {
		if err := p.Tree.Require("settings(read_only = True)"); err != nil {
			return spec, err
		}
	}
	if spec.Start, err = p.Code.Manifest(ctx); err != nil {
		return spec, err
	}
	if unstaged := p.unstagedPolicy(spec.Start.Status); a.Staged && len(unstaged) > 0 && p.Checkout == nil {
		a.noteOnce("the gates are those of the work tree, with unstaged edits to " + strings.Join(unstaged, ", "))
	}
	if err := p.checkUsersWorkDir(ctx); err != nil {
		return spec, err
	}
	spec.FailureNote = p.explainCheckout(a.At)
	if err := cmp.Or(p.State.Create(), p.Dir.Create()); err != nil {
		return spec, fmt.Errorf("cannot use work_dir %q: %w", p.Dir.Path, err)
	}
	return spec, nil
}

func (p *Project) rememberCode() error {
	if err := errors.Join(p.Dir.Create(), p.Code.Save()); err != nil { // a command may have removed the work_dir
		return fmt.Errorf("cannot remember the digests of the code: %w", err)
	}
	return nil
}

// withdrawSummary looks in the default work_dir if the policy did not load.
func (p *Project) withdrawSummary(ctx context.Context, name string) error {
	if !workdir.IsWorkDir(p.State.Abs()) || strings.ContainsAny(name, `/\`) || strings.HasPrefix(name, ".") {
		return nil
	}
	path := p.State.SummaryPath(name)
	if tracked, err := p.Code.Tracked(ctx, path); err == nil && len(tracked) > 0 {
		return nil
	}
	return run.Withdraw(pattern.Locate(p.State.Root, path))
}
