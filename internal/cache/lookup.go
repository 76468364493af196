package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"

	"gatestar/internal/base/text"
	"gatestar/internal/engine/gate"
	"gatestar/internal/plan"
	"gatestar/internal/policy"
	"gatestar/internal/source"
)

// lookup is one gate as the cache sees it.
type lookup struct {
	cache *Cache
	job   *gate.Job
	scope *OutputScope
	// called are the gates that it runs, and all that those need.
	called []*gate.Job

	inputs *KeyInputs
	key    Key
	// depOutputs are those of its deps, and of theirs, as the key has them.
	depOutputs map[string]present
	// before is the gate's own outputs, and asked what it has asked of ctx, once it is being watched.
	before map[string]present
	asked  questions
	made   ledger
}

// lookUp runs the gate's tools, and returns its key or why it has none.
func (c *Cache) lookUp(ctx context.Context, job *gate.Job) (*lookup, error) {
	l, err := c.describe(job)
	if err != nil {
		return nil, err
	}
	for _, tool := range l.tools() {
		output, err := job.RunTool(ctx, tool.command)
		if err != nil {
			return nil, fmt.Errorf("its tool `%s` failed: %w", l.show(tool), err)
		}
		l.inputs.Add(tool.part, l.portable(output...)...)
	}
	// The files come after the tools, which take time and may change one.
	ctx, cancel := job.Within(ctx)
	defer cancel()
	return l, l.addFiles(ctx, job.Shared.Code.Inputs)
}

// describe starts a key with all but the tools and the files.
func (c *Cache) describe(job *gate.Job) (l *lookup, err error) {
	run := job.Shared
	if len(run.Plan.ArgsFor(job.Step)) > 0 {
		return nil, errors.New(`it has words after "--"`)
	}
	l = &lookup{cache: c, job: job, inputs: c.startKey(run, job.Gate)}
	for _, dep := range job.Step.Deps {
		key := c.passOf(run, dep)
		if dep.Gate.Inputs == nil && key == "" {
			return nil, fmt.Errorf("its dep %s has no inputs, so nothing tells when that dep's work changes", dep.Gate.Name)
		} else if key == "" {
			return nil, fmt.Errorf("its dep %s has no pass that the cache can vouch for", dep.Gate.Name)
		}
		l.inputs.Add("the key of its dep "+dep.Gate.Name, string(key))
	}
	l.describeChoices()
	if err := l.describeCalled(); err != nil {
		return nil, err
	}
	l.scope, err = newOutputScope(job)
	return l, err
}

// describeChoices adds the variables and the changed files that this run gives the gate.
func (l *lookup) describeChoices() {
	job := l.job
	for _, name := range job.Gate.EnvInputs {
		l.inputs.Add("the variable "+name, l.variable(name)...)
	}
	// A pass on some files must not stand for one on others.
	for i, command := range slices.Concat(job.Gate.Commands, job.Gate.Cleanup) {
		if changed := job.Step.Changed; changed != nil && command.Files != nil {
			l.inputs.Add(fmt.Sprintf("the change cycle's choice of files for command %d", i+1), job.Paths.Patterns(command.Files).Filter(changed.Paths)...)
		}
	}
}

// portable keeps the place of this clone out of a key.
func (l *lookup) portable(values ...string) []string {
	for i, value := range values {
		if alias := l.job.Folder.Alias(); alias != "" {
			value = strings.ReplaceAll(value, alias, l.job.Paths.Work())
		}
		values[i] = strings.ReplaceAll(value, l.job.Shared.Dir.Root, policy.Root)
	}
	return values
}

func (l *lookup) variable(name string) []string {
	value, set := l.job.Getenv(name)
	return l.portable(fmt.Sprint(set), value)
}

// addFiles completes the key with the inputs and the deps' outputs, as they are now.
func (l *lookup) addFiles(ctx context.Context, list func(context.Context, ...[]string) ([]source.Input, error)) (err error) {
	if l.inputs.Files, err = list(ctx, l.inputPatterns()...); err != nil {
		return err
	}
	declared := l.job.Paths.Patterns(l.job.Gate.Inputs)
	if !slices.ContainsFunc(l.inputs.Files, func(file source.Input) bool { return declared.Match(file.Name) }) {
		return errors.New("its inputs match no file")
	}
	l.depOutputs = map[string]present{}
	for _, dep := range l.depsWithOutputs() {
		found, err := l.outputsOf(ctx, dep)
		if err != nil {
			return err
		}
		maps.Copy(l.depOutputs, found)
		l.inputs.Add("what is in the outputs of its dep "+dep.Gate.Name, digestOf(sortedOutputs(found), l.job.Shared.ID))
	}
	l.inputs.filesDigest = l.cache.digestOf(l.inputs.Files)
	l.key = l.inputs.Key()
	return nil
}

