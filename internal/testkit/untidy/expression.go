package untidy

import (
	"regexp"
	"slices"
	"strings"
)

// kind is what an expression gives. In a form, <text> stands for an expression of that kind.
type kind string

const (
	text       kind = "text"
	maybeText  kind = "maybe"
	truth      kind = "flag"
	number     kind = "number"
	list       kind = "list"
	dictionary kind = "map"
	// rules is a list of objects with optional attributes, and settings one such object or null.
	rules    kind = "rules"
	settings kind = "settings"
	// loose is an object of type any, whose attributes come and go.
	loose    kind = "loose"
	anything kind = "any"
)

// taint is what a value may be. As a limit, it is what the value is allowed to be.
type taint struct{ unknown, secret bool }

func (t taint) or(other taint) taint {
	return taint{t.unknown || other.unknown, t.secret || other.secret}
}

func (t taint) within(limit taint) bool { return t.or(limit) == limit }

// symbol is an expression that refers to something, such as "var.name" or "one(test_object.a[*].id)".
type symbol struct {
	id, text string
	kind     kind
	taint    taint
	// weight is how often it is picked, beside others.
	weight int
}

func literals(k kind) []string {
	return map[kind][]string{
		text:       {`"a"`, `"b"`, `"Ab"`, `""`, `"1"`, `"a,b"`, `"two\nlines"`},
		maybeText:  {`null`, `null`, `"a"`, `""`},
		truth:      {`true`, `true`, `true`, `true`, `true`, `false`},
		number:     {`0`, `1`, `2`, `2`},
		list:       {`[]`, `["a"]`, `["a", "b"]`, `["b", "c", "a"]`},
		dictionary: {`{}`, `{ a = "1" }`, `{ a = "2", "b.c" = "b" }`, `{ Name = "", c = "a" }`},
		rules:      {`[]`, `[]`, `[{ name = "a" }]`, `[{ name = "a", size = "l" }, { name = "b", tags = { a = "1" } }]`},
		settings:   {`null`, `null`, `{ name = "a" }`, `{ name = "b", size = null, tags = {} }`},
		loose:      {`{}`, `{}`, `{ name = "a" }`, `{ name = "b", on = true, items = ["a", "b"], inner = { size = 2 } }`, `{ items = [] }`},
		anything:   {`null`, `{}`, `[]`, `{ "a.b" = null }`},
	}[k]
}

func forms(k kind) []string {
	return map[kind][]string{
		text: {
			`"${<text>}-${<text>}"`, `coalesce(<maybe>, <text>, "none")`, `try(<list>[0], <text>)`, `lookup(<map>, "a", <text>)`,
			`element(concat(<list>, [""]), <number>)`, `join(",", <list>)`, `(<flag> ? <text> : <text>)`, `format("%s-%02d", <text>, <number>)`,
			`try(<loose>.name, <text>)`, `jsonencode(<any>)`, `lower(<text>)`, `try(coalesce(<maybe>, <maybe>), "")`, `tostring(<number>)`,
			`try(<rules>[0].name, "")`, `"%{if <flag>}a%{else}${<text>}%{endif}"`, `replace(<text>, "/[^a-z]/", "-")`,
			`try(tostring(<loose>.inner.size), "")`, `substr(md5(<text>), 0, 4)`, `basename(path.module)`, `try(nonsensitive(<text>), "a")`,
		},
		maybeText: {
			`<text>`, `<text>`, `(<flag> ? <text> : null)`, `try(<list>[1], null)`, `lookup(<map>, "c", null)`, `try(<settings>.size, null)`,
			`try(<loose>.name, null)`, `lookup(<loose>, "name", null)`, `one([for r in <rules> : r.name if r.name == "a"])`,
			`try(coalesce(<maybe>, <maybe>), null)`, `try(<loose>["other"], <maybe>)`,
		},
		truth: {
			`(<maybe> != null)`, `(length(<list>) > 0)`, `(<flag> && <flag>)`, `(<flag> || <flag>)`, `!<flag>`, `contains(<list>, "a")`,
			`can(<map>["a"])`, `try(<loose>.on, false)`, `(<text> != "")`, `(length(keys(<loose>)) > 0)`, `(<settings> == null)`,
			`alltrue([for v in <list> : v != ""])`, `can(regex("^a", <text>))`,
		},
		number: {`min(length(<list>), 3)`, `(<flag> ? 1 : 0)`, `max(<number>, <number>)`, `min(length(<map>), 2)`, `length(<rules>)`},
		list: {
			`[<text>]`, `concat(<list>, <list>)`, `compact([<maybe>, <maybe>])`, `(<flag> ? <list> : [])`, `keys(<map>)`, `values(<map>)`,
			`[for v in <list> : upper(v) if v != ""]`, `distinct(flatten([<list>, [<list>]]))`, `coalescelist(<list>, ["z"])`,
			`try(<loose>.items, [])`, `(<rules>[*].name)`, `split(",", <text>)`, `sort(<list>)`, `tolist(toset(<list>))`, `(<settings>[*].name)`,
		},
		dictionary: {
			`merge(<map>, <map>)`, `merge({ Name = <text> }, <map>)`, `{ a = <text>, b = <text> }`, `(<flag> ? <map> : {})`,
			`{ for k, v in <map> : k => v if v != "" }`, `{ for i, v in <list> : "k${i}" => v }`, `{ for r in <rules> : r.name => "a" }`,
			`merge(<map>, try(<settings>.tags, null), {})`, `merge([for v in <list> : { a = v }]...)`, `tomap({ a = <text> })`,
		},
		rules:    {`[for r in <rules> : r if <flag>]`, `[{ name = "a", size = <maybe> }]`, `[for i in range(<number>) : { name = "r${i}" }]`},
		settings: {`(<flag> ? { name = <text> } : null)`, `{ name = <text>, tags = <map> }`, `try(<rules>[0], null)`},
		loose:    {`{ name = <text>, items = <list> }`, `merge(<loose>, { on = <flag> })`, `{ for k, v in <loose> : k => v if <flag> }`},
		anything: {`<maybe>`, `<list>`, `<map>`, `<rules>`, `<settings>`, `<loose>`, `{ a = <maybe>, b = <list> }`, `[<flag>, <number>]`},
	}[k]
}

