package interp

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hil/ast"
)

// precedence says how tightly an expression binds.
type precedence uint8

const (
	atom precedence = iota
	splat
	unary
	product
	sum
	ordering
	equality
	conjunction
	disjunction
	choice
)

// Value is a translated expression.
type Value struct {
	Code string
	Type

	old     ast.Type // what HIL took a scalar for, where that is not a string
	binding precedence
	literal bool // Code is the Constant, spelled out
	filled  bool // a string or a list that cannot be empty

	index     func(key string) string // writes an index in a better way than after Code
	fileName  *Value                  // of a call of file
	unguarded *Value                  // the same, but an error where it would be empty
}

// Code is a value of a type, written as a term that needs no parentheses.
func Code(code string, t Type) Value { return Value{Code: code, Type: t} }

// Filled is the same list, known to have an element.
func (v Value) Filled() Value {
	v.filled = true
	return v
}

// Integer is a whole number that is not negative, such as count.index.
func Integer(code string) Value {
	return Value{Code: code, Type: Type{Forms: Number}, old: ast.TypeInt, filled: true}
}

// Splat is one attribute of every instance of a resource. rest is the path to it.
func Splat(resource string, counted bool, rest string, element Type) Value {
	v := Value{Code: resource + "[*]" + rest, Type: ListOf(element), binding: splat}
	if counted {
		v.index = func(key string) string { return resource + "[" + key + "]" + rest }
	}
	return v
}

// StringLiteral is a known string.
func StringLiteral(text string) Value {
	return Value{Code: Quote(text), Type: typeOfText(text), literal: true, filled: text != ""}
}

// NumberLiteral is a known number, in decimal.
func NumberLiteral(text string) Value {
	v := StringLiteral(text)
	v.Code, v.Forms = text, Number
	if strings.HasPrefix(text, "-") {
		v.binding = unary
	}
	return v
}

// FlagLiteral is an unquoted true or false outside an interpolation.
func FlagLiteral(set bool) Value {
	v := StringLiteral(flagText(set))
	v.Code, v.Forms = strconv.FormatBool(set), Flag
	return v
}

func flagText(set bool) string {
	if set {
		return "1"
	}
	return "0"
}

func boolLiteral(set bool) Value {
	v := StringLiteral(strconv.FormatBool(set))
	v.Code, v.Forms, v.old = v.Constant.Text, Boolean, ast.TypeBool
	return v
}

// oldType is HIL's type for a scalar.
func (v Value) oldType() ast.Type {
	if v.old == ast.TypeInvalid {
		return ast.TypeString
	}
	return v.old
}

// operand is the code, in parentheses if it binds less tightly than allowed.
func (v Value) operand(loosest precedence) string {
	if v.binding > loosest {
		return "(" + v.Code + ")"
	}
	return v.Code
}

// derive is a new expression that has v's quirks but other forms.
func (v Value) derive(code string, binding precedence, forms Forms) Value {
	t := Type{Forms: forms, Quirks: v.Quirks, magnitude: v.magnitude}
	return Value{Code: code, Type: t, binding: binding, old: v.old, filled: v.filled}
}

func (v Value) wrap(function string, forms Forms) Value {
	return v.derive(function+"("+v.Code+")", atom, forms)
}

func binary(left Value, operator string, right Value, binding precedence) string {
	return left.operand(binding) + " " + operator + " " + right.operand(binding-1)
}

func conditional(condition Value, yes, no string) string {
	return condition.operand(disjunction) + " ? " + yes + " : " + no
}

func codes(values []Value) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = v.Code
	}
	return list
}
