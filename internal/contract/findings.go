package contract

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"gatestar/internal/base/lines"
	"gatestar/internal/base/pattern"
	"gatestar/internal/base/text"
	"gatestar/internal/contract/locate"
	"gatestar/internal/contract/sarif"
	"gatestar/internal/evidence"
	"gatestar/internal/policy"
)

// MostFindings is how many findings of one contract or command are recorded. All of them count.
const MostFindings = 5000

// result is a SARIF result, kept small: a report may have a million.
type result struct {
	in                    *resultFile
	rule, message         string
	line, column, endLine int32
	// grade is the index of its level among policy.FindingLevels.
	grade   int8
	excused bool
}

// resultFile is a path in one report. Its name is "" for the results that have none.
type resultFile struct {
	name, report string
	// ours means that name is that of an existing file, from the root.
	ours bool
	// lineless means that the lines of its results are not those of the file.
	lineless bool
}

// resultRun gathers the results of all the reports of one contract.
type resultRun struct {
	*Checker
	terms   *policy.FindingTerms
	results []result
	// incomplete means that a report could not be used, so a count would only mislead.
	incomplete bool
}

func grade(level string) int8 { return int8(slices.Index(policy.FindingLevels(), level)) }

func (r *resultRun) add(file *artifact, content []byte) {
	var results []result
	var err error
	files, rules := map[string]*resultFile{}, map[string]string{}
	least := min(grade(r.terms.Level), grade(policy.LevelWarning)) // a warning that does not count is still shown
	lineless := pattern.New(r.Languages().Lineless)
	take := func(found sarif.Result) {
		if files[found.Path] == nil {
			files[found.Path] = &resultFile{name: found.Path, report: file.Path, lineless: lineless.Match(found.Path)}
		}
		if rules[found.Rule] == "" {
			rules[found.Rule] = found.Rule
		}
		if files[found.Path].lineless {
			found.Line, found.EndLine = 0, 0
		}
		if grade(found.Level) >= least || slices.Contains(r.terms.Fatal, found.Rule) {
			results = append(results, result{
				in: files[found.Path], rule: rules[found.Rule], message: found.Message, grade: grade(found.Level),
				line: int32(found.Line), column: int32(min(found.Column, lines.Max)), endLine: int32(found.EndLine),
			})
		}
	}
	if !r.inTime("it read "+file.Path, func() { err = sarif.Read(content, take) }) {
		r.incomplete = true
		return
	}
	if failed, ok := errors.AsType[*sarif.FailedError](err); ok {
		file.violate("%s", text.Shorten(file.secrets.Text(failed.Error()), longestMessage))
	} else if err != nil {
		file.violate("unreadable: not SARIF 2.1.0: %v", err)
	} else {
		r.resolve(file, files)
	}
	if r.incomplete = r.incomplete || len(file.Violations) > 0; r.results == nil {
		r.results = results
	} else {
		r.results = append(r.results, results...)
	}
}

func (r *resultRun) resolve(report *artifact, files map[string]*resultFile) {
	delete(files, "")
	written := slices.Sorted(maps.Keys(files))
	finder := r.finder(report)
	if finder == nil || len(written) == 0 {
		return
	}
	start, anyOurs := finder.Start(r.startsFor(report), written), false
	for _, one := range written {
		name := finder.From(start, one)
		// A Java tool starts from a source folder.
		if name == "" && !locate.IsAbs(one) {
			if names := finder.ByEnd(one, locate.Near(append(r.Folders, report.Path)...)); len(names) == 1 {
				name = names[0]
			}
		}
		if name != "" {
			files[one].name, files[one].ours, anyOurs = name, true, true
		}
	}
	if !anyOurs {
		report.violate("it is about other files: the project has none of %s", text.List(written, pathsShown))
	}
}

const pathsShown = 3

func (r *resultRun) finish(whole *artifact) {
	if r.incomplete {
		return
	}
	isOrdinary := func(one result) bool { return !slices.Contains(r.terms.Fatal, one.rule) }
	if slices.ContainsFunc(r.results, func(one result) bool { return !isOrdinary(one) }) {
		r.results = slices.DeleteFunc(r.results, isOrdinary)
		whole.violate("the tool could not read all the code (%s), so it may have missed findings", r.results[0].rule)
		r.record(true)
		return
	}
	if err := cmp.Or(r.excuseByBaseline(), r.excuseUnchanged()); err != nil {
		whole.violate("cannot be judged: %v", err)
		return
	}
	counts := &evidence.ResultCounts{}
	for _, one := range r.results {
		if r.isGrave(one) && one.excused {
			counts.Excused++
		} else if r.isGrave(one) {
			counts.Results++
		}
	}
	whole.ResultCounts = counts
	total := counts.Results
	if r.Counted != nil {
		r.Counted[r.terms] += counts.Results
		total = r.Counted[r.terms]
	}
	broken := total > r.terms.Max && counts.Results > 0
	if broken {
		whole.violate("expected at most %s%s, got %d", text.Count(r.terms.Max, "finding"), r.scope(), total)
	}
	r.record(broken)
}

func (r *resultRun) isGrave(one result) bool {
	return one.grade >= grade(r.terms.Level) || slices.Contains(r.terms.Fatal, one.rule)
}

func (r *resultRun) scope() (words string) {
	if r.terms.ChangedOnly {
		words = " on changed lines"
	}
	if r.terms.Baseline != nil {
		words += " outside " + r.terms.Baseline.Path
	}
	return words
}

// excuseUnchanged leaves a result that it cannot place in the project: that one may be new.
func (r *resultRun) excuseUnchanged() error {
	if !r.terms.ChangedOnly {
		return nil
	}
	names := map[string]bool{}
	for _, one := range r.results {
		if one.in.ours && !one.excused {
			names[one.in.name] = true
		}
	}
	changed, err := r.Code.ChangedLines(slices.Sorted(maps.Keys(names)), nil)
	for i := range r.results {
		if one := &r.results[i]; one.in.ours && !one.excused {
			added, isChanged := changed[one.in.name]
			if one.line == 0 {
				one.excused = !isChanged && r.found.Has(one.in.name) // a folder has no lines
			} else {
				one.excused = !added.Touches(int(one.line), int(one.endLine))
			}
		}
	}
	return err
}

// record gives out the results that count first, and as errors if they broke the contract.
func (r *resultRun) record(broken bool) {
	left := MostFindings
	for _, grave := range []bool{true, false} {
		for _, one := range r.results {
			if one.excused || r.isGrave(one) != grave || left == 0 {
				continue
			}
			left--
			finding := evidence.Finding{Level: evidence.LevelWarning, Message: r.portable(one.message), Rule: one.rule, From: one.in.report}
			if broken && grave {
				finding.Level = evidence.LevelError
			}
			if one.in.name != "" {
				finding.File = &one.in.name
			}
			if one.line > 0 {
				finding.Line, finding.Column = new(int(one.line)), int(one.column)
			}
			if one.endLine > one.line && one.line > 0 {
				finding.EndLine = int(one.endLine)
			}
			r.report(finding)
		}
	}
}
