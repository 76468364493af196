package lint

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatestar/internal/dev/testutil"
)

func init() { testutil.SeedProperties() }

// grammar has what each capital letter can become. The first form of each ends the recursion.
// There are few names, so that they often meet. A target has none twice: buildifier would report either place.
var grammar = map[rune][]string{
	'N': {"a", "b", "c", "_p", "_q", "_", "name", "ctx", "fail"},
	'T': {"N", "N", "N", "a, _p", "_p, _q", "[b, (_, c)]", "(N)", "N[E]", "N.x", "N, N[E]"},
	'E': {
		"N", "N", "N", "1", `"s"`, `b"s"`, "[]", "[E, E]", "{N: E}", "list(E)", "str(E)", "N(E, N = E)", "N(*N)", "N.a", "N[E:]", "(E)", "(E, E)",
		"(E + E)", "(E * E)", "(E % E)", "(E or E)", "(E if E else E)", "(not E)", "[E for T in E]", "{N: E for N in E if E for N in E}",
		"(lambda N: E)", "(lambda a, b = E, *c: E)", "ctx.fail(E)",
	},
	'P': {"", "N", "ctx, a", "a, b = E", "_p, *b, **c", "name, *, c = E", "\n  a,C\n  b = E,C\n  *c C\n"},
	'C': {"", "", "", "", "  # @unused", "  # is @UNUSED", "  # other"},
	// Statements anywhere, at the top level, in a function and in a loop.
	'S': {"pass", "T = EC", "N = EC", "N = EC", "N += EC", "N += EC", "E", "N(E)", "fail(E)", "ctx.block(E)", "ctx.warn(E)", `"doc"`, "N = E; N(E)"},
	'L': {`load("m", "a")C`, `load("n", "a", _p = "b")C`, "load(\n  'm',C\n  'b',C\n  N = 'c',C\n)C"},
	'R': {"return", "return E", "return E"},
	'B': {"break", "continue"},
}

func expand(t *rapid.T, form string, depth int) string {
	var text strings.Builder
	form, comment, isComment := strings.Cut(form, "#")
	for _, letter := range form {
		if forms := grammar[letter]; forms == nil {
			text.WriteRune(letter)
		} else if letter == 'E' && depth > 3 {
			text.WriteString(expand(t, forms[0], depth))
		} else {
			text.WriteString(expand(t, pick(t, forms...), depth+1))
		}
	}
	if isComment {
		text.WriteString("#" + comment)
	}
	return text.String()
}

// pick is even, where rapid's own choices favour the first few.
func pick(t *rapid.T, forms ...string) string {
	return forms[rapid.Uint32().Draw(t, "form")*2654435761>>16%uint32(len(forms))]
}

// block draws statements of the given kinds, and compound ones.
func block(t *rapid.T, indent, kinds string) (text string) {
	for range rapid.IntRange(1, 4).Draw(t, "statements") {
		line := func(form string) string { return indent + expand(t, form, 0) + "\n" }
		inner := func(kinds string) string { return block(t, indent+"    ", strings.ReplaceAll(kinds, "L", "")) }
		text += pick(t, "", "", "", "", "", indent+"# @unused\n", "\n"+indent+"# @unused\n\n")
		choices := strings.Split(kinds, "")
		if len(indent) < 12 {
			choices = append(choices, "def", "if", "else", "for")
		}
		switch kind := pick(t, choices...); kind {
		case "def":
			text += line("def N(P):C") + inner("SSSSR")
		case "if":
			text += line("if E:C") + inner(kinds)
		case "else":
			text += line("if E:") + inner(kinds) + line("elif E:") + inner(kinds) + line("else:") + inner(kinds)
		case "for":
			text += line("for T in E:C") + inner(kinds+"B")
		default:
			text += line(kind)
		}
	}
	return text
}

// mayBeDropped recognises the kinds of finding that testdata/code.txtar marks with "#?".
func mayBeDropped(found Finding, source string) bool {
	line := strings.Split(source, "\n")[found.Line-1]
	switch found.Check {
	case redefinedVariable:
		return strings.Contains(line, " += ")
	case uninitialized:
		name := strings.Split(found.Message, `"`)[1]
		return strings.HasPrefix(line[found.Column-1:], name+" = ") || regexp.MustCompile(` def `+name+`\(`).MatchString(source)
	}
	return false
}

func TestCodeChecksAgreeWithTheReleaseOnGeneratedPrograms(t *testing.T) {
	seen := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		source := block(t, "", "SSSL") + expand(t, "def N(P):\n", 0) + block(t, "    ", "SSSSR") + block(t, "", "SSSSSSSSL")
		c, err := compare("a.star", source)
		if err != nil {
			t.Fatalf("%v in\n%s", err, source)
		}
		for _, found := range c.shared {
			seen[found.Check] = true
		}
		problems := ""
		for _, found := range c.added {
			problems += fmt.Sprintln("new:", found)
		}
		for _, found := range c.dropped {
			if !mayBeDropped(found, source) {
				problems += fmt.Sprintln("lost:", found)
			}
		}
		if problems != "" {
			t.Fatalf("%s%s", problems, source)
		}
	})
	if !t.Failed() && len(seen) != len(codeChecks) {
		t.Errorf("the programs showed only %v", seen)
	}
}
