package git

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"gatestar/internal/source/indexfile"
)

// readIndex returns entries whose paths are from the top. It goes to the file itself where it can:
// listing 100,000 entries through git costs half as much as a status.
func (t *Tree) readIndex(ctx context.Context) (*Index, error) {
	file, err := indexfile.Read(t.index)
	if errors.Is(err, fs.ErrNotExist) {
		return &Index{}, nil
	} else if err == nil {
		return &Index{Entries: file.Entries, SHA256: file.SHA256, treeID: file.TreeID()}, nil
	}
	entries, err := t.listIndex(ctx)
	return &Index{Entries: entries, SHA256: len(entries) > 0 && len(entries[0].ID) == 32}, err
}

func (t *Tree) listIndex(ctx context.Context) ([]IndexEntry, error) {
	output, err := t.Git(ctx, "ls-files", "-z", "--stage", "-v")
	var entries []IndexEntry
	for _, record := range records(output) {
		about, name, _ := strings.Cut(record, "\t")
		fields := append(strings.Fields(about), "", "", "") // a letter, the mode, the id and the stage
		mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
		id, idErr := hex.DecodeString(fields[2])
		if modeErr != nil || idErr != nil {
			return nil, fmt.Errorf("git ls-files printed a record that gates does not know: %q", record)
		}
		entries = append(entries, IndexEntry{Path: name, ID: string(id), Mode: uint32(mode), Stage: (fields[3] + "0")[0] - '0', SkipWorktree: strings.EqualFold(fields[0], "S")})
	}
	return entries, err
}