// inputPatterns counts the files that a command is given as inputs too.
func (l *lookup) inputPatterns() [][]string {
	var lists [][]string
	for _, job := range append([]*gate.Job{l.job}, l.called...) {
		lists = append(lists, job.Paths.Expanded(job.Gate.Inputs))
		for _, command := range slices.Concat(job.Gate.Commands, job.Gate.Cleanup) {
			if command.Files != nil {
				lists = append(lists, job.Paths.Expanded(command.Files))
			}
		}
	}
	return lists
}

// isInput reports whether the key has a file.
func (l *lookup) isInput(name string) bool {
	_, found := slices.BinarySearchFunc(l.inputs.Files, name, func(file source.Input, name string) int { return strings.Compare(file.Name, name) })
	return found
}

// depsWithOutputs includes the deps of deps: the gate may read what any of them left.
func (l *lookup) depsWithOutputs() (deps []*plan.Step) {
	seen := map[*plan.Step]bool{}
	for pending := slices.Clone(l.job.Step.Deps); len(pending) > 0; pending = pending[1:] {
		if dep := pending[0]; !seen[dep] {
			if seen[dep], pending = true, append(pending, dep.Needs()...); len(dep.Gate.Outputs) > 0 {
				deps = append(deps, dep)
			}
		}
	}
	return deps
}

// outputsOf looks at the disk, not at what the dep once left: any gate may have changed that since.
func (l *lookup) outputsOf(ctx context.Context, dep *plan.Step) (map[string]present, error) {
	scope, err := newOutputScope(l.job.Shared.Job(dep))
	if err != nil {
		return nil, err
	}
	found := maps.Clone(l.cache.foreseen[dep].outputs)
	if found == nil {
		found, err = scope.look(ctx)
	}
	maps.DeleteFunc(found, func(name string, one present) bool { return !scope.outputs.Match(name) || one.isFolder() })
	return found, err
}

func sortedOutputs(found map[string]present) []Output {
	outputs := make([]Output, 0, len(found))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		outputs = append(outputs, found[name].Output)
	}
	return outputs
}

// tool is one that runs on this platform, with its part of a key.
type tool struct {
	part    string
	command policy.Command
}

func (l *lookup) tools() (tools []tool) {
	for i, command := range l.job.Gate.Tools {
		if policy.RunsOn(command.Platforms, runtime.GOOS) {
			tools = append(tools, tool{fmt.Sprintf("the output of tools[%d]", i), command})
		}
	}
	for _, job := range l.called {
		for _, one := range (&lookup{job: job}).tools() {
			one.part, one.command.Env = one.part+" of "+job.Gate.Name, policy.Layered(job.Gate.Env, one.command.Env)
			tools = append(tools, one)
		}
	}
	return tools
}

func (l *lookup) show(t tool) string {
	return text.Shorten(l.job.Shared.Secrets.Text(cmp.Or(strings.TrimSpace(t.command.Script), text.CommandLine(t.command.Argv...))), 80)
}

// changesSince is KeyInputs.Since, with each tool's command in place of its number.
func (l *lookup) changesSince(last *KeyInputs) []string {
	changes := l.inputs.Since(last)
	for _, t := range l.tools() {
		if at := slices.Index(changes, t.part+" changed"); at >= 0 {
			changes[at] = fmt.Sprintf("the output of `%s` changed", l.show(t))
		}
	}
	return changes
}

// unmatched returns the patterns, as written, that match none of the names.
func (l *lookup) unmatched(patterns []string, names iter.Seq[string]) (idle []string) {
next:
	for _, written := range patterns {
		one := l.job.Paths.Patterns([]string{written})
		for name := range names {
			if one.Match(name) {
				continue next
			}
		}
		if !strings.HasPrefix(written, "!") {
			idle = append(idle, written)
		}
	}
	return idle
}

const namesShown = 3
