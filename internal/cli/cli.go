// Package cli is the command line. Each file adds a family of commands; none decides a verdict.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"gatestar/internal/base/text"
	"gatestar/internal/engine"
	"gatestar/internal/evidence"
	"gatestar/internal/proc"
	"gatestar/internal/view/ci"
	"gatestar/internal/view/render"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr *os.File
	env            []string
	// ctx never ends: outside a run, a signal simply ends the process.
	ctx    context.Context
	engine *engine.Engine
	// dir is the value of -C.
	dir string
	// collectAsUsual is called before a command runs, which may be for hours.
	collectAsUsual func()
	// live is the display of a run on a terminal, or nil.
	live atomic.Pointer[render.Live]
}

// exitCode is the error of a command that has already said why it failed. Any other error is
// printed, and exits 125.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// exitWith returns nil for 0.
func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

// Main runs the command line and returns the exit code.
func Main(args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, env: os.Environ(), ctx: context.Background(), collectAsUsual: collectLessWhileSmall()}
	a.engine = &engine.Engine{Env: a.env, Print: a.printFromPolicy, Note: func(note string) { a.warn("%s", note) }}
	a.engine.Version = versionNumber()
	adoptRelease()
	proc.TieDescendants()
	root := a.rootCommand(args...)
	root.SetArgs(args)
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	a.warn("%v", err)
	return evidence.ExitError
}

// warn writes to standard error.
func (a *app) warn(format string, details ...any) {
	a.live.Load().Aside(func() {
		fmt.Fprintf(a.stderr, "gates: %s\n", ci.Detect(a.env).Defuse(text.Printable(fmt.Sprintf(format, details...))))
	})
}

// Groups of commands in the help.
const (
	groupRun      = "run"
	groupLook     = "look"
	groupAudit    = "audit"
	groupMaintain = "maintain"
)

// rootCommand leaves out the other commands if args start with one that runs gates, whose start is paid on every commit.
func (a *app) rootCommand(args ...string) *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:   "gates",
		Short: "Run the checks that a project declares in GATES.star",
		Long: "gates runs the checks that a project declares in GATES.star.\n" +
			"Green means that the checks ran, on this code, and passed.",
		Example: `  gates list                   see what there is
  gates preflight              run the target named preflight
  gates change-cycle           run the gates that the changed paths call for
  gates run test -- -run TestX pass words to one gate`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, words []string) error {
			if showVersion && len(words) == 0 {
				return a.printVersion(cmd, words)
			}
			if len(args) > 0 && isUnknownFlag(cmd, args[0]) {
				return fmt.Errorf("unknown flag %s; a command's flags go after its name. See `gates --help`", args[0])
			}
			return a.unknownCommand(cmd, words)
		},
		// The word that is no command may be followed by flags of run.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	// Not cobra's own flag: with its -v, "gates -v test" would print the version and be green.
	root.Flags().BoolVar(&showVersion, "version", false, "print the version")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlag)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "start in `DIR`, not in the current folder")
	root.AddGroup(
		&cobra.Group{ID: groupRun, Title: "Run:"}, &cobra.Group{ID: groupLook, Title: "Look:"},
		&cobra.Group{ID: groupAudit, Title: "Audit:"}, &cobra.Group{ID: groupMaintain, Title: "Maintain:"},
	)
	cobra.EnableCommandSorting = false
	for _, cmd := range a.runCommands() {
		if root.AddCommand(cmd); len(args) > 0 && args[0] == cmd.Name() {
			root.CompletionOptions.DisableDefaultCmd = true
			return root
		}
	}
	root.AddCommand(a.listCommand(), a.showCommand(), a.planCommand(), a.graphCommand(), a.logsCommand(), a.reportCommand())
	root.AddCommand(a.guardCommand(), a.diffCommand(), a.historyCommand(), a.auditSelfCommand(), a.verifyCommand(), a.attestCommand())
	root.AddCommand(
		a.initCommand(),
		a.family("policy", "Format, lint, test, document or export the definition itself",
			a.policyFmtCommand(), a.policyLintCommand(), a.policyTestCommand(), a.policyDocsCommand(), a.policyExportCommand()),
		a.family("hook", "Run gates from git hooks, or as a coding agent's Stop hook",
			a.hookInstallCommand(), a.hookUninstallCommand(), a.hookRunCommand(), a.hookPrePushCommand(), a.hookStopCommand()),
		a.cleanCommand(),
		a.hygieneCommand(),
		a.versionCommand(),
	)
	a.addCompletion(root)
	return root
}

func (a *app) family(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, GroupID: groupMaintain, Args: cobra.ArbitraryArgs, RunE: a.unknownCommand}
	cmd.AddCommand(members...)
	return cmd
}

// unknownCommand is the action of a command that only holds others. Calling one bare is wrong
// usage too: "gates $TARGET" with an empty variable must not be green.
func (a *app) unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.SetOut(a.stderr)
		return errors.Join(cmd.Help(), exitCode(evidence.ExitError))
	}
	var candidates []string
	for _, sub := range cmd.Commands() {
		candidates = append(candidates, sub.Name())
	}
	if p, err := a.load(); err == nil && !cmd.HasParent() {
		if p.Policy.Lookup(args[0]) != nil {
			return fmt.Errorf("unknown command %q; did you mean `gates run %s`?", args[0], args[0])
		}
		if nearest := text.Nearest(args[0], p.Policy.Names()); nearest != "" && text.Nearest(args[0], slices.Values(candidates)) == "" {
			return fmt.Errorf("unknown command %q; did you mean `gates run %s`?", args[0], nearest)
		}
	}
	return fmt.Errorf("unknown command %q%s; see `%s --help`", args[0], text.DidYouMean(args[0], slices.Values(candidates)), cmd.CommandPath())
}

// find returns the project, not yet loaded.
func (a *app) find() (*engine.Project, error) { return a.engine.Find(a.dir) }

// load returns the project with the work tree's policy.
func (a *app) load() (*engine.Project, error) {
	p, err := a.find()
	if err != nil {
		return nil, err
	}
	return p, p.Load(a.ctx, a.printFromPolicy)
}

// printFromPolicy shows print() from loading, behind a margin so that it cannot pass for our own output.
func (a *app) printFromPolicy(message string) {
	fmt.Fprintf(a.stderr, "print: %s\n", strings.ReplaceAll(ci.Detect(a.env).Defuse(text.Printable(message)), "\n", "\nprint: "))
}

func (a *app) style(out *os.File) render.Style {
	return render.Style{Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(out.Fd()))}
}

func (a *app) paths(p *engine.Project) render.Paths {
	paths := a.pathsFrom(p.State.Root)
	paths.UsersPaths = p.UsersPaths()
	return paths
}

func (a *app) pathsFrom(root string) render.Paths {
	current, err := os.Getwd()
	if err == nil {
		current, _ = filepath.EvalSymlinks(current) // without it, paths are shown absolute
	}
	return render.Paths{Root: root, Current: current}
}

func (a *app) print(words string) error {
	_, err := io.WriteString(a.stdout, ci.Detect(a.env).Defuse(words))
	return err
}

func printJSON[T any](out io.Writer, value T) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := out.Write(ci.Detect(os.Environ()).DefuseJSON(encoded.Bytes()))
	return err
}
