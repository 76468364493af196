package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gatestar/internal/base/text"
	"gatestar/internal/policy"
)

func explainFlag(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && errors.Is(err, strconv.ErrSyntax) && invalid.GetFlag().Value.Type() == "int" {
		err = fmt.Errorf("--%s must be a whole number, not %q", invalid.GetFlag().Name, invalid.GetValue())
	}
	suggestion := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		suggestion = text.DidYouMean("--"+unknown.GetSpecifiedName(), slices.Values(names))
	}
	return fmt.Errorf("%w%s; see `%s --help`", err, suggestion, cmd.CommandPath())
}

func isUnknownFlag(cmd *cobra.Command, word string) bool {
	if name, long := strings.CutPrefix(word, "--"); long {
		name, _, _ = strings.Cut(name, "=")
		return name != "" && cmd.Flags().Lookup(name) == nil
	}
	return len(word) > 1 && word[0] == '-' && cmd.Flags().ShorthandLookup(word[1:2]) == nil
}

// wordCount checks the number of words before "--". Most is -1 for any number.
func wordCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// nonEmpty is a string flag that refuses "", which is what an unset variable in CI becomes.
type nonEmpty struct{ value *string }

func (n nonEmpty) String() string { return *n.value }
func (n nonEmpty) Type() string   { return "string" }

func (n nonEmpty) Set(value string) error {
	if *n.value = value; value == "" {
		return errors.New("it is empty; is a variable unset?")
	}
	return nil
}

// duration is a flag that takes what a duration in GATES.star does.
type duration struct{ value *policy.Duration }

func (d duration) Type() string { return "duration" }

func (d duration) String() string {
	if *d.value == 0 {
		return ""
	}
	return text.Duration(d.value.Std())
}

func (d duration) Set(value string) (err error) {
	*d.value, err = policy.ParseDuration(value)
	return err
}
