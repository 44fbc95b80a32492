package interp

// FromOutside notes that t is the type of a variable of a module whose callers are elsewhere. Such a caller may
// give a number or a bool where 0.11 had made a string of it. isTyped says that the variable's type still does that.
func FromOutside(t Type, at Place, isTyped bool) Type {
	t.outside = &origin{place: at, forms: Text}
	if !isTyped || t.IsCollection() {
		t.Quirks |= untyped
	}
	if t.List != nil && !t.List.IsZero() {
		t.List = new(FromOutside(*t.List, at, isTyped))
	}
	if t.Map != nil && !t.Map.IsZero() {
		t.Map = new(FromOutside(*t.Map, at, isTyped))
	}
	return t
}

// NeedsAnyType reports whether a comparison must see a bool that a caller gives the variable at a place as a bool.
func (p *Pins) NeedsAnyType(at Place) bool { return p.loose[at] }

// equalsFlag compares a caller's string with "1" or "0", which is what 0.11 made of a bool and of a number.
func (t *Translator) equalsFlag(v Value, operator string, flag Value) (Value, bool) {
	if v.outside == nil || v.Forms&Text == 0 || v.Forms&Boolean != 0 || !flag.literal {
		return v, false
	}
	spellings, isFlag := map[string]string{"1": `[true, 1, "1"]`, "0": `[false, 0, "0"]`}[flag.Constant.Text]
	if !isFlag {
		return v, false
	}
	t.Pins.pin(v.outside, anyType)
	code := "contains(" + spellings + ", " + v.Code + ")"
	if operator == "!=" {
		return truth("!"+code, unary), true
	}
	return truth(code, atom), true
}

// asGiven lets a caller's string be the number or the bool that it may be today, if it could then equal the other value.
func asGiven(v, other Value) Value {
	_, isNumber := retyped(other, Number)
	_, isBool := retyped(other, Boolean)
	if v.Quirks&untyped != 0 && v.Forms == Text && (!other.literal || isNumber || isBool) {
		v.Forms |= Number
	}
	return v
}
