// Package contract checks files against the contracts of a policy. It lists every violation, and
// each names the file, the place in it, what was expected and what was found.
package contract

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gatestar/internal/base/lines"
	"gatestar/internal/base/pattern"
	"gatestar/internal/base/secret"
	"gatestar/internal/base/text"
	"gatestar/internal/contract/locate"
	"gatestar/internal/evidence"
	"gatestar/internal/policy"
)

// Checker checks the contracts of one attempt.
type Checker struct {
	Root string
	// GitHead is the commit that reports must name, or "" if there is none.
	GitHead  string
	Baseline *Baseline
	Secrets  *secret.Masker
	// Keep stores a copy of a report that was read.
	Keep func(artifact *evidence.Artifact, content []byte)
	// Call runs a contract's check function on a report, and returns the violations it found.
	Call func(check *policy.Function, report []byte) []string
	// MayAdmitFailure accepts a report whose "passed" is false, as after a soft exit code.
	MayAdmitFailure bool
	// Ours, if not nil, tells the runner's own files, which no wildcard matches.
	Ours func(name string) bool
	// Bound, if not nil, runs work whose cost a report can drive up, and reports whether it ended in time.
	Bound func(what string, work func()) bool

	// Code and Languages are needed for findings and coverage. Folders are where the commands ran, from the root.
	Code      Code
	Languages func() *Languages
	Folders   []string
	// Found, if not nil, gets each finding, and Sighted what a baseline is for.
	Found   func(evidence.Finding)
	Sighted func(Sighting)
	// Counted, if not nil, sums results over the batches of one command.
	Counted map[*policy.FindingTerms]int

	found *locate.Finder
}

// Code is what a contract can ask about the code under check.
type Code interface {
	// Files lists those that git does not ignore, sorted.
	Files() ([]string, error)
	// ChangedLines returns the lines that some files gained since the run's base, and no entry for a
	// file that is as it was. The verdict also depends on any other changed file that matches the patterns.
	ChangedLines(names, patterns []string) (map[string]lines.Set, error)
	// LatestLines is ChangedLines where no verdict depends on the answer, which may be nil.
	LatestLines(names []string) map[string]lines.Set
	// Renamed says which of some files that are gone each of some others was.
	Renamed(gone, present []string) (map[string]string, error)
}

// finder returns nil if the files cannot be listed, which is a violation of the report unless that is nil.
func (c *Checker) finder(report *artifact) *locate.Finder {
	if c.found == nil {
		if files, err := c.Code.Files(); err == nil {
			c.found = &locate.Finder{Root: c.Root, Files: files}
		} else if report != nil {
			report.violate("cannot be judged: %v", err)
		}
	}
	return c.found
}

func (c *Checker) inTime(what string, work func()) bool {
	if c.Bound != nil {
		return c.Bound(what, work)
	}
	work()
	return true
}

func isInside(name string) bool { return fs.ValidPath(name) && name != "." }

// tally judges all the files of a contract together.
type tally interface {
	add(file *artifact, content []byte)
	// finish is not called if a file could not be read.
	finish(whole *artifact)
}

func (c *Checker) tallyFor(contract policy.Contract) tally {
	switch {
	case contract.Tests != nil:
		return &testRun{Checker: c, contract: contract, require: newTestNames(contract.Tests.Require), mustFail: newTestNames(contract.Tests.MustFail)}
	case contract.Findings != nil:
		return &resultRun{Checker: c, terms: contract.Findings}
	case contract.Coverage != nil:
		return &coverageRun{Checker: c, terms: contract.Coverage}
	}
	return nil
}

// artifact is a file being checked.
type artifact struct {
	evidence.Artifact
	root    string
	secrets *secret.Masker
}

func (a *artifact) violate(format string, details ...any) {
	a.Violations = append(a.Violations, a.secrets.Text(a.Path+": "+fmt.Sprintf(format, details...)))
}

