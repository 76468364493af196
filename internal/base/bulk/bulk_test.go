package bulk

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestSplitCoversEachPlaceOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for _, length := range []int{0, 1, 3999, 4001, 100_003} {
		visits := make([]int, length)
		Split(length, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if at := slices.IndexFunc(visits, func(count int) bool { return count != 1 }); at >= 0 {
			t.Errorf("of %d, place %d had %d visits", length, at, visits[at])
		}
	}
}

func TestReadFileIsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, length := range []int{0, 1, 1 << 20} {
		want := bytes.Repeat([]byte("12345"), length)
		if err := os.WriteFile(path, want, 0o666); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("read %d of %d bytes: %v", len(got), len(want), err)
		}
	}
}
