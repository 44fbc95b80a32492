package stack

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// writer writes the values of one declaration.
type writer struct {
	*document
	// owner names the declaration, and uses gathers the resources that it refers to.
	owner string
	uses  []*Resource
}

func (w *writer) fail(problem string) { w.errs = append(w.errs, errors.New(w.owner+" "+problem)) }

// use records a dependency, and gives its address.
func (w *writer) use(resource *Resource) string {
	switch {
	case resource == nil:
		w.fail("depends on a nil resource")
	case resource.addr.Type == "":
		w.fail("depends on a resource that was never declared")
	case !w.declared[resource]:
		w.fail("depends on " + resource.Address() + ", which is not declared in this stack")
	default:
		w.uses = append(w.uses, resource)
		return resource.Address()
	}
	return "null"
}

// structure gives a value in Terraform's JSON syntax. Lists and maps stay JSON, so that the
// provider's schema can take them for blocks; all else is an expression in a string.
func (w *writer) structure(value Value) json.RawMessage {
	switch value = w.unpacked(value); value.kind {
	case null:
		return json.RawMessage("null")
	case list:
		elements := make([]json.RawMessage, len(value.elements))
		for i, element := range value.elements {
			elements[i] = w.structure(element)
		}
		return encode(elements)
	case object:
		members := make(map[string]json.RawMessage, len(value.members))
		for _, key := range slices.Sorted(maps.Keys(value.members)) {
			members[w.template(key)] = w.structure(value.members[key])
		}
		return encode(members)
	}
	if value.kind == literal && value.literal.Type() == cty.String {
		return encode(w.template(value.literal.AsString()))
	}
	return encode("${" + w.expression(value) + "}")
}

// unpacked gives a literal collection as a list or a map of literals.
func (w *writer) unpacked(value Value) Value {
	if value.kind != literal && value.kind != secret {
		return value
	}
	whole := value.literal
	switch {
	case whole == cty.NilVal || whole.ContainsMarked() || !whole.IsWhollyKnown() || whole.Type().IsCapsuleType():
		w.fail("has a value that is marked, unknown or no plain data")
		return Value{}
	case whole.IsNull():
		return Value{}
	case value.kind == secret || !whole.CanIterateElements():
		return value
	case whole.Type().IsMapType() || whole.Type().IsObjectType():
		value = Value{kind: object, members: map[string]Value{}}
		for key, member := range whole.AsValueMap() {
			value.members[key] = Literal(member)
		}
	default:
		value = Value{kind: list}
		for _, element := range whole.AsValueSlice() {
			value.elements = append(value.elements, Literal(element))
		}
	}
	return value
}

// expression gives a value that is no collection in the native syntax.
func (w *writer) expression(value Value) string {
	switch value = w.unpacked(value); {
	case value.kind == reference:
		text := w.use(value.from)
		for i, step := range value.path {
			if name := w.expression(Literal(step)); i == 0 && hclsyntax.ValidIdentifier(step.AsString()) {
				text += "." + step.AsString()
			} else {
				text += "[" + name + "]"
			}
		}
		return text
	case value.kind == concatenation:
		parts := make([]string, len(value.elements))
		for i, part := range value.elements {
			parts[i] = w.expression(part)
		}
		return `join("", [` + strings.Join(parts, ", ") + "])"
	case value.kind == secret:
		name := fmt.Sprintf("stack_secret_%d", len(w.secrets)+1)
		w.secrets[name] = value.literal
		return "var." + name
	case value.kind != literal:
		w.fail("has a list, a map or null where text or a number is needed")
		return "null"
	case value.literal.Type() == cty.String:
		return w.quoted(value.literal.AsString())
	case value.literal.Type() == cty.Bool:
		return fmt.Sprint(value.literal.True())
	case value.literal.AsBigFloat().IsInf():
		w.fail("has an infinite number")
		return "null"
	default:
		return value.literal.AsBigFloat().Text('f', -1)
	}
}

// template gives text as a template that evaluates to just that text.
func (w *writer) template(text string) string {
	if !strings.ContainsAny(text, "$%") && !strings.HasPrefix(text, "\ufeff") && utf8.ValidString(text) {
		return text
	}
	return "${" + w.quoted(text) + "}"
}

// quoted escapes every character that could start a template sequence, whatever stands beside it.
func (w *writer) quoted(text string) string {
	if !utf8.ValidString(text) {
		w.fail("has text that is not valid UTF-8")
	}
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(`$%"\`, r) || !unicode.IsPrint(r) {
			fmt.Fprintf(&out, `\U%08x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// encode is given only strings, booleans, JSON, and maps and slices of those, so it cannot fail.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
