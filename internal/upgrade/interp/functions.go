package interp

import (
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/hil/ast"
)

// result writes a call of a function of 0.11 with at least one argument, and gives its type.
func (t *Translator) result(c call) Value {
	switch c.node.Func {
	case "abs", "ceil", "floor", "log", "max", "min", "pow", "signum":
		return t.numeric(c)
	case "list":
		return t.list(c)
	case "map":
		return t.object(c)
	case "lookup":
		return t.lookup(c)
	case "element":
		return t.element(c)
	case "coalesce", "coalescelist":
		return t.coalesce(c)
	case "format", "formatlist":
		return t.format(c)
	case "length":
		return t.length(c)
	case "contains":
		return truth(c.code(), atom)
	case "index":
		t.checkOrder(c.args[0])
		return Integer(c.code())
	case "chunklist", "compact", "concat", "distinct", "flatten", "keys", "matchkeys", "merge", "slice", "sort",
		"split", "transpose", "values", "zipmap":
		return collection(c)
	}
	return t.textual(c)
}

func (t *Translator) numeric(c call) Value {
	quirks := c.joined().Quirks & (signs | floatQuirks)
	switch c.node.Func {
	case "ceil", "floor":
		t.checkRounding(c.args[0])
		return c.number(ast.TypeInt, quirks&signs)
	case "signum":
		return c.number(ast.TypeInt, quirks&signs)
	case "log", "pow":
		// Both are still worked out in 64 bits.
		v := c.number(ast.TypeFloat, quirks|Fraction|inexact|AnySign)
		if c.node.Func == "pow" && len(c.args) == 2 {
			v.magnitude = math.Pow(max(c.args[0].magnitude, 2), max(c.args[1].magnitude, 1))
			if quirks == 0 {
				v.Quirks = 0
			}
		}
		return v
	case "abs":
		quirks &^= signs
	}
	return c.number(ast.TypeFloat, quirks)
}

func collection(c call) Value {
	first, last := c.args[0], c.args[len(c.args)-1]
	text := c.text().Type
	switch c.node.Func {
	case "concat":
		v := c.collection(ListOf, c.joined().Element())
		v.filled = slices.ContainsFunc(c.args, func(arg Value) bool { return arg.filled })
		return v
	case "merge":
		return c.collection(MapOf, c.joined().Element())
	case "chunklist":
		return c.collection(ListOf, ListOf(first.Element()))
	case "compact", "sort":
		v := c.collection(ListOf, first.member().Scalar().Stringified())
		if c.node.Func == "sort" {
			v.Quirks = 0
		} else {
			v.List.Quirks &^= Empty
		}
		return v
	case "flatten":
		return c.collection(ListOf, flattened(first.Element()))
	case "keys":
		return Code(c.code(), ListOf(Type{Forms: Text}))
	case "split":
		text.Quirks |= last.Quirks & Empty
		return Value{Code: c.code(), Type: ListOf(text), filled: true}
	case "transpose":
		return c.collection(MapOf, ListOf(text))
	case "zipmap":
		return c.collection(MapOf, last.Element())
	}
	return c.collection(ListOf, first.Element())
}

func flattened(element Type) Type {
	inner := element.List
	element.List = nil
	if inner == nil {
		return element
	}
	return element.Join(flattened(*inner))
}

func (t *Translator) list(c call) Value {
	for i, arg := range c.args {
		c.args[i] = t.Store(t.written(arg), t.at(c.node.Args[i]))
	}
	return Value{Code: c.enclose("[", codes(c.args), "]"), Type: ListOf(c.joined()), filled: len(c.args) > 0}
}

