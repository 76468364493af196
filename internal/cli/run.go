package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"gatestar/internal/engine"
	"gatestar/internal/engine/event"
	"gatestar/internal/engine/run"
	"gatestar/internal/evidence"
	"gatestar/internal/proc"
	"gatestar/internal/setup/githook"
)

// runFlags belong to every command that runs gates.
type runFlags struct {
	selectionFlags
	narrow        narrowFlags
	cache         cacheFlags
	ci            ciFlags
	options       run.Options
	jobs          int
	json, verbose bool
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.json, "json", false, "print the summary, alone, on stdout")
	f.registerPace(cmd)
	flags.BoolVarP(&f.options.KeepGoing, "keep-going", "k", false, "after a failure, run every gate that does not depend on it")
	flags.Var(nonEmpty{&f.options.Label}, "label", "record `LABEL` in the summary, such as a leg of a CI matrix")
	f.selectionFlags.register(cmd)
	f.narrow.register(cmd)
	f.cache.register(cmd)
	f.ci.register(cmd)
}

// registerPace adds the flags that change neither the plan nor the summary's meaning.
func (f *runFlags) registerPace(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "run `N` gates at a time; 0 is one per CPU (default: the target's jobs)")
	flags.Var(duration{&f.options.Deadline}, "deadline", "end the run after `DURATION`, if that is sooner than its own deadline")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "stream the commands' output")
}

// runRequest is one call of run, or of a command that stands for it.
type runRequest struct {
	flags     *runFlags
	selection engine.Selection
	// kind, if not empty, is what the target must be.
	kind string
	// console gets the lines for people.
	console *os.File
}

func (a *app) runCommands() []*cobra.Command {
	anyTargets := a.runCommand(&cobra.Command{
		Use:   "run TARGET... [-- WORD...]",
		Short: "Run gates, tiers, sequences or change cycles",
		Example: `  gates run lint test
  gates run test -- -run TestLogin
  gates run 'web-*' --affected --base origin/main
  gates run --failed
  gates run ci --keep-going --jobs 4 --json`,
	}, "", "")
	return []*cobra.Command{
		anyTargets,
		a.runCommand(&cobra.Command{
			Use: "fix [TARGET...]", Short: "Run the fixers, then the checks; by default of change-cycle", Example: "  gates fix\n  gates fix --staged\n  gates fix preflight",
		}, "", ""),
		a.watchCommand(),
		a.baselineCommand(),
		a.runCommand(&cobra.Command{Use: "gate NAME [-- WORD...]", Short: "Run one gate, after its deps", Example: "  gates gate backend"}, "gate", ""),
		a.runCommand(&cobra.Command{Use: "tier NAME", Short: "Run the gates of one tier", Example: "  gates tier fast"}, "tier", ""),
		a.runCommand(&cobra.Command{Use: "preflight", Short: "Run the target named preflight", Example: "  gates preflight"}, "", "preflight"),
		a.runCommand(&cobra.Command{
			Use: "change-cycle", Short: "Run the gates that the changed paths call for",
			Example: "  gates change-cycle\n  gates change-cycle --base origin/main\n  gates change-cycle --staged",
		}, "", "change-cycle"),
		a.runCommand(&cobra.Command{Use: "quality-cycle", Short: "Run the target named quality-cycle", Example: "  gates quality-cycle --json"}, "", "quality-cycle"),
	}
}

// runCommand completes a command that runs one target of a kind, a fixed target, or with neither any targets.
func (a *app) runCommand(cmd *cobra.Command, kind, fixed string) *cobra.Command {
	flags := &runFlags{}
	flags.register(cmd)
	cmd.GroupID = groupRun
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		selection, err := flags.selection(a, cmd, words)
		if err != nil {
			return err
		}
		least, most := flags.narrow.leastTargets(), -1
		if cmd.Name() == "fix" {
			least, selection.Fix = 0, true
			if len(selection.Targets) == 0 && !selection.Failed {
				selection.Targets = []string{"change-cycle"}
			}
		}
		if kind != "" {
			least, most = 1, 1
		} else if fixed != "" {
			least, most = 0, 0
		}
		if err := wordCount(least, most)(cmd, selection.Targets); err != nil {
			return err
		}
		if fixed != "" {
			selection.Targets = []string{fixed}
		}
		if err := flags.check(cmd); err != nil {
			return err
		}
		return a.runAndReport(runRequest{flags: flags, selection: selection, kind: kind, console: a.stdout})
	}
	return cmd
}

// check completes the options from the flags.
func (f *runFlags) check(cmd *cobra.Command) error {
	if f.jobs < 0 {
		return fmt.Errorf("--jobs must be 0 or more, not %d", f.jobs)
	}
	if cmd.Flags().Changed("jobs") {
		f.options.Jobs = &f.jobs
	}
	return nil
}

func (a *app) runAndReport(request runRequest) error {
	if request.flags.json {
		request.console = a.stderr
	}
	summary, err := a.execute(request)
	if err != nil {
		return err
	}
	if request.flags.json {
		if err := printJSON(a.stdout, summary); err != nil {
			return err
		}
	}
	return exitWith(*summary.ExitCode)
}

// execute has the engine run a request under this process's signals, and shows it. Without a summary, no gate ran.
func (a *app) execute(request runRequest) (*evidence.Summary, error) {
	signals := newSignals()
	defer signals.close()
	system := proc.NewSystem(signals.forced)
	defer system.Close()
	system.Warm()     // the supervisor takes longer to start than all else before the first command
	signals.listen(a) // already: there is git to end, and a green summary to withdraw
	result, err := a.engine.Run(signals.interrupted, engine.Request{
		Dir: a.dir, Selection: request.selection, Kind: request.kind,
		Options: request.flags.options, Cache: request.flags.cache.CacheOptions, Forced: signals.forced, System: system,
	}, a.views(request))
	if err = signals.exitCodeFor(err); declaresNothing(request.selection, err) {
		return nil, err
	}
	if result.Summary != nil {
		for _, trouble := range githook.Trouble(a.ctx, result.Project.User().Tree) {
			a.warn("warning: %s", trouble)
		}
	}
	return result.Summary, errors.Join(err, request.flags.ci.write(a, result.Project, request, result.Summary, err))
}

// views shows a run's events. They are set up by the first, which has the policy.
func (a *app) views(request runRequest) event.Sink {
	var show event.Sink
	return func(e event.Event) {
		if started, ok := e.(event.Started); ok {
			show = request.flags.ci.observer(a, started, request, a.console(started, request))
		} else if _, ok := e.(event.CommandStarted); ok {
			a.collectAsUsual()
		}
		show(e)
	}
}
