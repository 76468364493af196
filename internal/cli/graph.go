package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"gatestar/internal/base/secret"
	"gatestar/internal/plan"
	"gatestar/internal/view/render"
)

func (a *app) graphCommand() *cobra.Command {
	format := "mermaid"
	cmd := &cobra.Command{
		Use: "graph [TARGET]", Short: "Draw what runs what, in Mermaid or DOT", GroupID: groupLook, Args: wordCount(0, 1),
		Example: "  gates graph preflight\n  gates graph --format dot | dot -Tsvg -o gates.svg",
		RunE: func(_ *cobra.Command, words []string) error {
			if format != "mermaid" && format != "dot" {
				return fmt.Errorf("--format must be mermaid or dot, not %q", format)
			}
			p, err := a.load()
			if err != nil {
				return err
			}
			if len(words) > 0 {
				if _, err := plan.Find(p.Policy, words[0]); err != nil {
					return err
				}
			}
			graph := render.NewGraph(p.Policy, plan.Name(words), secret.Of(p.Policy, a.env))
			if format == "dot" {
				return a.print(graph.DOT())
			}
			return a.print(graph.Mermaid())
		},
	}
	cmd.Flags().Var(nonEmpty{&format}, "format", "write `FORMAT`: mermaid or dot")
	completeFlag(cmd, "format", "mermaid", "dot")
	return cmd
}
