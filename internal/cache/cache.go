// Package cache keeps the passes of gates, by a key of all that they depend on. It wraps the
// executor of gates, and is the only code that can make a gate "cached".
//
// In doubt there is no hit. Whatever goes wrong here is a reason to run the gate, never a verdict:
// what is read is checked against its digest, and what is restored against the gate's declaration.
package cache

import (
	"context"
	"fmt"
	"sync"
	"time"

	"gatestar/internal/engine/event"
	"gatestar/internal/engine/gate"
	"gatestar/internal/plan"
	"gatestar/internal/policy"
	"gatestar/internal/source"
)

// Cache is a gate.Executor that reuses the results of gates that have inputs, for one run.
type Cache struct {
	inner gate.Executor
	store *Store
	// remote may be nil.
	remote *Remote

	// startedKeys holds, by a gate's definition, what startKey has made ahead.
	startedKeys sync.Map
	workAhead   sync.Once

	mu sync.Mutex
	// passes are what the dependents of finished gates are keyed by.
	passes map[*plan.Step]Key
	// digested is the last list of files whose digest was taken.
	digested KeyInputs
	// needed holds the steps that others build on, once that has been asked.
	needed map[*plan.Step]bool
	// foreseen stands in for the run in a forecast: the gates that it would skip, and the outputs that it would restore.
	foreseen map[*plan.Step]foreseen
}

// Wrap returns a cache around an executor.
func Wrap(inner gate.Executor, store *Store, remote *Remote) *Cache {
	return &Cache{inner: inner, store: store, remote: remote, passes: map[*plan.Step]Key{}, foreseen: map[*plan.Step]foreseen{}}
}

// Execute implements gate.Executor. Whatever goes wrong in the cache, the gate runs.
func (c *Cache) Execute(ctx context.Context, job *gate.Job) *gate.Verdict {
	if job.Gate.Inputs == nil {
		return c.inner.Execute(ctx, job)
	}
	go job.Folder.Prune() // a hit has no command to do that behind
	l, err := c.lookUp(ctx, job)
	if err == nil {
		if hit, v := l.reuse(ctx); hit {
			return v
		}
		err = l.watch(ctx)
	}
	if len(job.Gate.Tools)+len(job.Step.Calls) > 0 { // tools may have left files in the scratch folder
		if v := job.PrepareFolder(); v != nil {
			return v
		}
	}
	v := c.inner.Execute(ctx, job)
	if job.OnAsk = nil; ctx.Err() != nil {
		return v
	}
	if err == nil {
		err = l.remember(ctx, v == nil)
	}
	if err != nil && v == nil {
		job.Notify("not cached: %v", err)
	}
	return v
}

// Close brings the store back under its limit.
func (c *Cache) Close() error {
	if err := c.store.Close(); err != nil {
		return fmt.Errorf("cannot tidy the cache: %w", err)
	}
	return nil
}

// startKey is newKeyInputs. At the first call, another processor begins on the plan's other gates.
func (c *Cache) startKey(run *gate.Shared, definition *policy.Gate) *KeyInputs {
	c.workAhead.Do(func() {
		go func() {
			for _, step := range run.Plan.Steps {
				if step.Gate.Inputs != nil && step.Gate != definition {
					c.startedKeys.Store(step.Gate, newKeyInputs(run.Policy, step.Gate))
				}
			}
		}()
	})
	if started, ready := c.startedKeys.LoadAndDelete(definition); ready {
		return started.(*KeyInputs)
	}
	return newKeyInputs(run.Policy, definition)
}

func (c *Cache) digestOf(files []source.Input) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !sameSlice(files, c.digested.Files) {
		c.digested = KeyInputs{Files: files, filesDigest: digestOfFiles(files)}
	}
	return c.digested.filesDigest
}

func (c *Cache) notePass(step *plan.Step, key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passes[step] = key
}

// passOf returns "" for a step that the cache cannot vouch for. One that did nothing is keyed by its
// deps, whose work its dependents may still use.
func (c *Cache) passOf(run *gate.Shared, step *plan.Step) Key {
	c.mu.Lock()
	key, skipped := c.passes[step], c.foreseen[step].skipped
	c.mu.Unlock()
	if key != "" || !skipped && !run.Skipped(step) {
		return key
	}
	inputs := &KeyInputs{Parts: map[string]string{}}
	for _, dep := range step.Needs() {
		if key = c.passOf(run, dep); key == "" {
			return ""
		}
		inputs.Add(dep.Gate.Name, string(key))
	}
	key = inputs.Key()
	c.notePass(step, key)
	return key
}

// askRemote gives the server a quarter of the time left, so that a slow one does not use up a
// deadline. The gate's own deadline is for its work, so it no longer counts once that is done.
func (l *lookup) askRemote(ctx context.Context, workIsDone bool, ask func(context.Context, *Remote) error) {
	if l.cache.remote == nil {
		return
	}
	run := l.job.Shared
	share := max(run.Policy.Settings.Timeout.Std(), time.Minute)
	if left, bounded := l.job.TimeLeft(!workIsDone); bounded {
		share = min(share, left/4)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, share, errSlow)
	defer cancel()
	if err := ask(ctx, l.cache.remote); err != nil {
		run.Emit(event.Notice{Message: run.Secrets.Text("warning: " + err.Error())})
	}
}

// offer uploads a pass.
func (l *lookup) offer(ctx context.Context, isNew bool) {
	l.askRemote(ctx, true, func(ctx context.Context, remote *Remote) error {
		return remote.Offer(ctx, l.cache.store, l.job.Gate.Name, l.key, isNew)
	})
}
