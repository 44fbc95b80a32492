package interp

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hil/ast"
)

func spelling(op ast.ArithmeticOp) (string, precedence) {
	switch op {
	case ast.ArithmeticOpMul:
		return "*", product
	case ast.ArithmeticOpDiv:
		return "/", product
	case ast.ArithmeticOpMod:
		return "%", product
	case ast.ArithmeticOpAdd:
		return "+", sum
	case ast.ArithmeticOpSub:
		return "-", sum
	case ast.ArithmeticOpLessThan:
		return "<", ordering
	case ast.ArithmeticOpLessThanOrEqual:
		return "<=", ordering
	case ast.ArithmeticOpGreaterThan:
		return ">", ordering
	case ast.ArithmeticOpGreaterThanOrEqual:
		return ">=", ordering
	case ast.ArithmeticOpEqual:
		return "==", equality
	case ast.ArithmeticOpNotEqual:
		return "!=", equality
	case ast.ArithmeticOpLogicalAnd:
		return "&&", conjunction
	default:
		return "||", disjunction
	}
}

func truth(code string, binding precedence) Value {
	return Value{Code: code, Type: Type{Forms: Boolean}, old: ast.TypeBool, binding: binding, filled: true}
}

func (t *Translator) operation(op ast.ArithmeticOp, left, right Value) Value {
	operator, binding := spelling(op)
	switch binding {
	case conjunction, disjunction:
		return truth(binary(t.asBool(left), operator, t.asBool(right), binding), binding)
	case equality:
		return t.equal(left, operator, right)
	case ordering:
		t.checkRounding(left)
		t.checkRounding(right)
		return truth(binary(t.asNumber(left), operator, t.asNumber(right), binding), binding)
	}
	isFloat := left.old == ast.TypeFloat || right.old == ast.TypeFloat
	byZero := !isFloat && op != ast.ArithmeticOpMul && binding == product && (right.Quirks&zero != 0 || right.Forms&Flag != 0)
	left, right = t.asNumber(left), t.asNumber(right)
	if byZero && !right.literal {
		// A division by zero was an error, and no longer is. Arithmetic on null still is.
		right = right.derive(t.exactly(right, Number).operand(ordering)+" == 0 ? null : "+right.operand(disjunction), choice, right.Forms)
	}
	result := arithmetic(left, op, right)
	if isFloat {
		return floating(result, op, left.Quirks|right.Quirks, right)
	}
	result.old, result.Quirks = ast.TypeInt, result.Quirks&signs
	if op == ast.ArithmeticOpDiv {
		result = wholeQuotient(result, left, right)
	}
	// Today zero times a negative number is written "-0". Adding zero drops the sign.
	if binding == product && op != ast.ArithmeticOpMod &&
		(zeroAndNegative(left, right, op) || op == ast.ArithmeticOpMul && zeroAndNegative(right, left, op)) {
		result.Code, result.binding = result.Code+" + 0", sum
	}
	return result
}

func zeroAndNegative(zero, negative Value, op ast.ArithmeticOp) bool {
	return (!zero.literal || zero.Code == "0" || op == ast.ArithmeticOpDiv) && negative.Quirks&Negative != 0
}

func arithmetic(left Value, op ast.ArithmeticOp, right Value) Value {
	operator, binding := spelling(op)
	result := Value{Code: binary(left, operator, right, binding), binding: binding, filled: true}
	result.Forms, result.Quirks = Number, (left.Quirks|right.Quirks)&(signs|Fraction)
	result.magnitude = left.magnitude + right.magnitude
	switch op {
	case ast.ArithmeticOpMul:
		result.magnitude = max(left.magnitude, 1) * max(right.magnitude, 1)
	case ast.ArithmeticOpSub:
		result.Quirks |= Negative
		// HIL reads -x as 0 - x.
		if left.Code == "0" && right.Code != "0" && right.literal {
			result.Code, result.binding = "-"+right.operand(atom), unary
		}
	}
	return result
}

func floating(result Value, op ast.ArithmeticOp, operands Quirks, right Value) Value {
	result.old = ast.TypeFloat
	divisor, err := strconv.Atoi(strings.TrimPrefix(right.Code, "-"))
	switch isKnown := err == nil && divisor > 0; {
	case op != ast.ArithmeticOpDiv:
	case isKnown && 16%divisor == 0:
		result.Quirks |= Fraction
	case isKnown && 1000%divisor == 0 && operands&Fraction == 0:
		result.Quirks |= Fraction | inexact
	default:
		result.Quirks |= Fraction | Quotient
	}
	if operands&(inexact|Rounded|Quotient) != 0 {
		result.Quirks |= Rounded
	}
	return result
}

// wholeQuotient rounds towards zero, as the division of integers did.
func wholeQuotient(quotient, left, right Value) Value {
	const shortEnoughToRepeat = 60
	whole := truncated(quotient)
	if quotient.Quirks&signs != 0 && len(quotient.Code) <= shortEnoughToRepeat {
		whole.Code = "(" + left.operand(sum) + " - " + binary(left, "%", right, product) + ") / " + right.operand(unary)
		whole.binding = product
	}
	return whole
}

