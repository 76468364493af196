package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gatestar/internal/audit/diff"
	"gatestar/internal/base/text"
	"gatestar/internal/engine"
	"gatestar/internal/evidence"
	"gatestar/internal/view/render"
)

func (a *app) diffCommand() *cobra.Command {
	var base, failOn string
	format := "text"
	cmd := &cobra.Command{
		Use: "diff [OLD [NEW]]", Short: "Show what got weaker or stronger between two policies", GroupID: groupAudit, Args: wordCount(0, 2),
		Long: "Compare two evaluated policies, not their text. OLD and NEW are revisions or folders, by default HEAD\n" +
			"and the work tree. It checks nothing out and runs no gate.",
		Example: "  gates diff\n  gates diff v1.0 v2.0\n  gates diff --base origin/main --format markdown --fail-on review",
		RunE: func(_ *cobra.Command, words []string) error {
			if slices.Contains(words, "") {
				return errors.New("a side to compare is empty; is a variable unset?")
			}
			if base != "" {
				if words = slices.Insert(words, 0, ""); len(words) > 2 {
					return errors.New("--base takes the place of OLD, so name at most NEW")
				}
			}
			words = append(words, "", "")
			report, err := a.engine.Compare(a.ctx, a.dir, engine.Comparison{Old: words[0], New: words[1], Base: base})
			if err != nil {
				return err
			}
			switch format {
			case "json":
				err = printJSON(a.stdout, report)
			case "markdown":
				err = a.print(render.DiffMarkdown(report))
			default:
				err = a.print(render.Diff(report, a.style(a.stdout)))
			}
			if err == nil && slices.ContainsFunc(report.Changes, func(change diff.Change) bool { return meets(failOn, change.Effect) }) {
				return exitWith(evidence.ExitFailed)
			}
			return err
		},
	}
	cmd.Flags().Var(nonEmpty{&base}, "base", "take the merge base with `REF` as OLD")
	addChoice(cmd, &format, "format", "write `FORMAT`", "text", "markdown", "json")
	addChoice(cmd, &failOn, "fail-on", "exit 1 on a change of `EFFECT` or graver", "weakened", "review", "any")
	return cmd
}

func meets(failOn string, effect diff.Effect) bool {
	return failOn == "any" || failOn != "" && effect == diff.Weakened || failOn == "review" && effect == diff.Review
}

// choice is a flag that takes one of a few words.
type choice struct {
	nonEmpty
	words []string
}

func addChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{nonEmpty{value}, words}, name, usage+": "+strings.Join(words, ", "))
	completeFlag(cmd, name, words...)
}

func (c choice) Set(value string) error {
	if !slices.Contains(c.words, value) {
		return fmt.Errorf("it takes %s%s", strings.Join(c.words, ", "), text.DidYouMean(value, slices.Values(c.words)))
	}
	return c.nonEmpty.Set(value)
}
