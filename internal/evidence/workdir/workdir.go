// Package workdir owns the layout of work_dir, and is the only code that deletes from it:
//
//	.gitignore                      so that git ignores all of it
//	.digests                        what is remembered of the code's files
//	.locks/NAME                     the named locks
//	TARGET/sequence-summary.json
//	GATE/.gates-lock                held while the gate runs; marks the folder as a gate's
//	GATE/.gates-key                 the cache's key of the gate's latest run
//	GATE/logs/RUN-N.log             with the copies of reports, for the last ten runs
//	GATE/scratch/                   emptied at each start
//
// No target's name starts with a dot, so the two kinds of entry cannot collide.
package workdir

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"gatestar/internal/base/atomicfile"
	"gatestar/internal/base/pattern"
)

const (
	// SummaryFile is the name of a run's summary inside its target's folder.
	SummaryFile = "sequence-summary.json"
	// ReportFile is the page that "gates report" writes beside a summary.
	ReportFile  = "sequence-report.html"
	ignoreFile  = ".gitignore"
	ignoreAll   = "# Made by gates: nothing here belongs in git.\n*\n"
	memoFile    = ".digests"
	locksFolder = ".locks"
	markerFile  = ".gates-lock"
	latestFile  = ".gates-key"
	logsFolder  = "logs"
	scratchName = "scratch"
)

// Dir is a project's work_dir, which need not exist yet.
type Dir struct {
	Root string
	// Path is from the root, with slashes.
	Path string
}

// Abs returns the absolute path of something inside the work_dir.
func (d Dir) Abs(names ...string) string {
	parts := append(append(make([]string, 0, 8), d.Root, d.Path), names...)
	if len(names) > 0 {
		parts[2] = folderName(names[0])
	}
	return filepath.Join(parts...)
}

// MemoPath returns the file in which the digests of the code are remembered.
func (d Dir) MemoPath() string { return d.Abs(memoFile) }

// GatePath returns a gate's work folder, from the root.
func (d Dir) GatePath(gate string) string { return path.Join(d.Path, folderName(gate)) }

// ScratchPath returns a gate's scratch folder, from the root.
func (d Dir) ScratchPath(gate string) string { return path.Join(d.GatePath(gate), scratchName) }

// SummaryPath returns where a run with the given name writes its summary, from the root.
func (d Dir) SummaryPath(run string) string { return path.Join(d.Path, fileName(run), SummaryFile) }

// fileName keeps a name that is short enough for every file system, and abbreviates another.
func fileName(name string) string {
	const longest = 230
	if strings.ContainsAny(name, `*?\/`) { // the name of a run of a pattern
		name = url.PathEscape(name)
	}
	if len(name) > longest {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s~%x", name[:longest-17], sum[:8])
	}
	return folderName(name)
}

// folderName keeps a target's name from what Windows takes for a device, such as "aux", or trims.
// No target's name starts with "_".
func folderName(name string) string {
	stem, _, _ := strings.Cut(name, ".")
	if runtime.GOOS == "windows" && stem != "" && (!filepath.IsLocal(stem) || strings.HasSuffix(name, ".")) {
		return "_" + name + "_"
	}
	return name
}

// Create makes the work_dir and has git ignore it. The caller has checked that it holds no tracked file.
func (d Dir) Create() error {
	ignore := d.Abs(ignoreFile)
	existing, err := os.ReadFile(ignore)
	if bytes.HasSuffix(existing, []byte(ignoreAll)) {
		return nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(existing) > 0 && !bytes.HasSuffix(existing, []byte("\n")) {
		existing = append(existing, '\n')
	}
	return atomicfile.Write(ignore, append(existing, ignoreAll...))
}

// Resolved returns where the work_dir really is, from the root, if links lead it to another place
// in the root. It refuses one that is the root or holds it.
func (d Dir) Resolved() (string, error) {
	actual, err := filepath.EvalSymlinks(d.Abs())
	if err != nil {
		return d.Path, nil //nolint:nilerr // it is not there yet, or Create will say what is wrong
	}
	if _, above := pattern.Inside(actual, d.Root); above {
		return "", fmt.Errorf("work_dir %q is a link to the root or a folder above it; gates needs a folder of its own", d.Path)
	}
	if inside, ok := pattern.Inside(d.Root, actual); ok {
		return inside, nil
	}
	return d.Path, nil
}

// Holds reports whether a path from the root is one of gates' own records, not a file that a gate wrote.
func (d Dir) Holds(name string) bool {
	inside, ok := strings.CutPrefix(name, d.Path+"/")
	parts := strings.Split(inside, "/")
	switch {
	case !ok:
		return false
	case len(parts) == 2 && (parts[1] == markerFile || parts[1] == latestFile || isSummary(parts[1])):
		return true
	}
	return inside[0] == '.' || len(parts) == 3 && parts[1] == logsFolder && runOf(parts[2]) != ""
}

// IsWorkDir reports whether gates uses the folder as a work_dir.
func IsWorkDir(folder string) bool {
	content, _ := os.ReadFile(filepath.Join(folder, ignoreFile))
	return strings.HasSuffix(string(content), ignoreAll)
}

// IsScratch reports whether the folder is some gate's scratch folder.
func IsScratch(folder string) bool {
	if filepath.Base(folder) != scratchName {
		return false
	}
	_, err := os.Lstat(filepath.Join(filepath.Dir(folder), markerFile))
	return err == nil
}