func (t *Translator) object(c call) Value {
	if len(c.args)%2 != 0 {
		t.Note("map needs a value for every key, so this call is left as it was.")
		return Code(c.code(), Opaque())
	}
	var entries []string
	var element Type
	for i := 0; i < len(c.args); i += 2 {
		v := c.args[i+1]
		// Unlike an interpolation, map stored a bool as "1" or "0".
		switch {
		case v.old == ast.TypeBool && v.literal:
			v = FlagLiteral(v.Code == "true")
		case v.old == ast.TypeBool:
			v.Forms, v.Constant = Flag, nil
		}
		v = t.Store(t.written(v), t.at(c.node.Args[i+1]))
		element = element.Join(v.Type)
		entries = append(entries, t.AsKey(c.args[i])+" = "+v.Code)
	}
	if len(entries) == 0 {
		return Code("{}", MapOf(element))
	}
	return Code(c.enclose("{ ", entries, " }"), MapOf(element))
}

func (t *Translator) lookup(c call) Value {
	member := c.args[0].memberAt(c.args[min(1, len(c.args)-1)]).Scalar()
	switch len(c.args) {
	case 2:
		return Code(c.args[0].operand(atom)+"["+c.args[1].Code+"]", member)
	case 3:
		member = member.Join(c.args[2].Type)
	}
	return Code(c.code(), member)
}

func (t *Translator) element(c call) Value {
	t.checkOrder(c.args[0])
	// An empty list was an error here already.
	if unguarded := c.args[0].unguarded; unguarded != nil {
		c.args[0] = *unguarded
	}
	return Code(c.code(), c.args[0].member().Scalar())
}

// coalesce guards against all arguments being empty, which gave an empty result and is now an error.
func (t *Translator) coalesce(c call) Value {
	// try would also hide an error in an argument.
	all := c.enclose("[", codes(c.args), "]")
	v, total := c.collection(ListOf, c.joined().Element()), "concat([for l in "+all+" : l if length(l) > 0], [[]])[0]"
	if c.node.Func == "coalesce" {
		v, total = Code(c.code(), c.joined().Scalar().Stringified()), "concat(compact("+all+`), [""])[0]`
	}
	v.filled = slices.ContainsFunc(c.args, func(arg Value) bool { return arg.filled })
	if v.filled {
		v.Quirks &^= Empty
		return v
	}
	if t.InTemplate {
		t.Note("`%s` in the template is now an error if every argument is empty.", v.Code)
		return v
	}
	guarded := Code(total, v.Type)
	guarded.unguarded = &v
	return guarded
}

func (t *Translator) length(c call) Value {
	if arg := c.args[0]; !arg.IsCollection() && !arg.Opaque {
		t.checkBytes(c)
		c.args[0] = t.asString(arg)
	}
	return Integer(c.code())
}

func (t *Translator) checkBytes(c call) {
	if c.args[0].Quirks&NonASCII != 0 {
		t.Note("`%s` counted bytes in 0.11 and now counts characters, and this string is not all ASCII.", c.code())
	}
}

func (t *Translator) textual(c call) Value {
	v, first := c.text(), c.args[0]
	if strings.HasPrefix(c.node.Func, "file") && first.Constant != nil && t.Read != nil {
		t.Read(first.Constant.Text)
	}
	switch name := c.node.Func; name {
	case "file":
		v.fileName = &first
		if first.Constant != nil && !first.Constant.IsFile {
			v.Constant = &Constant{Text: first.Constant.Text, IsFile: true}
		}
	case "base64encode", "base64sha256", "base64sha512", "md5", "sha1", "sha256", "sha512":
		// file now refuses what is not UTF-8, and normalizes the rest.
		if first.fileName != nil {
			v.Code = "file" + strings.TrimSuffix(name, "encode") + "(" + first.fileName.Code + ")"
		}
		v.Quirks, v.filled = 0, name != "base64encode"
	case "substr":
		t.checkBytes(c)
	case "join", "jsonencode":
		t.checkOrder(c.args[len(c.args)-1])
		// join("", x.*.y) is the idiom for a value that may not exist.
		if name == "join" && first.Quirks&Empty != 0 {
			v.Quirks |= Empty
		}
	case "chomp", "lower", "replace", "title", "trimspace", "upper":
		v.Quirks |= first.Quirks & (Empty | Octal)
		if name != "lower" && (first.Quirks&OddBool != 0 || name == "upper" || name == "title") {
			v.Quirks |= OddBool
		}
	}
	return v
}
