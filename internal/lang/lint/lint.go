// Package lint finds likely mistakes in a policy that loads: in its code, and in what it declares.
// A check that cannot tell stays silent.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"gatestar/internal/lang/format"
	"gatestar/internal/policy"
)

// The checks on declarations and comments. Users write these names in comments.
const (
	unmatchedPattern   = "unmatched-pattern"
	unreachedGate      = "unreached-gate"
	unreachableTimeout = "unreachable-timeout"
	swallowedExitCode  = "swallowed-exit-code"
	unusedFiles        = "unused-files"
	unknownCheck       = "unknown-check"
)

// Checks returns the name of every check.
func Checks() []string {
	return append([]string{unmatchedPattern, unreachedGate, unreachableTimeout, swallowedExitCode, unusedFiles, unknownCheck}, codeChecks...)
}

// Report is what "gates policy lint --json" prints. Its fields are released.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Finding is one likely mistake. File is from the root.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Check   string `json:"check"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d:%d: %s [%s]", f.File, f.Line, f.Column, f.Message, f.Check)
}

// Tree is what patterns are matched against.
type Tree struct {
	Root string
	// Files are those that git does not ignore, sorted.
	Files []string
}

type linter struct {
	policy   *policy.Policy
	tree     Tree
	places   *places
	silenced map[silence]bool
	findings []Finding
}

// Check returns the findings in order of place, and never nil. Files must include all that the policy loaded.
func Check(p *policy.Policy, files []*format.File, tree Tree) ([]Finding, error) {
	l := &linter{policy: p, tree: tree, places: newPlaces(files, p.Sources), silenced: map[silence]bool{}, findings: []Finding{}}
	for _, file := range files {
		l.readSilences(file)
		l.checkCode(file)
	}
	l.checkReach()
	l.checkTimeouts()
	l.checkScripts()
	err := l.checkPatterns()
	slices.SortFunc(l.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(l.findings), err
}

// report records a finding, unless a comment silences it there or at one of the calls that declared it.
func (l *linter) report(check string, at policy.Position, origin policy.Origin, format string, details ...any) {
	for _, place := range append(policy.Origin{at}, origin...) {
		if l.silenced[silence{place.File, place.Line, check}] {
			return
		}
	}
	l.findings = append(l.findings, Finding{at.File, at.Line, at.Col, check, fmt.Sprintf(format, details...)})
}
