package stateup

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfhost/tfhost/statefile"
)

// Kind sorts the notes of a report.
type Kind string

// The kinds, in the order in which a report lists them.
const (
	Resolved Kind = "provider"
	Renamed  Kind = "renamed"
	Repaired Kind = "repaired"
	Dropped  Kind = "dropped"
	// Decrypted is for an encrypted state that was written in the clear.
	Decrypted Kind = "decrypted"
	// KeptFlat is for objects that are valid, and that the first plan will convert.
	KeptFlat Kind = "flat"
	// Todo is for what is left for a person.
	Todo Kind = "todo"
)

// Note is one thing that was done, or not done, and why. It never has a value from the state.
type Note struct {
	Kind Kind
	// Address is that of an object, a module, an output or a provider. It is empty for the whole file.
	Address string
	Detail  string
}

// Report is what a conversion did.
type Report struct {
	// Changed says that the state must be written.
	Changed bool
	// Shaped counts the objects whose flatmap became JSON, and Flat those that still have one.
	Shaped, Flat int
	Notes        []Note
}

// Add records something that changes nothing.
func (r *Report) Add(kind Kind, address, format string, args ...any) {
	r.Notes = append(r.Notes, Note{kind, address, fmt.Sprintf(format, args...)})
}

// AddOmissions records what reading the state left out.
func (r *Report) AddOmissions(state *statefile.State) {
	for _, omission := range state.Origin.Omitted {
		r.Add(Dropped, omission.Address, "%s: %s", omission.What, omission.Reason)
	}
}

func (r *Report) change(kind Kind, address, format string, args ...any) {
	r.Changed = true
	r.Add(kind, address, format, args...)
}

func (r *Report) merge(other *Report) {
	r.Changed = r.Changed || other.Changed
	r.Shaped += other.Shaped
	r.Flat += other.Flat
	r.Notes = append(r.Notes, other.Notes...)
}

// Sort puts the notes in order, each once.
func (r *Report) Sort() {
	kinds := []Kind{Resolved, Renamed, Repaired, Dropped, Decrypted, KeptFlat, Todo}
	slices.SortFunc(r.Notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)),
			cmp.Compare(a.Address, b.Address), cmp.Compare(a.Detail, b.Detail))
	})
	r.Notes = slices.Compact(r.Notes)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
