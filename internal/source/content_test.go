package source

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileSavedBetweenItsScanAndItsReadingGetsTheIDOfWhatWasRead(t *testing.T) {
	const saved = "longer than before\n"
	path := filepath.Join(t.TempDir(), "a.txt")
	firstErr := os.WriteFile(path, []byte("short\n"), 0o666)
	scanned, statErr := stat(path)
	if err := errors.Join(firstErr, statErr, os.WriteFile(path, []byte(saved), 0o666)); err != nil {
		t.Fatal(err)
	}
	got, err := read(t.Context(), path, scanned, false, make([]byte, 512))
	if err != nil {
		t.Fatal(err)
	}
	if want := ofText(saved, false); *got != *want {
		t.Errorf("its id is %x, want %x", got.raw, want.raw)
	}
}
