package contract

import (
	"maps"
	"slices"
	"strings"

	"gatestar/internal/contract/baseline"
	"gatestar/internal/policy"
)

// Sighting is what one check found of the things that a baseline is for, as entries.
type Sighting struct {
	Terms *policy.FindingTerms
	// Excused are spelt as they should be now, and New are those that the baseline lacks.
	Excused, New []string
	// Renamed has the name that the baseline knows a file by, where that is another.
	Renamed map[string]string
}

// excuseByBaseline lets each entry excuse one result.
func (r *resultRun) excuseByBaseline() error {
	if r.terms.Baseline == nil {
		return nil
	}
	left := make(map[string]int, len(r.terms.Baseline.Entries))
	for _, entry := range r.terms.Baseline.Entries {
		left[entry]++
	}
	seen := Sighting{Terms: r.terms}
	pending := map[*result]string{}
	for _, one := range r.oldestFirst(left) {
		if one.excused = left[one.entry] > 0; one.excused {
			left[one.entry]--
			seen.Excused = append(seen.Excused, one.entry)
		} else {
			pending[one.result] = one.entry
		}
	}
	var err error
	if seen.Renamed, err = r.renamedSince(left, pending); err != nil {
		return err
	}
	for i := range r.results {
		one := &r.results[i]
		entry, isPending := pending[one]
		if old := seen.Renamed[one.in.name]; isPending && old != "" && left[r.entryOf(one, old)] > 0 {
			left[r.entryOf(one, old)]--
			one.excused, seen.Excused = true, append(seen.Excused, entry)
		} else if isPending {
			seen.New = append(seen.New, entry)
		}
	}
	if r.Sighted != nil {
		r.Sighted(seen)
	}
	return nil
}

func (r *resultRun) entryOf(one *result, file string) string {
	return baseline.Entry(r.Secrets.Text(file), r.Secrets.Text(one.rule), r.portable(one.message))
}

// speltResult is a result with the entry that would excuse it.
type speltResult struct {
	*result
	entry string
}

// oldestFirst returns the results that count. Where a file has more of one kind than the baseline excuses,
// those on uncommitted or otherwise changed lines come last, so that they are the ones to be shown.
func (r *resultRun) oldestFirst(allowed map[string]int) (ordered []speltResult) {
	used, crowded := map[string]int{}, map[string]bool{}
	for i := range r.results {
		if one := &r.results[i]; r.isGrave(*one) {
			entry := r.entryOf(one, one.in.name)
			ordered = append(ordered, speltResult{one, entry})
			if allowed[entry] > 0 {
				if used[entry]++; used[entry] > allowed[entry] && one.in.ours {
					crowded[one.in.name] = true
				}
			}
		}
	}
	if len(crowded) == 0 {
		return ordered
	}
	changed := r.Code.LatestLines(slices.Sorted(maps.Keys(crowded)))
	var newer []speltResult
	ordered = slices.DeleteFunc(ordered, func(one speltResult) bool {
		isNewer := changed[one.in.name].Touches(int(one.line), int(one.endLine))
		if isNewer {
			newer = append(newer, one)
		}
		return isNewer
	})
	return append(ordered, newer...)
}

// renamedSince asks git only if a result is left over, and an entry for a file that is gone.
func (r *resultRun) renamedSince(left map[string]int, pending map[*result]string) (map[string]string, error) {
	gone, present := map[string]bool{}, map[string]bool{}
	for one := range pending {
		if one.in.ours {
			present[one.in.name] = true
		}
	}
	if len(present) == 0 {
		return nil, nil
	}
	for entry, count := range left {
		if name, _, _ := strings.Cut(entry, ": "); count > 0 && isInside(name) && !r.found.Exists(name) {
			gone[name] = true
		}
	}
	if len(gone) == 0 {
		return nil, nil
	}
	return r.Code.Renamed(slices.Sorted(maps.Keys(gone)), slices.Sorted(maps.Keys(present)))
}
