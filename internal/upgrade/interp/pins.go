package interp

// Place names a spot in the source, the same in every pass.
type Place struct {
	File   string
	Offset int
	// Line and Column are within the string at Offset.
	Line, Column int
}

// demand is what a use asks of the places that a value came from.
type demand uint8

const (
	flagsAsText demand = 1 << iota
	allAsText
	declaredType
	anyType
)

// origin is one place, or the union of two origins. A tree makes a join cost nothing.
type origin struct {
	place Place
	forms Forms
	parts [2]*origin
	met   demand
}

func (o *origin) join(other *origin) *origin {
	switch {
	case o == nil || o == other:
		return other
	case other == nil:
		return o
	}
	return &origin{parts: [2]*origin{o, other}}
}

// Pins is what the passes so far have learned. Translate everything again until Settled.
type Pins struct {
	text, declared, loose map[Place]bool
	changed               bool
}

// NewPins gives the state before the first pass.
func NewPins() *Pins {
	return &Pins{text: map[Place]bool{}, declared: map[Place]bool{}, loose: map[Place]bool{}}
}

// Settled reports whether nothing has been pinned since it was last asked.
func (p *Pins) Settled() bool {
	settled := !p.changed
	p.changed = false
	return settled
}

// Input notes that t is the type of a root variable that declares none. A -var would make it a string.
func (p *Pins) Input(t Type, at Place) Type {
	t.inputs = &origin{place: at, forms: t.Forms}
	return t
}

// NeedsType reports whether a comparison relies on the type of the root variable at a place.
func (p *Pins) NeedsType(at Place) bool { return p.declared[at] }

func (p *Pins) pin(o *origin, d demand) {
	if o == nil || o.met&d != 0 {
		return
	}
	o.met |= d
	p.pin(o.parts[0], d)
	p.pin(o.parts[1], d)
	pins, affected := p.text, ^Text
	switch d {
	case flagsAsText:
		affected = Flag
	case declaredType:
		pins = p.declared
	case anyType:
		pins, affected = p.loose, Text
	}
	if o.forms&affected != 0 && !pins[o.place] {
		pins[o.place], p.changed = true, true
	}
}
