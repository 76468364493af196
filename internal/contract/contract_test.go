package contract_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatestar/builtins"
	"gatestar/internal/base/lines"
	"gatestar/internal/base/secret"
	"gatestar/internal/contract"
	"gatestar/internal/dev/testutil"
	"gatestar/internal/evidence"
)

const head = "0123456789abcdef0123456789abcdef01234567"

// check writes the files during an attempt, and checks a contract given as Starlark.
func check(t *testing.T, source string, files map[string]string) (artifacts []evidence.Artifact, violations []string) {
	t.Helper()
	artifacts, violations, _ = checkAndFind(t, source, files)
	return artifacts, violations
}

// code has files that are all new.
type code struct{ files map[string]string }

func (c code) Files() ([]string, error)                       { return slices.Sorted(maps.Keys(c.files)), nil }
func (code) LatestLines([]string) map[string]lines.Set        { return nil }
func (code) Renamed(_, _ []string) (map[string]string, error) { return nil, nil }

func (code) ChangedLines(names, _ []string) (map[string]lines.Set, error) {
	changed := map[string]lines.Set{}
	for _, name := range names {
		changed[name] = lines.All()
	}
	return changed, nil
}

// checkAndFind is check with the findings. $ROOT in a file stands for the root.
func checkAndFind(t *testing.T, source string, files map[string]string) (artifacts []evidence.Artifact, violations []string, findings []evidence.Finding) {
	t.Helper()
	files = maps.Clone(files)
	terms := testutil.Load(t, `gate("g", [["true"]], artifacts = [`+source+`])`).Gates[0].Artifacts[0]
	root := t.TempDir()
	checker := contract.Checker{
		Root: root, GitHead: head, Baseline: contract.Mark(root, []string{terms.Path}), Secrets: &secret.Masker{}, Keep: func(*evidence.Artifact, []byte) {},
	}
	checker.Code, checker.Found = code{files: files}, func(finding evidence.Finding) { findings = append(findings, finding) }
	checker.Languages = builtins.Languages
	checker.Secrets.Add("hunter2-hunter2")
	for name, content := range files {
		files[name] = strings.ReplaceAll(content, "$ROOT", filepath.ToSlash(root))
	}
	testutil.WriteFiles(t, root, files)
	artifacts = checker.Check(terms, terms.Path)
	for _, artifact := range artifacts {
		violations = append(violations, artifact.Violations...)
	}
	return artifacts, violations, findings
}

// row has a contract on the file r, its content, and a part of each violation, joined by "|".
type row struct{ contract, content, want string }

func checkRows(t *testing.T, rows []row) {
	t.Helper()
	for _, row := range rows {
		_, got := check(t, row.contract, map[string]string{"r": row.content})
		want := strings.FieldsFunc(row.want, func(r rune) bool { return r == '|' })
		same := len(got) == len(want)
		for i := 0; same && i < len(got); i++ {
			same = strings.HasPrefix(got[i], "r: ") && strings.Contains(got[i], want[i])
		}
		if !same {
			t.Errorf("%s on %.300s\n got %q\nwant %q", row.contract, row.content, got, want)
		}
	}
}

