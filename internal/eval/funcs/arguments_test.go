package funcs_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

// The expressions that generated calls take their arguments from.
var (
	someStrings = []string{
		`""`, `" "`, `"a"`, `"b"`, `"abc"`, `"Hello, World"`, `" two\nlines\r\n"`, `"é"`,
		`"e\u0301x"`, `"日本語"`, `"👩‍👩‍👧 ß ǆ"`, `","`,
		`"0"`, `"-12"`, `"1.5"`, `"ff"`, `"true"`, `"a/b/../c.txt"`, `"/"`, `"aGk="`, `"/w=="`, `"id-${local.later}"`,
	}
	someNumbers = []string{
		"0", "1", "1", "2", "2", "3", "4", "8", "16", "-1", "-2", "0.5", "-2.5", "1e-30", "33", "255", "256", "1025",
		"4294967296", "9223372036854775808", "-1e30", "123456789012345678901234567890.5", "1e400", `"2"`,
	}
	someSequences = []string{
		`[]`, `["a"]`, `["b", "a", "b", ""]`, `["a", "b"]`, `[1, 2, 3]`, `[0.1, "0.2"]`,
		`[true, false]`, `[true, "true"]`, `[false, null]`, `["a", null]`, `[null]`,
		`[1, "a", true]`, `[[1], [2, [3]], []]`, `[{a = 1}, {a = "b"}]`, `tolist([])`, `tolist(["é", "z", "a"])`, `tolist([3, 1])`, `toset([])`,
		`toset(["b", "a"])`, `toset([10, 9])`, `toset(["a"])`, `["a", local.later]`,
		`[local.later]`, `toset(["a", local.later])`, `[local.later == "x", true]`,
		`[false, local.later == "x"]`, `["a", sensitive("b")]`, `tolist([sensitive("a")])`,
		`[var.fleeting, "a"]`, `split(",", local.later)`, `local.no_list`,
	}
	someMaps = []string{
		`{}`, `{a = 1}`, `{a = "x", b = null}`, `{b = [1], "é" = {c = true}}`,
		`tomap({})`, `tomap({a = "x", abc = "y"})`, `{a = ["x", "y"], b = ["x"]}`,
		`{a = [], b = [null]}`, `{a = local.later, b = "b"}`, `{a = [local.later]}`,
		`tomap({a = "x", b = local.later})`, `{a = sensitive("x"), b = "y"}`,
		`tomap({a = var.fleeting, b = "y"})`, `local.no_object`,
	}
	someOddities = []string{
		"null", "tostring(null)", "true", "local.later", "local.later_any", "length(local.later)", "sensitive(null)", "var.fleeting",
	}

	// byParameter has further arguments for the parameters that want text of a certain form.
	byParameter = map[string][]string{
		"cidr": {`"10.0.0.0/8"`, `"10.1.2.3/24"`, `"010.001.0.0/016"`, `"0.0.0.0/0"`,
			`"192.168.0.1/32"`, `"255.255.255.0/24"`, `"fd00:fd12::/56"`, `"::/0"`,
			`"::ffff:10.0.0.0/104"`, `"00fd0::/16"`, `"10.0.0.0"`, `"10.0.0.0/33"`},
		"time": {`"2024-02-29T23:59:59Z"`, `"2024-03-01T01:59:59+02:00"`, `"0001-01-01T00:00:00.5Z"`, `"2023-02-29T00:00:00Z"`, `"2024-01-01"`,
			`"2024-01-01T1:00:00Z"`, `"2024-01-01T00:00:00,5Z"`, `"2024-01-01T00:00:00+24:00"`},
		"duration":   {`"1h30m"`, `"-1.5s"`, `"0"`, `"1d"`},
		"formatdate": {`"YYYY-MM-DD hh:mm:ss ZZZ"`, `"EEE, D MMM YY H aa 'at' Z"`, `"Y"`},
		"format":     {`"%s"`, `"%d-%05.1f"`, `"%v %#v"`, `"%[2]s%[1]q"`, `"%-6s|%t"`, `"%x %e %%"`, `"%"`, `"%.2s"`},
		"pattern":    {`"[a-z]+"`, `"(a)|(b)"`, `"(?P<x>.)(?P<y>.)?"`, `"("`, `"^"`},
		"substr":     {`"/[a-z]/"`, `"/(.)(b)/"`, `"//"`, `"/(/"`},
		"replace":    {`"$1"`, `"$${2}x"`},
		"encoding":   {`"UTF-8"`, `"UTF-16LE"`, `"utf-16"`, `"ISO-8859-1"`, `"Shift_JIS"`, `"UTF-7"`, `"US-ASCII"`},
		"source":     {`"aABpAA=="`, `"6Q=="`, `"77+9"`, `""`},
		"namespace":  {`"dns"`, `"x500"`, `"6ba7b810-9dad-11d1-80b4-00c04fd430c8"`, `"urn:uuid:6ba7b810-9dad-11d1-80b4-00c04fd430c8"`},
		"jsondecode": {`"{\"a\": [1, null, 1e40]}"`, `"{\"a\": 1, \"a\": \"x\"}"`, `"null"`, `"[1,]"`},
		"yamldecode": {`"a: &x [1, no]\nb: *x"`, `"<<: [{a: 1}]"`, `"- 0o17\n- 1_000"`, `"a: !!binary aGk="`},
		"csvdecode":  {`"a,b\n1,2"`, `"a\n\"x"`, `"a,a"`},
		"type": {
			"string", "number", "any", "list(string)", "set(any)", "map(string)",
			"object({a = optional(string)})", `object({z = optional(number, 1)})`, "tuple([string])",
		},
		"path": {
			`"files/text.txt"`, `"files/bom.txt"`, `"files/binary"`, `"files"`,
			`"files/none/../text.txt"`, `"files/text.txt/x"`, `"files/link"`, `"~/x"`, `"~x"`,
		},
		"templatefile": {`"files/a.tftpl"`, `"files/text.txt"`, `"files/whole.tftpl"`},
		"template": {
			"local.template", "local.templates[0]", "local.templates[1]",
			"local.templates[2]", "local.templates[3]", "local.later", "local.later_any",
		},
	}
)