// Check returns a record for each file that matches, or one for the pattern if none does. The
// pattern is the contract's path with its placeholders replaced.
func (c *Checker) Check(contract policy.Contract, expanded string) []evidence.Artifact {
	whole := c.newArtifact(contract, shownPath(expanded))
	matches, err := pattern.New([]string{expanded}).OnDisk(c.Root)
	if _, literal := pattern.Literal(expanded); !literal && c.Ours != nil {
		matches = slices.DeleteFunc(matches, c.Ours)
	}
	if err != nil {
		whole.violate("cannot be searched: %v", err)
	} else if len(matches) == 0 {
		whole.violate("missing: %s", c.whyMissing(expanded))
	}
	if len(matches) == 0 {
		return []evidence.Artifact{whole.Artifact}
	}

	var records []evidence.Artifact
	var totalBytes int64
	together, allRead := c.tallyFor(contract), true
	for _, name := range matches {
		file := c.newArtifact(contract, name)
		content, readable := c.open(file, contract)
		switch {
		case !readable:
			allRead = false
		case contract.JSON != nil:
			c.checkJSON(file, content, contract.JSON)
		case together != nil:
			together.add(file, content)
		case contract.Size != nil:
			checkSize(file, contract.Size)
		}
		totalBytes += file.Bytes
		records = append(records, file.Artifact)
	}
	if together != nil && allRead {
		together.finish(whole)
	}
	if size := contract.Size; size != nil && size.MaxTotalBytes != nil && totalBytes > int64(*size.MaxTotalBytes) {
		whole.violate("expected at most %d bytes in total, got %d in %s", *size.MaxTotalBytes, totalBytes, text.Count(len(matches), "file"))
	}
	records[0].Violations = append(records[0].Violations, whole.Violations...)
	records[0].ResultCounts, records[0].LineCounts = whole.ResultCounts, whole.LineCounts
	return records
}

func (c *Checker) whyMissing(expanded string) string {
	name, literal := pattern.Literal(expanded)
	if !literal {
		return "no file matches"
	}
	if info, err := os.Stat(pattern.Locate(c.Root, name)); err == nil && info.IsDir() {
		return "it is a folder; write " + name + "/ for the files in it"
	}
	return "no such file"
}

func shownPath(expanded string) string {
	if name, literal := pattern.Literal(expanded); literal {
		return name
	}
	return expanded
}

func (c *Checker) newArtifact(contract policy.Contract, name string) *artifact {
	made := &artifact{root: c.Root, secrets: c.Secrets}
	made.Path, made.Kind, made.Violations = name, string(contract.Kind), []string{}
	if contract.JSON != nil {
		made.Payload = &evidence.Payload{}
		if contract.JSON.GitHead != "" {
			made.GitHeadMatches = new(false)
		}
	}
	return made
}

// open records what is on disk, and reads and keeps a report.
func (c *Checker) open(file *artifact, contract policy.Contract) (content []byte, readable bool) {
	path := pattern.Locate(c.Root, file.Path)
	info, err := os.Stat(path)
	if err == nil {
		file.Exists, file.Bytes, file.ModifiedAtNs = true, info.Size(), info.ModTime().UnixNano()
		if file.Fresh = c.Baseline.Written(file.Path); contract.Fresh && !file.Fresh {
			file.violate("stale: it was not written during this attempt")
		}
		content, err = read(file, path, info, contract.Size == nil)
	}
	if err != nil {
		file.violate("unreadable: %v", text.Cause(err))
		return nil, false
	}
	if contract.Size == nil {
		c.Keep(&file.Artifact, content)
	}
	return content, true
}

func read(file *artifact, path string, info fs.FileInfo, wantContent bool) (content []byte, err error) {
	if !wantContent {
		if err = text.CheckReadable(info, info.Size()); err == nil {
			file.SHA256, err = evidence.DigestFile(path)
		}
		return nil, err
	}
	if content, err = text.ReadFile(path); err == nil {
		file.SHA256 = evidence.Digest(content)
	}
	return content, err
}

func checkSize(file *artifact, terms *policy.SizeTerms) {
	if file.Bytes < int64(terms.MinBytes) {
		file.violate("expected at least %s, got %d", text.Count(terms.MinBytes, "byte"), file.Bytes)
	}
	if terms.MaxBytes != nil && *terms.MaxBytes == 0 && file.Bytes > 0 {
		file.violate("%s", whyNotEmpty(file))
	} else if terms.MaxBytes != nil && file.Bytes > int64(*terms.MaxBytes) {
		file.violate("expected at most %s, got %d", text.Count(*terms.MaxBytes, "byte"), file.Bytes)
	}
}

// whyNotEmpty quotes a text file, since one that must be empty is a tool's list of faults.
func whyNotEmpty(file *artifact) string {
	const mostRead, mostLines, longestLine = 1 << 20, 5, 200
	if file.Bytes <= mostRead {
		content, _ := text.ReadFile(pattern.Locate(file.root, file.Path))
		lines := strings.FieldsFunc(file.secrets.Text(string(content)), func(r rune) bool { return r == '\n' || r == '\r' })
		if len(lines) > 0 && text.FirstInvalid(content) < 0 && !slices.Contains(content, 0) {
			for i, line := range lines {
				lines[i] = text.Shorten(line, longestLine)
			}
			return "must be empty, but lists " + text.List(lines, mostLines)
		}
	}
	return "expected it to be empty, got " + text.Count(int(file.Bytes), "byte")
}
