package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gatestar/internal/base/secret"
	"gatestar/internal/base/text"
	"gatestar/internal/policy"
)

// addCompletion adds "gates completion SHELL", and teaches every command to complete the words
// that its usage line names.
func (a *app) addCompletion(root *cobra.Command) {
	root.SetCompletionCommandGroupID(groupMaintain)
	root.InitDefaultCompletionCmd()
	_ = root.MarkPersistentFlagDirname("directory") // it fails only for a flag that does not exist
	var teach func(cmd *cobra.Command)
	teach = func(cmd *cobra.Command) {
		if cmd.Name() == "completion" {
			cmd.Short, cmd.Args, cmd.RunE = "Print the completion script for bash, zsh, fish or powershell", cobra.ArbitraryArgs, a.unknownCommand
			cmd.Example = "  source <(gates completion bash)"
		}
		if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
			cmd.ValidArgsFunction = a.complete
		}
		if cmd.Flags().Lookup("skip") != nil {
			_ = cmd.RegisterFlagCompletionFunc("skip", a.completeGate) // the flag exists
		}
		for _, sub := range cmd.Commands() {
			teach(sub)
		}
	}
	teach(root)
}

func (a *app) complete(cmd *cobra.Command, before []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	// Cobra also parses the words with a "--" of its own at the end, so only the line itself can tell.
	if slices.Contains(os.Args[:len(os.Args)-1], "--") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var offers []cobra.Completion
	switch placeholderAt(cmd.Use, len(before)) {
	case "":
	case "TARGET":
		offers = a.targetOffers("", before)
	case "GATE":
		offers = a.targetOffers("gate", before)
	case "NAME": // of "gate NAME" and "tier NAME"
		offers = a.targetOffers(cmd.Name(), before)
	case "HOOK":
		offers = []cobra.Completion{
			policy.PreCommit + "\tjudge what is staged", policy.PreMergeCommit + "\tjudge a merge without conflicts",
			policy.CommitMsg + "\tjudge the message", policy.PrePush + "\tjudge the commits being pushed",
		}
	default:
		return nil, cobra.ShellCompDirectiveDefault
	}
	return startingWith(typed, offers)
}

func (a *app) completeGate(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return startingWith(typed, a.targetOffers("gate", nil))
}

func startingWith(typed string, offers []cobra.Completion) ([]cobra.Completion, cobra.ShellCompDirective) {
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, typed) }), cobra.ShellCompDirectiveNoFileComp
}

// completeFlag offers some words as the values of a flag.
func completeFlag(cmd *cobra.Command, name string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// placeholderAt returns what a usage line calls the word at an index, or "" past the last.
func placeholderAt(usage string, index int) string {
	usage, _, _ = strings.Cut(usage, " [-")
	for i, word := range strings.Fields(usage)[1:] {
		if i == index || strings.Contains(word, "...") {
			return strings.Trim(word, "[].…")
		}
	}
	return ""
}

// targetOffers lists the targets of a kind, or of any. It says nothing about a policy that does
// not load: the shell would print it in the middle of the user's line.
func (a *app) targetOffers(kind string, taken []string) []cobra.Completion {
	p, err := a.find()
	if err != nil || p.Load(a.ctx, func(string) {}) != nil {
		return nil
	}
	const longest = 100
	secrets := secret.Of(p.Policy, a.env)
	var offers []cobra.Completion
	for target := range p.Policy.Targets() {
		declared := target.Declared()
		actual := p.Policy.Resolve(declared.Name)
		if kind != "" && actual.Kind() != kind || slices.Contains(taken, declared.Name) {
			continue
		}
		about := cmp.Or(declared.Description, actual.Declared().Description, strings.ReplaceAll(target.Kind(), "_", " "))
		about, _, _ = strings.Cut(strings.TrimSpace(secrets.Text(about)), "\n")
		offers = append(offers, cobra.CompletionWithDesc(declared.Name, text.Shorten(text.OneLine(about), longest)))
	}
	return offers
}
