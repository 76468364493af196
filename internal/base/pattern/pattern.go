// Package pattern matches paths against lists of doublestar patterns, the same way everywhere.
package pattern

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const special = `*?[]{}\`

// Set is a compiled list of patterns. The zero Set matches nothing.
type Set struct {
	include, exclude []glob
}

type glob struct {
	text   string
	prefix string // what every match starts with
	needle string // what every match holds
}

// Check reports why a list of patterns is wrong, saying what to write instead.
func Check(patterns []string) error {
	includes := 0
	for _, written := range patterns {
		body, excluded := strings.CutPrefix(written, "!")
		if !excluded {
			includes++
		}
		if err := checkOne(body); err != nil {
			return fmt.Errorf("pattern %q %w", written, err)
		}
	}
	if includes == 0 && len(patterns) > 0 {
		return fmt.Errorf(`a list of only exclusions matches nothing; write ["**", %q] for everything else`, patterns[0])
	}
	return nil
}

func checkOne(body string) error {
	switch {
	case body == "":
		return errors.New("is empty")
	case !doublestar.ValidatePattern(body):
		return errors.New(`is malformed: close every [ and {, or escape it with \`)
	case path.Clean(body) == "." && !strings.HasSuffix(body, "/"):
		return errors.New(`matches no file; write "**" for every file`)
	}
	for i := 0; i < len(body); i++ {
		switch {
		case body[i] == '\\':
			if i++; !strings.ContainsRune(special+"!,", rune(body[i])) {
				return fmt.Errorf("separates folders with a backslash; write %q", strings.ReplaceAll(body, `\`, "/"))
			}
		case strings.HasPrefix(body[i:], "**"):
			before, after := body[:i], strings.TrimLeft(body[i:], "*")
			alone := (before == "" || strings.ContainsAny(before[len(before)-1:], "/{,")) && (after == "" || strings.ContainsAny(after[:1], "/},"))
			if !alone || len(before)+2+len(after) != len(body) {
				return fmt.Errorf("has a ** that is not a whole path segment, so it would miss nested files; write %q", separated(before, after))
			}
			i++
		}
	}
	return nil
}

func separated(before, after string) string {
	if before != "" && !strings.HasSuffix(before, "/") {
		before += "*/"
	}
	if after != "" && !strings.HasPrefix(after, "/") {
		after = "/*" + after
	}
	return before + "**" + after
}

// New compiles patterns that passed Check.
func New(patterns []string) Set {
	var set Set
	for _, written := range patterns {
		body, excluded := strings.CutPrefix(written, "!")
		compiled := glob{text: Normal(body)}
		compiled.prefix = compiled.text
		if first := strings.IndexAny(compiled.text, special); first >= 0 {
			// "src/**" also matches "src", so the slash is not part of the prefix.
			compiled.prefix = strings.TrimSuffix(compiled.text[:first], "/")
			compiled.needle = longestLiteral(compiled.text[first:])
		}
		if excluded {
			set.exclude = append(set.exclude, compiled)
		} else {
			set.include = append(set.include, compiled)
		}
	}
	return set
}

// longestLiteral leaves out alternatives, and looks no further than the first class or escape.
func longestLiteral(text string) (longest string) {
	if end := strings.IndexAny(text, `[\`); end >= 0 {
		text = text[:end]
	}
	start, depth := 0, 0
	for i, b := range []byte(text + "/") {
		if !strings.ContainsRune("*?/{}", rune(b)) {
			continue
		}
		if depth == 0 && i-start > len(longest) {
			longest = text[start:i]
		}
		if start = i + 1; b == '{' {
			depth++
		} else if b == '}' {
			depth--
		}
	}
	return longest
}

// Normal spells a pattern, without its "!", in the one way that matching uses: "./src/" is "src/**".
func Normal(body string) string {
	if strings.HasSuffix(body, "/") {
		body += "**"
	}
	return path.Clean(body)
}

// Escape returns the pattern that matches exactly the given path.
func Escape(literal string) string {
	var out strings.Builder
	for i := range len(literal) {
		if strings.IndexByte(special, literal[i]) >= 0 || i == 0 && literal[i] == '!' {
			out.WriteByte('\\')
		}
		out.WriteByte(literal[i])
	}
	return out.String()
}

// Match reports whether the set holds the file.
func (s Set) Match(file string) bool {
	return anyMatches(s.include, file) && !anyMatches(s.exclude, file)
}

// Filter returns the files that the set holds.
func (s Set) Filter(files []string) []string {
	var kept []string
	for _, file := range files {
		if s.Match(file) {
			kept = append(kept, file)
		}
	}
	return kept
}

// FilterSorted is Filter for sorted files. A single pattern is tried only on those that start as it does.
func (s Set) FilterSorted(files []string) []string {
	if len(s.include) == 1 {
		prefix := s.include[0].prefix
		from, _ := slices.BinarySearch(files, prefix)
		to, _ := slices.BinarySearchFunc(files[from:], prefix, func(file, prefix string) int {
			if strings.HasPrefix(file, prefix) {
				return -1
			}
			return 1
		})
		files = files[from : from+to]
	}
	return s.Filter(files)
}

// MayMatchInside reports whether some file inside the folder could be in the set.
func (s Set) MayMatchInside(folder string) bool {
	return !coverFolder(s.exclude, folder) && slices.ContainsFunc(s.include, func(g glob) bool { return g.reaches(folder) })
}

// MatchesAllInside reports whether every file inside the folder is sure to be in the set.
func (s Set) MatchesAllInside(folder string) bool {
	return coverFolder(s.include, folder) && !slices.ContainsFunc(s.exclude, func(g glob) bool { return g.reaches(folder) })
}

func anyMatches(globs []glob, file string) bool {
	for _, g := range globs {
		if g.matches(file) {
			return true
		}
	}
	return false
}

func coverFolder(globs []glob, folder string) bool {
	return slices.ContainsFunc(globs, func(g glob) bool {
		return (g.text == "**" || strings.HasSuffix(g.text, "/**")) && g.matches(folder)
	})
}

func (g glob) matches(file string) bool {
	return strings.HasPrefix(file, g.prefix) && strings.Contains(file, g.needle) && doublestar.MatchUnvalidated(g.text, file)
}

// reaches errs towards true: alternatives may span segments, so they are not looked into.
func (g glob) reaches(folder string) bool {
	if !strings.HasPrefix(folder, g.prefix) && !strings.HasPrefix(g.prefix, folder) {
		return false
	}
	rest := g.text
	for name := range strings.SplitSeq(folder, "/") {
		segment, after, more := strings.Cut(rest, "/")
		if segment == "**" || strings.Count(segment, "{") != strings.Count(segment, "}") || strings.Contains(segment, "**") {
			return true
		}
		if !more || !doublestar.MatchUnvalidated(segment, name) {
			return false
		}
		rest = after
	}
	return true
}
