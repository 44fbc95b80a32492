package statefile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfhost/tfhost/statefile"
)

// samples gives the states that the round trip tests keep, by their paths.
func samples(t testing.TB, pattern string) map[string][]byte {
	paths, err := filepath.Glob(filepath.Join("..", "roundtrip_test", "testdata", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples match %s: %v", pattern, err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		files[path], err = os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func rewrite(t testing.TB, data []byte) []byte {
	t.Helper()
	state, err := statefile.Decode(data)
	if err == nil {
		data, err = statefile.Encode(state)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTerraformsOwnFilesComeBackByteForByte(t *testing.T) {
	for path, data := range samples(t, "estates/*/expected.tfstate") {
		// That of v3-values was corrected after Terraform wrote it.
		if !strings.Contains(path, "v3-values") && !bytes.Equal(rewrite(t, data), data) {
			t.Errorf("%s changes when it is read and written", path)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for path, clean := range samples(t, "estates/*/old/terraform.tfstate") {
		crlf := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
		var oneLine bytes.Buffer
		var members map[string]json.RawMessage
		little, littleErr := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
		big, bigErr := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
		err := errors.Join(littleErr, bigErr, json.Compact(&oneLine, clean), json.Unmarshal(clean, &members))
		sorted, sortErr := json.MarshalIndent(members, "", "\t")
		err = errors.Join(err, sortErr)
		if err != nil {
			t.Fatal(err)
		}
		for name, data := range map[string][]byte{
			"BOM": append([]byte("\ufeff"), clean...), "CRLF": crlf, "UTF-16LE": little,
			"UTF-16BE": big, "one line": oneLine.Bytes(), "version last": sorted,
		} {
			if !bytes.Equal(rewrite(t, data), rewrite(t, clean)) {
				t.Errorf("%s reads differently with %s", path, name)
			}
		}
	}
}

func withInstances(instances string) string {
	return `{"version": 4, "resources": [{"mode": "managed", "type": "t", "name": "n", "provider": "provider.p", "instances": [` +
		instances + `]}]}`
}

func withLegacyResources(resources string) string {
	return `{"version": 3, "modules": [{"path": ["root"], "resources": {` + resources + `}}]}`
}

var badFiles = []struct {
	name, data string
	kind       error
	says       string
}{
	{"only space", " \n", statefile.ErrTruncated, "backup"},
	{"conflict", "{\n\"version\": 4,\n<<<<<<< HEAD\n\"serial\": 1\n=======\n\"serial\": 2\n>>>>>>> other\n}", statefile.ErrConflict, "line 3"},
	{"newer", `{"version": 5, "resources": {}}`, statefile.ErrNewerFormat, "format 5"},
	{"encrypted", `{"serial": 1, "meta": {}, "encrypted_data": "AA==", "encryption_version": "v0"}`, statefile.ErrEncrypted, "TF_ENCRYPTION"},
	{"saved plan", "PK\x03\x04", statefile.ErrNotState, "saved plan"},
	{"plan as JSON", `{"format_version": "1.2", "planned_values": {}}`, statefile.ErrNotState, "it is a plan"},
	{"state as JSON", `{"format_version": "1.0", "values": {}}`, statefile.ErrNotState, `output of "show -json"`},
	{"pointer", `{"version": 3, "backend": {"type": "s3", "config": {"secret_key": "hunter2"}}}`, statefile.ErrNotState, `"s3"`},
	{"no version", `{}`, statefile.ErrNotState, `"version"`},
	{"binary", "tfstate\x01", statefile.ErrUnsupported, "binary"},
	{"instance of another provider block", withInstances(`{"provider": "provider[\"a/b/c\"].x[\"k\"]"}`),
		statefile.ErrInvalid, "two provider blocks"},
	{"provider with an index", withInstances(`{"provider": "provider[\"a/b/c\"].x[0]"}`), statefile.ErrInvalid, "quoted string"},
	{"two providers", withLegacyResources(`"t.n.0": {"provider": "provider.t"}, "t.n.1": {"provider": "provider.t.b"}`),
		statefile.ErrUnsupported, "t.n"},
	{"format 0", `{"version": 0}`, statefile.ErrInvalid, "format 0"},
	{"version raised by hand", `{"version": 4, "modules": []}`, statefile.ErrInvalid, `"modules"`},
	{"version lowered by hand", `{"version": 3, "resources": []}`, statefile.ErrInvalid, `"resources"`},
	{"negative serial", `{"version": 3, "serial": -1}`, statefile.ErrInvalid, "negative"},
	{"key twice", `{"version": 4, "resources": [], "resources": []}`, statefile.ErrInvalid, "twice"},
	{"instance twice", withInstances(`{"index_key": 1}, {"index_key": 1}`), statefile.ErrInvalid, "t.n[1] is listed twice"},
	{"old instance twice", withLegacyResources(`"t.n": {}, "t.n": {}`), statefile.ErrInvalid, "twice"},
	{"two states", `{"version": 4}{"version": 4}`, statefile.ErrInvalid, "more text"},
	{"Latin-1", withInstances("{\"attributes\": {\"a\": \"\xe9\"}}"), statefile.ErrInvalid, "UTF-8"},
	{"bad attribute", withInstances("\n" + `{"attributes": {"a": hunter2}}`), statefile.ErrInvalid, "line 2"},
	{"bad output", `{"version": 4, "outputs": {"o": {"value": "hunter2", "type": "number"}}}`, statefile.ErrInvalid, `"o"`},
	{"deep", withInstances(`{"attributes": {"a": ` + strings.Repeat("[", 2000)), statefile.ErrInvalid, "nested"},
	{"vast number", `{"version": 4, "outputs": {"o": {"value": 1e999999999, "type": "number"}}}`, statefile.ErrInvalid, "limit"},
}

func TestBadFiles(t *testing.T) {
	for _, c := range badFiles {
		_, err := statefile.Decode([]byte(c.data))
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v; want %q, with %q and no value", c.name, err, c.kind, c.says)
		}
	}
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	for path, data := range samples(t, "golden/*.in.json") {
		for end := 1; end < len(bytes.TrimSpace(data)); end++ {
			if _, err := statefile.Decode(data[:end]); !errors.Is(err, statefile.ErrTruncated) {
				t.Fatalf("the first %d bytes of %s: %v", end, path, err)
			}
		}
	}
}

func TestReadFileRefusesAVastFileUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "vast.tfstate")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, statefile.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := statefile.ReadFile(path); !errors.Is(err, statefile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestEncodeRefusesWhatCouldNotBeReadBack(t *testing.T) {
	for _, attributes := range []string{`{"a":`, `[]`} {
		state, err := statefile.Decode([]byte(withInstances(`{}`)))
		if err != nil {
			t.Fatal(err)
		}
		for entry := range state.Entries() {
			state.SetObject(entry.Addr, "", entry.Provider, &statefile.Object{Attributes: []byte(attributes)})
		}
		if _, err := statefile.Encode(state); err == nil || !strings.Contains(err.Error(), "t.n") {
			t.Errorf("%s: got %v", attributes, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples(f, "golden/*.in.json") {
		f.Add(data)
	}
	for _, c := range badFiles {
		f.Add([]byte(c.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		state, err := statefile.Decode(data)
		if err != nil {
			return
		}
		first, err := statefile.Encode(state)
		if err != nil {
			t.Fatalf("what was read cannot be written: %v", err)
		}
		again, err := statefile.Decode(first)
		if err != nil || !again.SameContent(state) || !bytes.Equal(rewrite(t, first), first) {
			t.Fatalf("what was written does not read back (%v):\n%s", err, first)
		}
	})
}

func BenchmarkRewrite(b *testing.B) {
	var resources []string
	for i := range 3000 {
		attributes := `"triggers.%": "38"`
		for k := range 38 {
			attributes += fmt.Sprintf(`, "triggers.key%d": "value-%d-%[1]d"`, k, i)
		}
		resources = append(resources,
			fmt.Sprintf(`"null_resource.r%d.%d": {"primary": {"id": "%d", "attributes": {%s}}}`, i/100, i%100, i, attributes))
	}
	old := []byte(withLegacyResources(strings.Join(resources, ",")))
	current := bytes.ReplaceAll(rewrite(b, old), []byte(`"attributes_flat"`), []byte(`"attributes"`))
	for name, data := range map[string][]byte{"format 3": old, "format 4": current} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				rewrite(b, data)
			}
		})
	}
}
