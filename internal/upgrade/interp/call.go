package interp

import (
	"strings"

	"github.com/hashicorp/hil/ast"
)

// call is a function call whose arguments have been translated, but not converted.
type call struct {
	node *ast.Call
	args []Value
}

// parameters gives a letter for each parameter of a function of 0.11, the last for any further arguments too:
//
//	s  text, or a collection of texts   i  an integer   -  anything, passed through
//	S  the same, as real strings        f  a float
func parameters(function string) string {
	switch function {
	case "base64decode", "base64encode", "base64gzip", "base64sha256", "base64sha512", "basename", "bcrypt", "chomp",
		"cidrnetmask", "compact", "dirname", "file", "filebase64sha256", "filebase64sha512", "filemd5",
		"filesha1", "filesha256", "filesha512", "join", "lower", "md5", "pathexpand", "replace", "rsadecrypt", "sha1",
		"sha256", "sha512", "sort", "split", "timeadd", "timestamp", "title", "transpose", "trimspace", "upper",
		"urlencode", "uuid":
		return "s"
	case "coalesce", "contains", "distinct", "index", "jsonencode", "matchkeys":
		return "S"
	case "abs", "ceil", "floor", "log", "max", "min", "pow":
		return "f"
	case "cidrhost", "cidrsubnet", "substr":
		return "si"
	case "indent":
		return "is"
	case "signum":
		return "i"
	case "element", "slice":
		return "-i"
	case "chunklist":
		return "Si"
	case "lookup":
		return "-s"
	case "zipmap", "format", "formatlist":
		return "s-"
	case "coalescelist", "concat", "flatten", "keys", "length", "list", "map", "merge", "values":
		return "-"
	}
	return ""
}

func (t *Translator) call(node *ast.Call) Value {
	c, kinds := call{node: node}, parameters(node.Func)
	t.calls = append(t.calls, node.Func)
	for i, arg := range node.Args {
		v := t.expression(arg)
		if kinds != "" {
			v = t.argument(node.Func, v, kinds[min(i, len(kinds)-1)])
		}
		c.args = append(c.args, v)
	}
	t.calls = t.calls[:len(t.calls)-1]
	if kinds == "" {
		t.Note("Terraform 0.11 had no function %s, so this call is left as it was.", node.Func)
		return Code(c.code(), Opaque())
	}
	if len(c.args) == 0 && node.Func != "list" && node.Func != "map" {
		return c.text()
	}
	return t.result(c)
}

func (t *Translator) argument(function string, v Value, kind byte) Value {
	switch kind {
	case 's':
		return t.AsText(t.written(v))
	case 'S':
		if v.leaves().Opaque && function != "coalesce" {
			t.Note("In 0.11 `%s` held only strings. If it now holds numbers or bools, convert them with tostring.", v.Code)
			return v
		}
		return t.asString(t.written(v))
	case 'i':
		return t.asInteger(v)
	case 'f':
		return t.asNumber(v)
	}
	return v
}

// code writes the call under its own name.
func (c call) code() string { return c.enclose(c.node.Func+"(", codes(c.args), ")") }

// enclose writes a list of items: one a line, if the arguments were on lines of their own.
func (c call) enclose(opening string, items []string, closing string) string {
	if n := len(c.node.Args); n > 0 && c.node.Args[n-1].Pos().Line > c.node.Pos().Line {
		separator := ",\n"
		if closing == " }" {
			separator = "\n"
		}
		return strings.TrimSpace(opening) + "\n" + strings.Join(items, separator) + separator + strings.TrimSpace(closing)
	}
	return opening + strings.Join(items, ", ") + closing
}

// joined is the type of any of the arguments.
func (c call) joined() Type {
	var all Type
	for _, arg := range c.args {
		all = all.Join(arg.Type)
	}
	return all
}

// text is the call of a function that makes a string out of its arguments.
func (c call) text() Value {
	return Code(c.code(), Type{Forms: Text, Quirks: c.joined().leaves().Quirks & (signs | NonASCII)})
}

func (c call) number(old ast.Type, quirks Quirks) Value {
	t := Type{Forms: Number, Quirks: quirks, magnitude: c.joined().magnitude}
	return Value{Code: c.code(), Type: t, old: old, filled: true}
}

// collection is the call of a function that gives a collection, even where its argument is opaque.
func (c call) collection(of func(Type) Type, element Type) Value {
	t := of(element)
	t.Quirks = c.joined().Quirks & Unordered
	return Code(c.code(), t)
}
