package cache

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gatestar/internal/evidence"
	"gatestar/internal/policy"
)

var someBlob = Blob{SHA256: strings.Repeat("a", 64), Size: 300}

// The bytes follow remote_execution.proto: output_files is 2, with path 1, digest 2 and
// is_executable 4, and a digest has hash 1 and size_bytes 2.
var someResult = "\x12\x5c" + "\x0a\x11.gates-entry.json" + "\x12\x45\x0a\x40" + someBlob.SHA256 + "\x10\xac\x02" + "\x20\x01"

func TestActionResult(t *testing.T) {
	files := []outputFile{{path: entryPath, blob: someBlob, executable: true}}
	if got := string(encodeResult(files)); got != someResult {
		t.Errorf("encoded as %q", got)
	}
	const executionMetadata = "\x4a\x08\x0a\x06worker" // which bazel-remote adds
	const fixedWidths = "\x7d1234" + "\x79" + "12345678"
	if got, err := decodeResult([]byte(someResult + executionMetadata + fixedWidths)); err != nil || !slices.Equal(got, files) {
		t.Errorf("decoded as %v, %v", got, err)
	}
	for name, data := range map[string]string{
		"empty": "", "a page": "<html>Sign in</html>", "cut short": someResult[:40], "a failure": someResult + "\x20\x01",
		"a number cut short": someResult + "\x7d123", "a length past the end": someResult + "\x4a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "field 0": someResult + "\x00\x00",
		"a path for a hash": strings.Replace(someResult, "aaaaaa", "../../", 1),
	} {
		if _, err := decodeResult([]byte(data)); err == nil {
			t.Errorf("accepted %s", name)
		}
	}
}

func FuzzActionResult(f *testing.F) {
	f.Add([]byte(someResult))
	f.Fuzz(func(t *testing.T, data []byte) {
		if files, err := decodeResult(data); err == nil {
			if again, err := decodeResult(encodeResult(files)); err != nil || !slices.Equal(again, files) {
				t.Errorf("%v came back as %v, %v", files, again, err)
			}
		}
	})
}

func TestEntryOfAnotherVersionOrKey(t *testing.T) {
	for _, c := range []struct {
		version int
		key     Key
		ok      bool
	}{{formatVersion, "k", true}, {formatVersion + 1, "k", false}, {formatVersion, "other", false}} {
		entry := Entry{FormatVersion: c.version, Key: c.key}
		entry.From.RunID = "run"
		data := policy.JSON(entry)
		if _, err := decodeEntry(data, blobOf(data), "k"); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func FuzzKeyInputs(f *testing.F) {
	f.Add(`{"part":"digest"}`, "name\x00f\x02id")
	f.Fuzz(func(t *testing.T, parts, files string) {
		if inputs := decodeKeyInputs(evidence.Digest([]byte(files))+" "+parts, files); inputs != nil {
			var encoded bytes.Buffer
			encodeFiles(&encoded, inputs.Files)
			if again := decodeKeyInputs(string(inputs.head()), encoded.String()); !reflect.DeepEqual(again, inputs) {
				t.Errorf("%v came back as %v", inputs, again)
			}
		}
	})
}

func TestParseSize(t *testing.T) {
	for written, want := range map[string]int64{"": 2 << 30, "4096": 4096, "1.5 MB": 1500000, "10GiB": 10 << 30, "2g": 2 << 30, "0": 0, "-1": 0, "nan": 0, "GB": 0, "1bb": 0} {
		if got, err := ParseSize(written); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %d, %v", written, got, err)
		}
	}
}
