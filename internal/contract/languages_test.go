package contract_test

import (
	"slices"
	"testing"
)

func TestChangedFilesThatACoverageReportShouldHave(t *testing.T) {
	lacked := []string{"src/b.tsx", "src/c.vue", "src/latest.js", "src/x.go"}
	files := map[string]string{"r": "SF:src/a.js\nDA:1,1\nend_of_record\nSF:src/a.go\nDA:1,1\nend_of_record\n", "src/a.js": "a\n", "src/a.go": "a\n"}
	for _, name := range append([]string{"src/a.test.js", "src/b.spec.node.tsx", "src/b.d.ts", "src/x_test.go", "src/testdata/d/x.go", "src/a.py", "src/NOTES"}, lacked...) {
		files[name] = "code\n"
	}
	_, _, findings := checkAndFind(t, `coverage_report("r", changed_at_least = 100, paths = ["src/"])`, files)
	var got []string
	for _, finding := range findings {
		got = append(got, *finding.File)
	}
	if !slices.Equal(got, lacked) {
		t.Errorf("it lacks %q, want %q", got, lacked)
	}
}

func TestAFindingInANotebookHasNoLine(t *testing.T) {
	report := sarifRun("", resultAt(`"uri": "a.ipynb"`), resultAt(`"uri": "b.py"`))
	_, _, findings := checkAndFind(t, `sarif_report("r")`, map[string]string{"r": report, "a.ipynb": "{}\n", "b.py": "1\n2\n"})
	if len(findings) != 2 || findings[0].Line != nil || findings[1].Line == nil {
		t.Errorf("found %s", linesOf(findings))
	}
}
