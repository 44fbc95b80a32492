package transfer

import (
	"bytes"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/statefile"
)

// cargo is what some rules take out of a state.
type cargo struct {
	moves []stateops.Move
	// objects are at their new addresses, and rest is the state without them.
	objects, rest *statefile.State
}

func load(from *statefile.State, rules []rule) (cargo, hcl.Diagnostics) {
	c := cargo{objects: statefile.New(), rest: from.Clone()}
	mover := stateops.NewMover(c.rest, c.objects)
	for _, r := range rules {
		moves, err := mover.Move(r.From, r.To)
		if err != nil {
			return c, diag.ErrorAt(r.Range, "Nothing was moved", "This move cannot be made: %s.", err)
		}
		c.moves = append(c.moves, moves...)
	}
	mover.Finish()
	return c, nil
}

// unload gives a state with the objects added. It reports whether some were there already, as after a crash.
func (c cargo) unload(into *statefile.State) (next *statefile.State, resumed bool, diags hcl.Diagnostics) {
	next = into.Clone()
	var shared, fresh string
	for entry := range c.objects.Entries() {
		switch there := into.Object(entry.Addr, entry.Deposed); {
		case there == nil:
			next.SetObject(entry.Addr, entry.Deposed, entry.Provider.Instance(entry.Object.ProviderKey), entry.Object)
			if entry.Addr.Resource.Mode == addrs.Managed {
				fresh = entry.String()
			}
		case entry.Addr.Resource.Mode != addrs.Managed:
		case isSame(there, entry.Object):
			shared = entry.String()
		default:
			// An equal id is not enough: in another account it may be another object's.
			return nil, false, diag.Errorf("Nothing was moved", "The other state already has an object at %s, with other attributes. "+
				"If the two are one object, forget the older record with \"tfhost state rm\", and take it out of the transfer.", entry)
		}
	}
	if shared != "" && fresh != "" {
		return nil, false, diag.Errorf("Nothing was moved", "The other state already has an object at %s. No interrupted transfer has put it "+
			"there, or it would have %s too. If the two are one object, forget one record with \"tfhost state rm\".", shared, fresh)
	}
	return next, shared != "", nil
}

// isNamedBy reports whether the rules name each resource by itself, with no pattern and no module.
func (c cargo) isNamedBy(rules []rule) bool {
	return !slices.ContainsFunc(rules, func(r rule) bool {
		return !slices.ContainsFunc(c.moves, func(move stateops.Move) bool { return !move.From.IsModule() && move.From.String() == r.From })
	})
}

func isSame(a, b *statefile.Object) bool {
	sameJSON := bytes.Equal(a.Attributes, b.Attributes) ||
		a.Attributes != nil && b.Attributes != nil && jsonscan.Equal(a.Attributes, b.Attributes)
	return sameJSON && maps.Equal(a.Flat, b.Flat) && a.Tainted == b.Tainted
}

// checkWayBack refuses a transfer whose reverse would not take exactly the same objects back. So an undo needs no record.
func (c cargo) checkWayBack(before, arrived *statefile.State, rules []rule) hcl.Diagnostics {
	back, diags := load(arrived, reversed(rules))
	if diags.HasErrors() {
		diags[0].Detail = "It could not be undone, as the moves do not work the other way round. " + diags[0].Detail
		return diags
	}
	for _, entry := range slices.Collect(back.objects.Entries()) {
		original := before.Object(entry.Addr, entry.Deposed)
		wasMoved := original != nil && c.rest.Object(entry.Addr, entry.Deposed) == nil && isSame(original, entry.Object)
		if !wasMoved && entry.Addr.Resource.Mode == addrs.Managed {
			return diag.Errorf("Nothing was moved", "It could not be undone: the other way round, the moves would also bring %s, "+
				"which the other state has of its own. Name the objects more closely.", entry)
		}
	}
	return nil
}
