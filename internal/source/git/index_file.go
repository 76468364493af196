package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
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
	return &Index{Entries: entries, SHA256: len(entries) > 0 && len(entries[0].ID) == sha256.Size}, err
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
	if err != nil {
		return nil, err
	}
	return entries, t.markIntents(ctx, entries)
}

// markIntents finds the entries of "git add -N", which ls-files shows as empty files.
func (t *Tree) markIntents(ctx context.Context, entries []IndexEntry) error {
	if len(entries) == 0 {
		return nil
	}
	emptyID := func(kind string) string {
		id := sha1.New()
		if len(entries[0].ID) == sha256.Size {
			id = sha256.New()
		}
		id.Write([]byte(kind + " 0\x00"))
		return string(id.Sum(nil))
	}
	emptyBlob := emptyID("blob")
	mayBe := func(entry IndexEntry) bool { return entry.ID == emptyBlob && !entry.SkipWorktree }
	if !slices.ContainsFunc(entries, mayBe) {
		return nil
	}
	output, err := t.Git(ctx, "diff-index", "--cached", "--ita-invisible-in-index", "-z", "--name-only", hex.EncodeToString([]byte(emptyID("tree"))), "--")
	committable := slices.Sorted(slices.Values(records(output)))
	for i, entry := range entries {
		if mayBe(entry) {
			_, found := slices.BinarySearch(committable, entry.Path)
			entries[i].IntentToAdd = !found
		}
	}
	return err
}
