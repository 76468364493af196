package lint

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bazelbuild/buildtools/build"
	"github.com/bazelbuild/buildtools/warn"
	"github.com/rogpeppe/go-internal/txtar"

	"gatestar/internal/lang/format"
)

// releasedFindings are buildifier's warnings, as the first release showed them.
func releasedFindings(file *format.File) (findings []Finding) {
	build.Walk(file.Build, func(node build.Expr, _ []build.Expr) {
		if call, ok := node.(*build.CallExpr); ok && is[*build.DotExpr](call.X) {
			if slices.Contains([]string{"ctx.fail", "ctx.soft_fail", "ctx.block", "ctx.time_out"}, dotted(call.X.(*build.DotExpr))) {
				start, _ := call.Span()
				call.X = &build.Ident{NamePos: start, Name: "fail"}
			}
		}
	})
	for _, check := range codeChecks {
		for _, found := range warn.FileWarningMap[check](file.Build) {
			sentence, _, _ := strings.Cut(strings.ReplaceAll(found.Message, "\n", " "), ". ")
			sentence = strings.ToLower(sentence[:1]) + strings.TrimSuffix(sentence[1:], ".")
			if sentence != `variable "ctx" is unused` {
				findings = append(findings, Finding{file.Name, found.Start.Line, found.Start.LineRune, check, sentence})
			}
		}
	}
	return findings
}

func dotted(dot *build.DotExpr) string {
	if receiver, ok := dot.X.(*build.Ident); ok {
		return receiver.Name + "." + dot.Name
	}
	return ""
}

// comparison sorts findings by who has them: both, only we, or only the release.
type comparison struct{ shared, added, dropped []Finding }

func compare(name, source string) (c comparison, err error) {
	// Each side changes its tree.
	ours, err := format.Parse(name, []byte(source))
	if err != nil {
		return c, err
	}
	theirs, err := format.Parse(name, []byte(source))
	if err != nil {
		return c, err
	}
	l := &linter{}
	l.checkCode(ours)
	c.dropped = releasedFindings(theirs)
	for _, found := range l.findings {
		if i := slices.Index(c.dropped, found); i >= 0 {
			c.shared, c.dropped = append(c.shared, found), slices.Delete(c.dropped, i, i+1)
		} else {
			c.added = append(c.added, found)
		}
	}
	return c, nil
}

// In testdata/code.txtar, "#! CHECK" marks each finding and "#? CHECK" each one that only the release has.
func TestCodeChecksOnTrickyCases(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/code.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			c, err := compare(file.Name, string(file.Data))
			if err != nil || len(c.added) > 0 {
				t.Fatalf("error %v, new findings %v", err, c.added)
			}
			for mark, findings := range map[string][]Finding{"#!": c.shared, "#?": c.dropped} {
				var got, want []string
				for _, found := range findings {
					got = append(got, fmt.Sprint(found.Line, " ", found.Check))
				}
				for i, line := range strings.Split(string(file.Data), "\n") {
					_, checks, _ := strings.Cut(line, mark)
					for check := range strings.FieldsSeq(checks) {
						want = append(want, fmt.Sprint(i+1, " ", check))
					}
				}
				slices.Sort(got)
				if slices.Sort(want); !slices.Equal(got, want) {
					t.Errorf("%s: got %q, want %q", mark, got, want)
				}
			}
		})
	}
}

func TestCodeChecksAgreeWithTheReleaseOnThisRepository(t *testing.T) {
	compared := 0
	err := filepath.WalkDir("../../..", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".gates", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || filepath.Ext(name) != ".star" {
			return err
		}
		source, err := os.ReadFile(name)
		// Some files are there to show a syntax error.
		if c, unreadable := compare(name, string(source)); unreadable == nil {
			if compared++; len(c.added)+len(c.dropped) > 0 {
				t.Errorf("new: %v\nlost: %v", c.added, c.dropped)
			}
		}
		return err
	})
	if t.Logf("compared %d files", compared); err != nil || compared < 20 {
		t.Fatalf("compared %d files: %v", compared, err)
	}
}
