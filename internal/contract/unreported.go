package contract

import (
	"bytes"
	"slices"

	"gatestar/internal/base/lines"
	"gatestar/internal/base/pattern"
	"gatestar/internal/contract/coverage"
)

// This file has the changed code that a coverage report says nothing of.

// lackedSources returns the source files under paths that no report has. A file is one if a report has
// another of its language, or if a pattern names its extension.
func (r *coverageRun) lackedSources() []string {
	if r.terms.Paths == nil {
		return nil
	}
	known := r.Languages()
	languages, unmeasured := map[string]bool{}, pattern.New(known.Unmeasured)
	includes, _ := pattern.Split(r.terms.Paths)
	for _, include := range includes {
		for _, one := range pattern.Alternatives(include) {
			languages[known.of(one)] = true
		}
	}
	delete(languages, "")
	for name := range r.files {
		languages[known.of(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(pattern.New(r.terms.Paths).FilterSorted(r.found.Files)), func(name string) bool {
		return r.files[name] != nil || !languages[known.of(name)] || unmeasured.Match(name)
	})
}

func nonBlank(source [][]byte) (set lines.Set) {
	for i, line := range source {
		if len(bytes.TrimSpace(line)) > 0 {
			set.Add(i+1, i+1)
		}
	}
	return set
}

// withStatementStarts adds the first line of each statement that did not run and has a changed line,
// since most tools report only that one. A statement goes on while the lines are indented further.
func withStatementStarts(changed lines.Set, file *coverage.File, source [][]byte) lines.Set {
	all := slices.Clone(changed)
	for _, missed := range file.Missed {
		start := int(missed.Last)
		for line := start + 1; line <= len(source) && !file.Covered.Touches(line, line) && !file.Missed.Touches(line, line); line++ {
			code := bytes.TrimSpace(source[line-1])
			if len(code) == 0 || bytes.ContainsAny(code[:1], "#/*") {
				continue
			}
			if indentOf(source[line-1]) <= indentOf(source[start-1]) {
				break
			}
			if changed.Touches(line, line) {
				all.Add(start, start)
			}
		}
	}
	all.Tidy()
	return all
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