// equal converts the right side to the type of the left, as HIL did. Today values of two types are never equal.
func (t *Translator) equal(left Value, operator string, right Value) Value {
	switch left.oldType() {
	case ast.TypeBool:
		return t.equalBools(t.asBool(left), operator, t.asBool(right))
	case ast.TypeInt:
		left, right = t.exactly(t.asNumber(left), Number), t.exactly(t.asInteger(right), Number)
	case ast.TypeFloat:
		t.checkRounding(left)
		t.checkRounding(right)
		left, right = t.exactly(t.asNumber(left), Number), t.exactly(t.asNumber(right), Number)
	default:
		return t.equalStrings(left, operator, t.written(right))
	}
	return truth(binary(left, operator, right, equality), equality)
}

func (t *Translator) equalBools(left Value, operator string, right Value) Value {
	if left.literal {
		left, right = right, left
	}
	switch {
	case !right.literal:
		return truth(binary(t.exactly(left, Boolean), operator, t.exactly(right, Boolean), equality), equality)
	case (right.Code == "true") != (operator == "=="):
		return truth("!"+left.operand(splat), unary)
	}
	left = t.exactly(left, Boolean)
	return truth(left.Code, left.binding)
}

func (t *Translator) equalStrings(left Value, operator string, right Value) Value {
	if equal, ok := t.equalsFlag(left, operator, right); ok {
		return equal
	}
	if equal, ok := t.equalsFlag(right, operator, left); ok {
		return equal
	}
	left, right = t.asCompared(left, right), t.asCompared(right, left)
	leftAs, leftOK := retyped(left, right.Forms)
	rightAs, rightOK := retyped(right, left.Forms)
	switch {
	case rightOK:
		right = rightAs
	case leftOK:
		left = leftAs
	case left.Forms == Flag && isBoolWord(right) || right.Forms == Flag && isBoolWord(left):
		t.Note("In 0.11 an unquoted true or false was \"1\" or \"0\", so `%s` and `%s` were never equal. That is kept; was it meant?",
			left.Code, right.Code)
	}
	switch {
	case left.Forms != right.Forms:
	case left.Forms == Flag || left.Forms == Boolean:
		return t.equalBools(t.asBool(left), operator, t.asBool(right))
	case left.Forms == Number:
		return truth(binary(t.exactly(left, Number), operator, t.exactly(right, Number), equality), equality)
	}
	return truth(binary(t.asString(left), operator, t.asString(right), equality), equality)
}

// asCompared is an operand of a comparison of strings.
func (t *Translator) asCompared(v, other Value) Value {
	if v.Forms == Flag && v.inputs != nil {
		// With -var it may be "true", which was not "1".
		t.AsText(v)
	}
	return asGiven(v, other)
}

func isBoolWord(v Value) bool {
	_, is := retyped(v, Boolean)
	return is
}

// retyped is the literal of another form that had the same text, if there is one.
func retyped(v Value, form Forms) (Value, bool) {
	if !v.literal {
		return v, false
	}
	switch text := v.Constant.Text; form {
	case Flag:
		return FlagLiteral(text == "1"), text == "1" || text == "0"
	case Boolean:
		return boolLiteral(text == "true"), text == "true" || text == "false"
	case Number:
		f, err := strconv.ParseFloat(text, 64)
		return NumberLiteral(text), err == nil && f-f == 0 && strconv.FormatFloat(f+0, 'f', -1, 64) == text && text != "-0"
	}
	return v, false
}

// choose converts both results to the type of the first, or of the second if the first is a string, as HIL did.
func (t *Translator) choose(condition, yes, no Value) Value {
	old := yes.oldType()
	if old == ast.TypeString {
		old = no.oldType()
	}
	yes, no = t.branch(yes, old), t.branch(no, old)
	// Today a string converts the other result to a string, and a number and a bool do not mix.
	forms := yes.Forms
	if yes.Forms != no.Forms || yes.Forms&(yes.Forms-1) != 0 {
		yes, no = t.AsText(yes), t.AsText(no)
		if yes.Forms != Text && no.Forms != Text {
			yes = t.asString(yes)
		}
		forms = Text
	}
	result := Value{Type: yes.Join(no.Type).Scalar(), old: old, binding: choice, filled: yes.filled && no.filled}
	result.Code = conditional(t.asBool(condition), yes.operand(disjunction), no.operand(disjunction))
	result.Forms, result.sites = forms, nil
	return result
}

func (t *Translator) branch(v Value, old ast.Type) Value {
	switch {
	case v.oldType() == old:
		return v
	case old == ast.TypeBool:
		return t.exactly(t.asBool(v), Boolean)
	case old == ast.TypeInt:
		v = t.asInteger(v)
	default:
		v = t.asNumber(v)
	}
	// Both results were converted, so one that was no number could not be chosen or passed over.
	v.Quirks &^= Empty
	return t.exactly(v, Number)
}
