package cache

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"gatestar/internal/evidence/workdir"
)

func TestABlobIsWrittenAgainOnlyIfItIsDamaged(t *testing.T) {
	store := Open(workdir.Dir{Root: t.TempDir(), Path: ".gates"}, 1<<30)
	blob := blobOf([]byte("content"))
	path := store.blobPath(blob.SHA256)
	add := func() os.FileInfo {
		t.Helper()
		if err := errors.Join(store.add(strings.NewReader("content"), blob), store.Copy(io.Discard, blob)); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(path) // on Windows, only an open file's Stat fixes its identity
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	if first, second := add(), add(); !os.SameFile(first, second) {
		t.Error("an intact blob was written again")
	}
	if err := store.add(strings.NewReader("changed"), blob); !errors.Is(err, errDamaged) {
		t.Errorf("other bytes were taken for a blob that is there: %v", err)
	}
	if err := os.WriteFile(path, []byte("damaged"), 0o666); err != nil {
		t.Fatal(err)
	}
	add()
}
