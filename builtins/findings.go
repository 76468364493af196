package builtins

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"gatestar/internal/base/text"
	"gatestar/internal/contract/baseline"
	"gatestar/internal/contract/matcher"
	"gatestar/internal/policy"
)

func sarifReport(c *call) (starlark.Value, error) {
	made := c.contract(policy.SARIFReport)
	made.Findings = &policy.FindingTerms{Level: c.str("level", policy.LevelWarning), Max: c.count("max", 0), ChangedOnly: c.flag("changed_only", false), Fatal: c.set("fatal")}
	if level := made.Findings.Level; !slices.Contains(policy.FindingLevels(), level) {
		c.reject("level", `must be "error", "warning" or "note", not %q`, level)
	}
	if name := c.path("baseline", ""); name != "" && !c.loading() {
		c.reject("baseline", "is part of the policy, so call sarif_report while loading, and let the function use its result")
	} else if name != "" && c.err == nil {
		made.Findings.Baseline = c.baseline(name)
	}
	return wrap("contract", made, []policy.Contract{made}), nil
}

// baseline takes a file that is not there yet for an empty one, which excuses nothing.
func (c *call) baseline(name string) *policy.Baseline {
	content, _, err := c.readText(name, true)
	if offset := text.FirstInvalid(content); err == nil && offset >= 0 {
		line, _ := text.LineAndColumn(content, offset)
		c.reject("baseline", "is wrong: %s:%d is not UTF-8", name, line)
	} else if err != nil {
		c.reject("baseline", "is wrong: %v", err)
	}
	return &policy.Baseline{Path: path.Clean(strings.TrimPrefix(name, policy.Root+"/")), Entries: baseline.Parse(string(content))}
}

func coverageReport(c *call) (starlark.Value, error) {
	made := c.contract(policy.CoverageReport)
	made.Coverage = &policy.CoverageTerms{AtLeast: c.percent("at_least"), ChangedAtLeast: c.percent("changed_at_least"), Paths: c.treePatterns("paths")}
	if made.Coverage.Paths != nil && len(made.Coverage.Paths) == 0 {
		c.reject("paths", "is empty, so no file would count")
	}
	return wrap("contract", made, nil), nil
}

func (c *call) percent(name string) json.Number {
	number := c.number(name)
	if value, err := number.Float64(); number != "" && (err != nil || value < 0 || value > 100) {
		c.reject(name, "must be a percentage from 0 to 100, not %s", number)
	}
	return number
}

// matcher takes "" to remove that of a rule.
func (c *call) matcher(otherwise string) string {
	written := c.str("matcher", otherwise)
	if written != otherwise && written != "" && !c.loader.matchers[written] {
		if _, err := matcher.Compile(written); err != nil {
			c.reject("matcher", "is wrong: %v", err)
		} else if c.loading() {
			c.loader.matchers[written] = true
		}
	}
	return written
}