type generator struct{ *rand.Rand }

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

// call writes a call that mostly, but not always, fits the signature.
func (g generator) call(name string, signature *tfjson.FunctionSignature) string {
	params := slices.Clone(signature.Parameters)
	if signature.VariadicParameter != nil {
		params = append(params, slices.Repeat([]*tfjson.FunctionParameter{signature.VariadicParameter}, g.IntN(4))...)
	}
	args := make([]string, len(params))
	for i, param := range params {
		args[i] = g.argument(name, i, param)
		if g.IntN(10) == 0 {
			args[i] = "sensitive(" + args[i] + ")"
		}
	}
	call := fmt.Sprintf("%s(%s)", name, strings.Join(args, ", "))
	if strings.Contains(call, "later") && g.IntN(3) == 0 {
		call += " == null"
	}
	return call
}

func (g generator) argument(function string, position int, param *tfjson.FunctionParameter) string {
	special := byParameter[param.Name]
	switch {
	case position == 0 && byParameter[function] != nil:
		special = byParameter[function]
	case position == 0 && strings.HasPrefix(function, "cidr"):
		special = byParameter["cidr"]
	case strings.HasPrefix(param.Name, "timestamp"):
		special = byParameter["time"]
	}
	switch dice := g.IntN(10); {
	case dice == 0:
		return g.pick(someOddities)
	case dice == 1:
	case special != nil && dice < 9:
		return g.pick(special)
	case param.Type == cty.String || param.Name == "key":
		return g.pick(someStrings)
	case param.Type == cty.Number:
		return g.pick(someNumbers)
	case param.Type.IsMapType() || slices.Contains([]string{"inputMap", "mapping", "maps", "vars"}, param.Name):
		return g.pick(someMaps)
	case param.Type.IsCollectionType() || slices.Contains([]string{"list", "seqs", "sets", "values"}, param.Name):
		return g.pick(someSequences)
	}
	return g.pick([][]string{someStrings, someNumbers, someSequences, someMaps}[g.IntN(4)])
}
