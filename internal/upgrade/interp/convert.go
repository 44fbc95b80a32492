package interp

import (
	"strconv"

	"github.com/hashicorp/hil/ast"
	"github.com/zclconf/go-cty/cty"
)

// From this size on, 0.11 wrote a float with an exponent.
const exponentFrom = 1e6

// Store is a value as it is kept in a variable, a local, an output or a collection.
func (t *Translator) Store(v Value, at Place) Value {
	switch {
	case v.IsCollection() || v.Opaque || v.Forms&^Text == 0:
	case t.Pins.text[at]:
		return t.asString(v)
	default:
		v.sites = &origin{place: at, forms: v.Forms}
	}
	return v
}

// Convert is a value for an argument of a type. Each scalar in it is converted to the primitive type within want.
func (t *Translator) Convert(v Value, want cty.Type) Value {
	for want.IsCollectionType() {
		want = want.ElementType()
	}
	switch {
	case want == cty.DynamicPseudoType || v.Opaque && !v.IsCollection():
		return v
	case v.IsCollection() && want == cty.Bool:
		if v.leaves().Forms&Number != 0 {
			return t.asString(v)
		}
		return v
	case v.IsCollection() || want != cty.Bool && want != cty.Number:
		return t.AsText(v)
	case v.literal && v.Quirks&Empty != 0:
		return Code("null", v.Type)
	}
	converted := v
	switch {
	case want == cty.Bool && (!v.literal || v.Forms != Text || v.Quirks&OddBool != 0):
		converted = t.asBool(v)
	case want == cty.Number && (v.Forms != Text || v.Quirks&Octal != 0):
		converted = t.asInteger(v)
	}
	return unsetIfEmpty(v, converted)
}

// unsetIfEmpty is a converted scalar, or null where the original is "", which was how an argument was left unset.
func unsetIfEmpty(v, converted Value) Value {
	const shortEnoughToRepeat = 40
	switch {
	case v.Quirks&Empty == 0 || v.Forms&Text == 0:
		return converted
	case v.literal:
		return Code("null", v.Type)
	case converted.Code == v.Code && len(v.Code) > shortEnoughToRepeat:
		return v.derive("one(compact(["+v.Code+"]))", atom, v.Forms)
	}
	return v.derive(v.operand(ordering)+` == "" ? null : `+converted.operand(disjunction), choice, v.Forms)
}

// NullIfEmpty is a string, a list or a bool for an argument that conflicts with others as soon as it is not null.
func NullIfEmpty(v Value) Value {
	switch {
	case v.Code == "[]" || v.Code == "false":
		return Code("null", v.Type)
	case v.Code == "null" || v.Code == "true" || v.filled:
		return v
	case v.List != nil:
		return Value{Code: "length(" + v.Code + ") == 0 ? null : " + v.operand(disjunction), Type: v.Type, binding: choice}
	case v.Forms&(Boolean|Flag) != 0 && v.Forms&Text == 0:
		return v.derive(conditional(v, "true", "null"), choice, Boolean)
	}
	return unsetIfEmpty(v, v)
}

// AsBoolWord is a value for an argument that is a string, but takes only "true" and "false".
func (t *Translator) AsBoolWord(v Value) Value {
	converted := t.asBool(v)
	if converted.Forms&Text != 0 {
		converted = converted.wrap("tobool", Boolean)
	}
	return unsetIfEmpty(v, converted)
}

// AsCount is a value for count, where a flag was valid too. A variable that switches a block on stays a bool.
func (t *Translator) AsCount(v Value) Value {
	v.inputs = nil
	return t.asNumber(v)
}

// AsText is a value whose every scalar, once made a string, is the old string.
func (t *Translator) AsText(v Value) Value {
	switch {
	// A root variable may be given any text, so it is its default that becomes text.
	case v.IsCollection() || v.Forms != Flag || v.inputs != nil && v.sites != nil:
		t.Pins.pin(v.leaves().sites, flagsAsText)
		return v
	case v.literal:
		text := StringLiteral(v.Constant.Text)
		text.Quirks |= zero
		return text
	}
	text := v.derive(conditional(v, `"1"`, `"0"`), choice, Text)
	text.filled = true
	return text
}

// asString is a value whose every scalar is the old string.
func (t *Translator) asString(v Value) Value {
	if v.IsCollection() {
		t.Pins.pin(v.leaves().sites, allAsText)
		return v
	}
	switch v = t.AsText(v); {
	case v.Forms&^Text == 0:
		return v
	case v.literal:
		return StringLiteral(v.Constant.Text)
	}
	return v.wrap("tostring", Text)
}

