package compare

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const sample = `{"format_version":"1.2","planned_values":{},
"resource_changes":[{"address":"x_y.a","provider_name":"registry.terraform.io/a/x","change":{"actions":["update"],
	"before":{"n":1},"after":{"n":1000,"tags":{"a b":"c"},"list":[1,null],"key":{"inner":"hunter2"}},
	"after_unknown":{"id":true,"list":[false,true]},"before_sensitive":{},"after_sensitive":{"key":true},
	"replace_paths":[["p"],["q"]]}}],
"output_changes":{"o":{"actions":["create"],"after":"hunter3","after_sensitive":true}},
"checks":[{"address":{"to_display":"check.c"},"status":"pass"}]}`

func TestPlans(t *testing.T) {
	const secret, another = "(sensitive value)", "(another sensitive value)"
	for _, test := range []struct {
		from, to string
		want     []Difference
	}{
		{`1000`, `1e3`, nil},
		{`terraform.io`, `opentofu.org`, nil},
		{`[["p"],["q"]]`, `[["q"], ["p"]]`, nil},
		{`"before_sensitive":{}`, `"before_sensitive":{"n":false}`, nil},
		{`["update"]`, `["delete","create"]`, []Difference{{"x_y.a", "action", "update", "delete, then create"}}},
		{`1000`, `"1000"`, []Difference{{"x_y.a", "after.n", "1000", `"1000"`}}},
		{`"c"}`, `"d"}`, []Difference{{"x_y.a", `after.tags["a b"]`, `"c"`, `"d"`}}},
		{`"id":true,`, ``, []Difference{{"x_y.a", "after.id", "(known after apply)", none}}},
		{`[false,true]`, `[false,false]`, []Difference{{"x_y.a", "after.list[1]", "(known after apply)", "null"}}},
		{`"inner"`, `"other"`, []Difference{{"x_y.a", "after.key", secret, another}}},
		{`{"key":true}`, `{}`, []Difference{{"x_y.a", "after.key", "sensitive", "not sensitive"}}},
		{`hunter3`, `hunter4`, []Difference{{"output.o", "after", secret, another}}},
		{`"after":{`, `"after":null,"x":{`, []Difference{{"x_y.a", "after", secret, another}}},
		{`x_y.a`, `x_y.b`, []Difference{{"x_y.a", "action", "update", none}, {"x_y.b", "action", none, "update"}}},
		{`"pass"`, `"fail"`, []Difference{{"check.c", "conditions", "pass", "fail"}}},
		{`"planned_values"`, `"errored":true,"planned_values"`, []Difference{{"the plan", "outcome", "succeeds", "fails"}}},
	} {
		got := Plans(mustParse(t, sample), mustParse(t, strings.Replace(sample, test.from, test.to, 1)))
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s to %s:\n%s", test.from, test.to, diff)
		}
	}
}

func mustParse(t *testing.T, text string) *Document {
	t.Helper()
	document, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestParseAsShellsSave(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"\ufeff" + sample, utf16} {
		if got := Plans(mustParse(t, text), mustParse(t, sample)); got != nil {
			t.Error(got)
		}
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"PK\x03\x04":                           "a saved plan",
		`{"format_version":"1.0"}`:             "describes the state",
		"{\"type\":\"a\"}\n{\"type\":\"b\"}\n": "line 2",
		sample[:200]:                           "not one whole JSON document",
		`{"resource_changes":"hunter2"}`:       "not in the shape of a plan",
		strings.Replace(sample, "1.2", "2", 1): `format "2"`,
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}
