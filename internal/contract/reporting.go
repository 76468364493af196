package contract

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gatestar/internal/base/text"
	"gatestar/internal/contract/locate"
	"gatestar/internal/evidence"
)

const longestMessage = 2000

// startsFor lists the folders from which a report's paths may start, the likeliest first.
func (c *Checker) startsFor(report *artifact) []string {
	beside := path.Dir(report.Path)
	if c.Ours != nil && c.Ours(report.Path) || len(c.Folders) == 1 && c.Folders[0] != "." {
		return locate.Upwards(append(slices.Clone(c.Folders), beside)...)
	}
	// Commands that run at the root often only start those of a package, whose report lies in it.
	holders := slices.DeleteFunc(locate.Upwards(beside), func(folder string) bool { return folder == beside || folder == "." })
	return locate.Upwards(slices.Concat(holders, c.Folders, []string{beside})...)
}

// portable takes the root out of a message, which is then the same in every checkout.
func (c *Checker) portable(message string) string {
	return strings.ReplaceAll(c.Secrets.Text(message), c.Root+string(filepath.Separator), "")
}

func (c *Checker) report(finding evidence.Finding) {
	if finding.Message = text.Shorten(c.Secrets.Text(finding.Message), longestMessage); c.Found != nil {
		c.Found(finding)
	}
}