// stringsIn converts the elements of a collection that a resource gave.
func stringsIn(code string, t Type) string {
	switch {
	case t.List != nil:
		return "[for v in " + code + " : " + stringsIn("v", *t.List) + "]"
	case t.Map != nil:
		return "{ for k, v in " + code + " : k => " + stringsIn("v", *t.Map) + " }"
	}
	return "tostring(" + code + ")"
}

// attribute is a value that a resource gives. Its elements were strings, whatever the schema says.
func (t *Translator) attribute(v Value, at Place) Value {
	leaves := v.leaves()
	if !v.IsCollection() || leaves.sites != nil || leaves.Opaque || leaves.Forms&^Text == 0 {
		return v
	}
	if t.Pins.text[at] {
		return Code(stringsIn(v.Code, v.Type), v.Stringified())
	}
	v.Type = v.storedAt(&origin{place: at, forms: leaves.Forms})
	return v
}

func (t Type) storedAt(site *origin) Type {
	switch {
	case t.List != nil:
		t.List = new(t.List.storedAt(site))
	case t.Map != nil:
		t.Map = new(t.Map.storedAt(site))
	default:
		t.sites = site
	}
	return t
}

// written is a scalar as HIL put it in a string.
func (t *Translator) written(v Value) Value {
	if v.old == ast.TypeFloat && (v.Quirks&(Rounded|Quotient) != 0 || v.magnitude >= exponentFrom) {
		t.Note("0.11 wrote `%s` as a 64-bit float (0.3333333333333333, 1e+06); today it can have other digits.", v.Code)
	}
	v.old = ast.TypeInvalid
	return v
}

// asNumber is a value that today's operators take for the number that HIL did.
func (t *Translator) asNumber(v Value) Value {
	switch {
	case v.literal && v.Forms != Number:
		if n, err := strconv.ParseInt(v.Constant.Text, 0, 64); err == nil {
			return NumberLiteral(strconv.FormatInt(n, 10))
		}
	// What -var gives was a number only as "1" or "0". But another configuration may pass true.
	case v.Forms == Flag && (v.inputs == nil || v.sites == nil || v.outside != nil):
		return v.derive(conditional(v, "1", "0"), choice, Number)
	case v.Quirks&Octal != 0:
		t.Note("0.11 read `%s` as octal or hexadecimal if it began with 0 or 0x; today it is decimal.", v.Code)
	}
	return t.AsText(v)
}

// asInteger is asNumber, with a float's fraction cut off.
func (t *Translator) asInteger(v Value) Value {
	if v.old != ast.TypeFloat || v.Quirks&Fraction == 0 {
		return t.asNumber(v)
	}
	t.checkRounding(v)
	return truncated(v)
}

func (t *Translator) checkRounding(v Value) {
	if v.Quirks&Rounded != 0 {
		t.Note("0.11 worked out `%s` in 64-bit floats; today's longer ones can round the other way.", v.Code)
	}
}

const floatQuirks = Fraction | Rounded | Quotient | inexact

// truncated rounds towards zero.
func truncated(v Value) Value {
	whole := v.wrap("floor", Number)
	if v.Quirks&signs != 0 {
		whole.Code = `parseint(split(".", ` + v.Code + `)[0], 10)`
	}
	whole.Quirks &^= floatQuirks
	return whole
}

// asBool is a value that today's conditions take for the bool that HIL did.
func (t *Translator) asBool(v Value) Value {
	if v.literal {
		if set, err := strconv.ParseBool(v.Constant.Text); err == nil {
			return boolLiteral(set)
		}
	}
	switch {
	case v.Quirks&OddBool != 0:
		v = v.derive(`contains(["1", "t", "true"], lower(`+v.Code+"))", atom, Boolean)
	case v.Forms == Number:
		t.Pins.pin(v.inputs, declaredType)
		v = v.derive(v.operand(ordering)+" != 0", equality, Boolean)
	case v.Forms&Number != 0:
		v = v.wrap("tostring", Text)
	case v.Forms&Text == 0:
		v.Forms, v.sites = Boolean, nil
	}
	v.Quirks, v.Constant = 0, nil
	return v
}

// exactly makes a value that would convert to a form have it, for an operator that converts nothing.
func (t *Translator) exactly(v Value, form Forms) Value {
	switch {
	case v.Forms == form:
		t.Pins.pin(v.inputs, declaredType)
		return v
	case form == Number:
		return v.wrap("tonumber", Number)
	}
	return v.wrap("tobool", Boolean)
}
