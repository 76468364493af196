package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gatestar/internal/base/atomicfile"
	"gatestar/internal/base/fileop"
)

// adopted is the content of the marker in a folder that held other files before gates used it.
const adopted = "This folder was here before gates, which removes only its own logs and scratch files.\n"

// Folder is a gate's work folder, locked for one run.
type Folder struct {
	// Lock is open until Release.
	Lock  *os.File
	dir   Dir
	gate  string
	runID string
	files int
	alias string
	// prune drops the old logs once. It is nil before Prepare.
	prune func() error
}

// Claim locks a gate's folder for a run, or returns ErrBusy.
func (d Dir) Claim(gate, runID string) (*Folder, error) {
	marker := d.FolderLockPath(gate)
	if _, err := os.Lstat(marker); err != nil {
		if err := d.adopt(gate); err != nil {
			return nil, err
		}
	}
	lock, err := TryLock(marker)
	if err != nil {
		return nil, err
	}
	return &Folder{Lock: lock, dir: d, gate: gate, runID: runID}, nil
}

func (d Dir) adopt(gate string) error {
	if err := os.Mkdir(d.Abs(gate), 0o777); !errors.Is(err, fs.ErrExist) {
		return nil // it is new, or TryLock will say what is wrong
	}
	inScratch, _ := os.ReadDir(d.Abs(gate, scratchName))
	entries, err := os.ReadDir(d.Abs(gate))
	if err != nil {
		return err
	}
	// The marker is looked for last: another run may be making the folder right now.
	if _, err := os.Lstat(d.FolderLockPath(gate)); err == nil {
		return nil
	}
	if len(inScratch) > 0 {
		return fmt.Errorf("%s holds files that gates did not make, and would be emptied; move them, or set another work_dir", d.ScratchPath(gate))
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !isSummary(entry.Name()) }) {
		return os.WriteFile(d.FolderLockPath(gate), []byte(adopted), 0o666)
	}
	return nil
}

func isSummary(name string) bool {
	return name == SummaryFile || name == ReportFile || strings.HasPrefix(name, atomicfile.TempPrefix)
}

// Prepare empties the scratch folder. The commands' folders are in work, which may be another
// work_dir than the one with the logs.
func (f *Folder) Prepare(work Dir) error {
	if work != f.dir {
		if err := errors.Join(work.Create(), atomicfile.Write(work.FolderLockPath(f.gate), nil)); err != nil {
			return err
		}
	}
	scratch := work.Abs(f.gate, scratchName)
	if info, err := os.Lstat(scratch); err != nil || !info.IsDir() || info.Mode().Perm()&0o700 != 0o700 || !isEmpty(scratch) {
		if err == nil {
			if err := fileop.RemoveAll(scratch); err != nil {
				return err
			}
		}
		if err := os.Mkdir(scratch, 0o777); err != nil {
			return err
		}
	}
	if f.prune == nil {
		f.prune = sync.OnceValue(func() error { return f.dir.pruneLogs(f.gate, keptRuns-1, f.runID) })
	}
	return nil
}

// Prune drops the logs of all but the latest runs, at a moment that suits the caller. Release does
// so if nobody has, and reports the error.
func (f *Folder) Prune() {
	if f.prune != nil {
		_ = f.prune()
	}
}

// MakeAlias gives the commands' work folder a second path, if its scratch folder could not serve
// as a temp folder under the first.
func (f *Folder) MakeAlias(work Dir) {
	if f.alias == "" && needsAlias(work.Abs(f.gate, scratchName)) {
		f.alias = makeAlias(work.Abs(f.gate))
	}
}

// Alias returns a short path that leads to the commands' work folder, or "" if its own will do.
func (f *Folder) Alias() string {
	if f == nil {
		return ""
	}
	return f.alias
}

func isEmpty(folder string) bool {
	names, err := namesIn(folder)
	return err == nil && len(names) == 0
}

func namesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Create makes the run's next file in logs/, and returns its path from the root. The suffix ends its name.
func (f *Folder) Create(suffix string) (*os.File, string, error) {
	f.files++
	// Windows cannot have these in a name, so GitHub refuses to upload a folder with one.
	suffix = strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`":<>|*?\`, r) {
			return '_'
		}
		return r
	}, suffix)
	name := path.Join(f.dir.GatePath(f.gate), logsFolder, fileName(fmt.Sprintf("%s-%03d%s", f.runID, f.files, suffix)))
	absolute := filepath.Join(f.dir.Root, filepath.FromSlash(name))
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL
	file, err := fileop.OpenFile(absolute, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(absolute), 0o777); err == nil {
			file, err = fileop.OpenFile(absolute, flags, 0o666)
		}
	}
	return file, name, err
}

// Release unlocks the folder. If a command removed the marker, as "git clean -x" does, it is put
// back, so that the next run still knows the folder as its own.
func (f *Folder) Release() error {
	var err error
	if f.prune != nil {
		err = f.prune()
	}
	if f.alias != "" {
		_ = fileop.Remove(f.alias) // one that is left is used again
	}
	marker := f.dir.FolderLockPath(f.gate)
	if _, gone := os.Lstat(marker); gone != nil {
		err = errors.Join(f.dir.Create(), atomicfile.Write(marker, nil))
	}
	return errors.Join(err, f.Lock.Close())
}