func TestExpect(t *testing.T) {
	rows := []row{
		{`"$.a", equals = True`, `{"a": true}`, ``},
		{`"$.*", equals = True`, `{"b": "true", "a": 1, "c d": null}`, `$.a: expected true, got 1|$.b: expected true, got "true"|$["c d"]: expected true, got null`},
		{`"$.a", equals = None`, `{"a": null}`, ``},
		{`"$.a", equals = None`, `{}`, `$.a: expected a value, but the path selects nothing`},
		{`"$.a", equals = {"x": [1, 0.1]}`, `{"a": {"x": [1.0, 1e-1]}}`, ``},
		{`"$.a", equals = {"x": 1}`, `{"a": {"x": 1, "y": 2}}`, `expected {"x":1}, got {"x":1,"y":2}`},
		{`"$.a", equals = 9007199254740993`, `{"a": 9007199254740992}`, `got 9007199254740992`},
		{`"$[*]", one_of = ["a", 1]`, `["a", 1.0, "1", [1]]`, `$[2]: expected one of ["a",1], got "1"|$[3]`},
		{`"$[*]", at_least = 9`, `[9, 9.0, 1e999, 8.99999999999999999999, "10", true, null]`, `$[3]: expected at least 9|$[4]|$[5]|$[6]`},
		{`"$[*]", at_least = 0.1, at_most = 0.3`, `[0.1, 0.3, 0.30000000000000004, -1e999999999999]`, `$[2]: expected at most 0.3|$[3]|$[3]`},
		{`"$[*]", matches = "^v\\d"`, `["v1", "xv1", 1]`, `$[1]: expected a string that matches|$[2]`},
		{`"$[*]", empty = True`, `[[], {}, "", [0], 0, null]`, `$[3]: expected an empty|$[4]|$[5]`},
		{`"$[*]", empty = False`, `[[0], "", 1]`, `$[1]: expected a non-empty|$[2]`},
		{`"$.a[*]", equals = 1`, `{"a": []}`, `selects nothing`},
		{`"$.a[*]", count = 0`, `{"a": []}`, ``},
		{`"$.a[*]", count = 1, equals = 1`, `{"a": [1, 2]}`, `expected 1 value, got 2|$.a[1]`},
		// A filter that could not compare numbers would select nothing, and so pass.
		{`"$[?@.n > 5]", count = 0`, `[{"n": 6}, {"n": 5.5}, {"n": 5}, {"n": "7"}]`, `expected 0 values, got 2`},
		{`"$[?@.n == 1]", count = 0`, `[{"n": 1}, {"n": 1.0}, {"n": true}]`, `got 2`},
		{`"$[?length(@) >= 1]", count = 0`, `[[1], 12, "a"]`, `got 2`},
		{`"$.a", equals = 1`, `{"a": "` + strings.Repeat("x", 190) + `hunter2-hunter2"}`, `xx***"`},
	}
	for i := range rows {
		rows[i].contract = `json_report("r", git_head = None, expect = [expect(` + rows[i].contract + `)])`
	}
	checkRows(t, rows)
}

func TestJSONReport(t *testing.T) {
	const plain = `json_report("r")`
	checkRows(t, []row{
		{plain, `{"gitHead": "` + head + `"}`, ``},
		{plain, `{"gitHead": "0123456789AB"}`, ``},
		{plain, `{"gitHead": "0123456"}`, ``},
		{plain, `{"gitHead": "012345"}`, `7 or more of its first digits, got "012345"`},
		{plain, `{"gitHead": "0"}`, `got "0"`},
		{plain, `{"gitHead": ""}`, `got ""`},
		{plain, `{"gitHead": "` + head + `-dirty"}`, `-dirty`},
		{plain, `{"gitHead": 123456789}`, `got 123456789`},
		{plain, `[]`, `$.gitHead: expected the commit ` + head + `, got nothing`},
		{plain, `{"gitHead": "0123456", "passed": false}`, `$.passed: expected true, got false`},
		{plain, `{"gitHead": "0123456", "passed": false, "passed": true}`, `unreadable: not valid JSON: line 1, column 41: duplicate key`},
		{plain, ``, `it is empty`},
		{`json_report("r", git_head = "$.runs[*].sha")`, `{"runs": [{"sha": "0123456"}, {"sha": "1123456"}]}`, `$.runs[1].sha`},
		{`json_report("r", git_head = None)`, `{"passed": false}`, `$.passed`},
	})
}

func TestFileArtifact(t *testing.T) {
	files := map[string]string{"out/a.js": "12345", "out/deep/b.js": "123", "out/empty.css": ""}
	for source, want := range map[string]string{
		`"out/**/*.js", min_bytes = 3, max_bytes = 5, max_total_bytes = 8`: ``,
		`"out/**/*.js", max_bytes = 4, max_total_bytes = 7`:                `out/a.js: expected at most 4 bytes, got 5|out/**/*.js: expected at most 7 bytes in total, got 8 in 2 files`,
		`"out/"`: `out/empty.css: expected at least 1 byte, got 0`,
		`"out/a.js", min_bytes = 0, max_bytes = 0`: `out/a.js: must be empty, but lists 12345`,
		`"out/*.map", min_bytes = 0`:               `out/*.map: missing: no file matches`,
		`"out/c.js"`:                               `out/c.js: missing: no such file`,
		`"out"`:                                    `out: missing: it is a folder; write out/ for the files in it`,
	} {
		if _, got := check(t, "file_artifact("+source+")", files); strings.Join(got, "|") != want {
			t.Errorf("%s:\n got %q\nwant %q", source, got, want)
		}
	}
}
