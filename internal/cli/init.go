package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gatestar/internal/base/text"
	"gatestar/internal/setup/scaffold"
	"gatestar/internal/view/ci"
)

type initFlags struct {
	ci      string
	request scaffold.Request
}

func (a *app) initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use: "init", Short: "Write a first GATES.star for this project", GroupID: groupMaintain, Args: wordCount(0, 0),
		Long: "Look for Go, Python, Node.js, Cargo, CMake, Maven and Make projects and workspaces here and in the folders\n" +
			"below, and write a GATES.star that checks them. What it sees and leaves out, it names. No file is ever overwritten.",
		Example: "  gates init\n  gates init --from pre-commit\n  gates init --ci github --shards 3\n  gates init --ci gitlab --dry-run",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			f.request.Dir, f.request.Env = a.dir, a.env
			return a.initProject(f.request)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.request.From, "from", nil, "also carry over the checks of `TOOL`: pre-commit, lefthook, lint-staged or turbo; repeatable")
	flags.Var(nonEmpty{&f.ci}, "ci", "also write a workflow for `SYSTEM`: github or gitlab; or github-guard, which a pull request cannot switch off")
	flags.IntVar(&f.request.Workflow.Shards, "shards", 0, "split the workflow over `N` machines, with verify as its verdict")
	flags.Var(nonEmpty{&f.request.Workflow.Install}, "install", "the shell `COMMAND` that puts gates on PATH in CI (default: the CI variable "+scaffold.InstallVariable+")")
	flags.BoolVar(&f.request.DryRun, "dry-run", false, "print the files, and write nothing")
	completeFlag(cmd, "from", scaffold.Sources()...)
	completeFlag(cmd, "ci", "github", "gitlab", "github-guard")
	return cmd
}

func (f *initFlags) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("from") && len(f.request.From) == 0 {
		f.request.From = []string{""}
	}
	for _, tool := range f.request.From {
		if known := scaffold.Sources(); !slices.Contains(known, tool) {
			return fmt.Errorf("--from must be one of %s, not %q%s", strings.Join(known, ", "), tool, text.DidYouMean(tool, slices.Values(known)))
		}
	}
	workflow, sharded := &f.request.Workflow, cmd.Flags().Changed("shards")
	switch f.ci {
	case "":
		if sharded || workflow.Install != "" {
			return errors.New("--shards and --install shape a workflow, so they go with --ci")
		}
	case "github":
		workflow.System = ci.GitHub
	case "github-guard":
		workflow.System, workflow.GuardOnly = ci.GitHub, true
	case "gitlab":
		workflow.System = ci.GitLab
	default:
		return fmt.Errorf("--ci must be github or gitlab, or github-guard, not %q", f.ci)
	}
	switch {
	case !sharded:
		return nil
	case workflow.GuardOnly:
		return errors.New("--shards cannot go with --ci github-guard, which runs no gate")
	case workflow.Shards < 2:
		return fmt.Errorf("--shards must be 2 or more, not %d; leave it out for one machine", workflow.Shards)
	}
	return checkShards(workflow.Shards, workflow.System)
}

func (a *app) initProject(request scaffold.Request) error {
	draft, err := scaffold.New(a.ctx, request)
	if err != nil {
		return err
	}
	report := draftText(draft)
	if !request.DryRun {
		report, err = draftWritten(draft), draft.Write()
	}
	if err == nil {
		err = a.print(report)
	}
	if err != nil {
		return err
	}
	for _, note := range draft.Notes {
		a.warn("note: %s", text.OneLine(note))
	}
	return nil
}

func draftText(draft *scaffold.Draft) string {
	var parts []string
	for _, file := range draft.Files {
		if file.Append {
			file.Path = "added to " + file.Path
		}
		if len(draft.Files) > 1 {
			file.Content = "# " + file.Path + "\n" + file.Content
		}
		parts = append(parts, file.Content)
	}
	return strings.Join(parts, "\n")
}

func draftWritten(draft *scaffold.Draft) string {
	var out strings.Builder
	for i, file := range draft.Files {
		if file.Append {
			fmt.Fprintf(&out, "added %s to %s\n", strings.TrimSpace(file.Content), file.Path)
		} else {
			fmt.Fprintf(&out, "wrote %s\n", file.Path)
		}
		if i == 0 && draft.Found != nil {
			fmt.Fprintf(&out, "    %s\n", strings.Join(draft.Found, "\n    "))
		}
	}
	if draft.Found != nil {
		fmt.Fprintf(&out, "next: gates %s\n", scaffold.Target)
	}
	return out.String()
}