// carelessForms work only with some values.
func carelessForms(k kind) []string {
	return map[kind][]string{
		text:       {`<list>[0]`, `<map>["a"]`, `<settings>.name`, `"x${<maybe>}"`, `element(<list>, 1)`, `<loose>.name`, `coalesce(<maybe>)`},
		maybeText:  {`<settings>.size`, `one(<list>)`, `<rules>[0].size`},
		truth:      {`<loose>.on`, `(length(<maybe>) > 0)`},
		number:     {`tonumber(<text>)`, `index(<list>, "a")`},
		list:       {`<loose>.items`, `slice(<list>, 0, 1)`, `keys(<settings>.tags)`},
		dictionary: {`<rules>[0].tags`, `zipmap(<list>, <list>)`},
	}[k]
}

// writer writes the expressions of one argument.
type writer struct {
	dice
	symbols []symbol
	limit   taint
	// carelessness is the chance, in percent, of an expression that ignores the limit or works only with some values.
	carelessness int
	// used is the taint of what has been written.
	used taint
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

// fill writes an expression in the place of each placeholder.
func (w *writer) fill(form string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(name string) string { return w.expression(kind(strings.Trim(name, "<>")), depth) })
}

func (w *writer) write(form string) string { return w.fill(form, 2) }

func (w *writer) expression(k kind, depth int) string {
	careless, compound, literal, draw := w.IntN(1000) < 10*w.carelessness+1, w.percent(45), w.percent(12), w.Uint64()
	switch {
	case careless && depth > 0 && carelessForms(k) != nil:
		if written := w.fill(choose(w.dice, carelessForms(k)...), 0); strings.Contains(written, "var.") {
			return written
		}
	case compound && depth > 0:
		return w.fill(choose(w.dice, forms(k)...), depth-1)
	}
	value := choose(w.dice, literals(k)...)
	if picked, ok := w.pick(k, draw, careless); ok && !literal {
		w.used = w.used.or(picked.taint)
		return picked.text
	}
	return "(" + value + ")"
}

// pick mostly gives the same symbol again after others have come or gone.
func (w *writer) pick(k kind, draw uint64, careless bool) (best symbol, found bool) {
	var highest uint64
	for _, s := range w.symbols {
		fits := s.kind == k || k == anything || k == maybeText && s.kind == text
		if !fits || !careless && !s.taint.within(w.limit) {
			continue
		}
		for n := range max(s.weight, 1) {
			if score := rank(draw+uint64(n), s.id); score >= highest {
				best, found, highest = s, true, score
			}
		}
	}
	return best, found
}

// with gives the symbols and some more, which hold only in one place and are favoured there.
func with(symbols []symbol, t taint, more map[string]kind) []symbol {
	symbols = slices.Clip(symbols)
	for expression, k := range more {
		symbols = append(symbols, symbol{id: expression, text: expression, kind: k, taint: t, weight: 4})
	}
	return symbols
}
