package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/config"
)

func declare(t *testing.T, body string) *config.Variable {
	return mustLoad(t, inMemory(t, files{"main.tf": "variable \"v\" {\n" + body + "\n}"})).Module.Variables["v"]
}

func TestTextBecomesTheVariablesValue(t *testing.T) {
	for _, c := range []struct{ body, text, want string }{
		{"", "[1]", `"[1]"`},
		{"type = any", "[1]", "[1]"},
		{"type = number", "1e2", "100"},
		{"type = list", `[1, "a"]`, `["1","a"]`},
		{"type = object({ a = optional(number, 7) })", "{ b = 1 }", `{"a":7}`},
		{"type = list(string)\ndefault = [1]", "null", "null"},
		{"type = list(string)\ndefault = [1]\nnullable = false", "null", `["1"]`},
		{"type = list(string)\nnullable = false", "null", "it must not be null"},
		{"type = map(number)", `{ key = "x" }`, `at ["key"]: a number is required`},
		{"type = map(number)\nsensitive = true", `{ key = "x" }`, "map(number) required"},
	} {
		v := declare(t, c.body)
		given, diags := v.ParseText(c.text)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		value, err := v.Convert(given)
		got := fmt.Sprint(err)
		if err == nil {
			data, _ := ctyjson.Marshal(value, value.Type())
			got = string(data)
		}
		if got != c.want {
			t.Errorf("%q with %s gives %s, want %s", c.body, c.text, got, c.want)
		}
	}
}

func TestBadSecretTextIsNotRepeated(t *testing.T) {
	_, diags := declare(t, "type = list(string)\nsensitive = true").ParseText("swordfish(")
	if !diags.HasErrors() || strings.Contains(diags.Error(), "swordfish") {
		t.Errorf("got %v", diags)
	}
}

func TestReadValues(t *testing.T) {
	dir := inMemory(t,
		files{"a.tfvars": "\ufeffa = [1]\r\n", "a.json": `{"a": "${b}"}`, "blocks": `variable "a" {}`, "call": "a = upper(1)"}).Dir
	for name, want := range map[string]cty.Value{"a.tfvars": cty.TupleVal([]cty.Value{cty.NumberIntVal(1)}), "a.json": cty.StringVal("${b}")} {
		if got, _, diags := config.ReadValues(dir, name); len(diags) > 0 || len(got) != 1 || !got[0].Value.RawEquals(want) {
			t.Errorf("%s gives %#v, %v", name, got, diags)
		}
	}
	for name, want := range (files{
		"blocks": "belong in .tf files", "call": "Function calls not allowed", "absent": "absent: file does not exist",
	}) {
		if _, _, diags := config.ReadValues(dir, name); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s gives %v", name, diags)
		}
	}
}
