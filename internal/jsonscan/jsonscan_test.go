package jsonscan

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzAgreesWithEncodingJSON holds the scanner and the writer to the library that Terraform's files come from.
func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e+3, true, false, null, {}, []], "long enough for a word": "é\u00e9\ud83d\ude00\ud800\n<&>\u2028"}`,
		`"\x"`, `01`, `[1,]`, `{"a" 1}`, `{"a":1,}`, "\"\t\"", `nul`, `1 2`,
		`-`, `1.`, "\x00", ``, `"\u12"`, `"\u007f\b"`, `[[[["          "]]]]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := Check(data)
		if err != nil && strings.Contains(err.Error(), "limit") {
			return
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("Check gives %v, and json.Valid %t", err, json.Valid(data))
		}
		if quoted, _ := json.Marshal(string(data)); !bytes.Equal(AppendText(nil, string(data)), quoted) {
			t.Fatalf("AppendText gives %s, not %s", AppendText(nil, string(data)), quoted)
		}
		if err != nil || !utf8.Valid(data) {
			return
		}
		var text string
		if json.Unmarshal(data, &text) == nil && New(data).Text() != text {
			t.Fatalf("Text gives %q, not %q", New(data).Text(), text)
		}
		var compact, indented bytes.Buffer
		if json.Compact(&compact, data) != nil || json.Indent(&indented, compact.Bytes(), "", "  ") != nil ||
			strings.Contains(indented.String(), indentation+" ") {
			return
		}
		w := NewWriter(2, 0)
		w.Raw(compact.Bytes())
		if got, err := w.Finish(); err != nil || string(got) != indented.String()+"\n" {
			t.Fatalf("Raw gives %s (%v), not %s", got, err, &indented)
		}
		if !Equal(data, Canonical(data)) {
			t.Fatalf("%s does not equal the value that it came from", Canonical(data))
		}
	})
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":"\u003c"}`, ` { "b": "<", "a": 1.0 }`, true},
		{`1e3`, `1000`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`{"a":null}`, `{}`, false},
		{`[1,2]`, `[2,1]`, false},
		{`[1]`, `[1,null]`, false},
		{`"1"`, `1`, false},
		{``, `null`, false},
	} {
		if Equal([]byte(c.a), []byte(c.b)) != c.want {
			t.Errorf("Equal(%s, %s): want %t", c.a, c.b, c.want)
		}
	}
}
