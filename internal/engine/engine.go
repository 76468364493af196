// Package engine loads, plans and runs. It joins a folder on disk to the stages that follow, and
// is all that a command line needs to call. One Engine serves any number of requests.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"gatestar/builtins"
	"gatestar/internal/base/clock"
	"gatestar/internal/base/pattern"
	"gatestar/internal/base/secret"
	"gatestar/internal/engine/event"
	"gatestar/internal/engine/gate"
	"gatestar/internal/engine/run"
	"gatestar/internal/lang/script"
	"gatestar/internal/plan"
	"gatestar/internal/proc"
	"gatestar/starlark"
)

// Engine is the surroundings in which requests are carried out.
type Engine struct {
	// Env is the caller's environment.
	Env []string
	// Version is that of gates, for the evidence.
	Version string
	// Print gets what a policy prints while it loads, and Note what the user should know before a
	// run begins. Either may be nil.
	Print, Note func(message string)

	// The others are nil except in tests, which take no real time and start no real process.
	Clock     clock.Clock
	Processes proc.Runner
	Contain   func(script.Host) script.Host
}

// Request is what to plan, run or verify.
type Request struct {
	// Dir is where the search for GATES.star starts.
	Dir string
	// Project, if not nil, is used in its place. It must have its policy.
	Project *Project
	Selection
	// Kind, if not empty, is what the target must be.
	Kind    string
	Options run.Options
	Cache   CacheOptions
	// Forced, if not nil, ends cleanup commands and the grace of all others.
	Forced context.Context
	// System, if not nil, runs the commands. A caller that has other work to do first can warm it early.
	System *proc.System
}

func (e *Engine) note(format string, details ...any) {
	if e.Note != nil {
		e.Note(fmt.Sprintf(format, details...))
	}
}

func (e *Engine) deps(env []string, events event.Sink) gate.Deps {
	return gate.Deps{Env: env, Clock: cmp.Or[clock.Clock](e.Clock, clock.System{}), Processes: e.Processes, Contain: e.Contain, Languages: builtins.Languages, Events: events}
}

// Find returns the project at or above dir, not yet loaded.
func (e *Engine) Find(dir string) (*Project, error) {
	root, err := starlark.Find(dir)
	if err != nil {
		return nil, err
	}
	return At(root, e.Env), nil
}

// Here returns the project whose root is dir, whether or not the work tree has one there.
func (e *Engine) Here(dir string) (*Project, error) {
	root, err := filepath.Abs(dir)
	return At(pattern.Resolved(root), e.Env), err
}

// Load returns the project at or above dir with the policy that a run would use: that of a
// revision, or for "" the work tree's. The project is nil only if there is none.
func (e *Engine) Load(ctx context.Context, dir, policyFrom string) (*Project, error) {
	p, err := e.Find(dir)
	if err != nil {
		return nil, err
	}
	return p, p.LoadFrom(ctx, policyFrom, e.Print)
}

// open is Open unless the request has its project. With preload, the code is scanned while the
// policy loads. Release closes what was opened here.
func (e *Engine) open(ctx context.Context, request Request, preload bool) (p *Project, release func(), err error) {
	if request.Project != nil {
		return request.Project, func() {}, nil
	}
	if p, err = e.findFor(ctx, request); err != nil {
		return nil, func() {}, err
	}
	if preload && request.At == "" && !request.Staged {
		p.Code.Preload(ctx)
	}
	p, err = e.enter(ctx, p, request.Selection)
	return p, p.Close, err
}

// Plan plans a request. It writes nothing in the work tree. The project is closed.
func (e *Engine) Plan(ctx context.Context, request Request) (*Project, *plan.Plan, error) {
	p, release, err := e.open(ctx, request, false)
	defer release()
	if err != nil {
		return nil, nil, err
	}
	planned, err := e.plan(ctx, p, request.Selection)
	return p, planned, err
}

// plan also passes the plan's notes on.
func (e *Engine) plan(ctx context.Context, p *Project, selection Selection) (*plan.Plan, error) {
	planned, err := p.Plan(ctx, selection)
	if err != nil {
		return nil, err
	}
	for _, note := range planned.Notes {
		e.note("note: %s", note)
	}
	return planned, nil
}

// Preview says what a run of a request would do, and which of its gates the cache would reuse.
// It writes nothing in the work tree.
func (e *Engine) Preview(ctx context.Context, request Request) (*plan.Preview, error) {
	p, release, err := e.open(ctx, request, false)
	defer release()
	if err != nil {
		return nil, err
	}
	planned, err := e.plan(ctx, p, request.Selection)
	if err != nil {
		return nil, err
	}
	preview, err := p.Preview(ctx, request, planned, e.secrets(p))
	if err != nil {
		return nil, err
	}
	return preview, e.forecast(ctx, request.Cache, p, planned, preview)
}

// Preview is the engine's, without the cache.
func (p *Project) Preview(ctx context.Context, request Request, planned *plan.Plan, secrets *secret.Masker) (*plan.Preview, error) {
	preview, err := planned.Preview(ctx, p.Policy, p.Dir, p.Code, request.Options.Deadline, secrets)
	if err != nil {
		return nil, err
	}
	fixers, err := p.fixersOf(ctx, request.Selection, planned)
	if err != nil {
		return nil, err
	}
	fixes, err := fixers.Preview(ctx, p.Policy, p.Dir, p.Code, request.Options.Deadline, secrets)
	if err != nil {
		return nil, err
	}
	if preview.AddFixers(fixes); !request.Resume {
		return preview, nil
	}
	passes, err := p.passes(ctx, planned, request.Options.Label)
	for i, one := range preview.Gates {
		preview.Gates[i].CarriedFrom = passes[one.Gate].CarriedFrom
	}
	return preview, err
}
