package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/config"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	local := func(expr string) files { return files{"main.tf": "locals {\na = " + expr + "\n}\n"} }
	many := func(text string) string { return strings.Repeat(text, 200_000) }
	chain := func(levels, calls int) files {
		contents := files{}
		for level, dir := 0, ""; level < levels; level, dir = level+1, dir+"m/" {
			for call := range calls {
				contents[dir+"main.tf"] += fmt.Sprintf("module \"m%d\" { source = \"./m\" }\n", call)
			}
			contents[dir+"m/main.tf"] = ""
		}
		return contents
	}
	for name, c := range map[string]struct {
		contents files
		want     string
	}{
		"brackets":          {local(many("[")), "500 levels"},
		"closers in text":   {local(many(`[")]}", /* ] */ `)), "500 levels"},
		"after a heredoc":   {local("[<<-EOT\n\"\n  EOT\n," + many("(")), "500 levels"},
		"templates":         {local(many(`"${`)), "500 levels"},
		"directives":        {local(`"` + many("%{if a}") + `"`), "10000 operators"},
		"negations":         {local(many("!") + "true"), "10000 operators"},
		"sum":               {local("(" + many("1 +\n") + "1)"), "10000 operators"},
		"conditionals":      {local(many("a == b ? 1 : ") + "0"), "10000 operators"},
		"indexes":           {local("a" + many("[*]")), "10000 operators"},
		"exponent":          {local("1.5e+999999999"), "exponent"},
		"tokens":            {local("[" + strings.Repeat("1,", 1_000_001) + "]"), "2000000 tokens"},
		"JSON":              {files{"main.tf.json": many(`{"a":`)}, "500 levels"},
		"template in JSON":  {files{"main.tf.json": `{"locals": {"a": "\u0024{` + many("(") + `"}}`}, "500 levels"},
		"type in JSON":      {files{"main.tf.json": `{"variable": {"a": {"type": "` + many("list(") + `"}}}`}, "500 levels"},
		"size":              {files{"main.tf": strings.Repeat(" ", config.MaxFileSize+1)}, "32 MiB"},
		"depth of modules":  {chain(70, 1), "64 modules"},
		"number of modules": {chain(3, 100), "50000 module calls"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, diags := config.Load(t.Context(), inMemory(t, c.contents)); !strings.Contains(diags.Error(), c.want) {
				t.Errorf("got %.300v", diags)
			}
		})
	}
}

func TestTextThatOnlyLooksDeepIsAccepted(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 10_001) }
	mustLoad(t, inMemory(t, files{
		"a.tf": "# " + many("(") + "\nlocals {\na = \"" + many(`[\"$${`) + "\"\nb = <<EOT\n" + many(`{"(`) + "\nEOT\n" +
			"c = [" + many("-1,") + "]\nd = \"" + strings.Repeat("%{if true}a%{endif}", 1000) + "\"\ne12345 = 1e300\n}\n",
		"b.tf.json": `{"locals": {"j": "` + many(`([\"`) + `"}}`,
	}))
}
