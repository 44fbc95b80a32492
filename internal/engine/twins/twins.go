// Package twins finds the objects that a plan destroys at one address and creates alike at another.
package twins

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Move is a moved block that would keep objects. With no key at either end, it stands for all instances of a resource.
type Move struct {
	From, To addrs.AbsResourceInstance
}

// mostShapes bounds the ways in which the new objects of one type are compared with the old, which keeps the search linear.
const mostShapes = 16

// kind is what twins have in common before their values are looked at.
type kind struct {
	provider addrs.AbsProviderConfig
	typeName string
}

// Find gives the moves in the order of their sources. An object that has several likely twins is left out.
func Find(changes []*plan.Change, schemas plan.Schemas, stored *statefile.State) []Move {
	doomed, wanted := map[kind][]*plan.Change{}, map[kind][]*plan.Change{}
	for _, change := range changes {
		if change.Action() == plan.DeleteAction && change.Deposed == "" && change.Reason != "" && !stored.Object(change.Addr, "").Tainted {
			doomed[kindOf(change)] = append(doomed[kindOf(change)], change)
		}
	}
	for _, change := range changes {
		// An object that has vanished still takes up its address in the stored state.
		if change.Action() == plan.CreateAction && doomed[kindOf(change)] != nil && stored.Object(change.Addr, "") == nil {
			wanted[kindOf(change)] = append(wanted[kindOf(change)], change)
		}
	}
	var pairs []pair
	for k, creates := range wanted {
		if schema, err := schemas.Resource(k.provider.Provider, creates[0].Addr.Resource); err == nil {
			pairs = append(pairs, match(doomed[k], creates, schema.Block)...)
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return a.old.Addr.Compare(b.old.Addr) })
	return movesOf(pairs, stored)
}

func kindOf(change *plan.Change) kind { return kind{change.Provider, change.Addr.Resource.Type} }

type pair struct {
	old, successor *plan.Change
}

// object is a change with a digest of each argument that can be compared.
type object struct {
	change    *plan.Change
	arguments map[string]int
	paired    bool
}

// objectOf leaves out what is unknown or secret. What is null or empty has the digest zero, as the old SDK stores one for the other.
func objectOf(change *plan.Change, value cty.Value, schema *tfproto.Block) *object {
	o := &object{change: change, arguments: map[string]int{}}
	value = change.Secrets.Mark(value)
	for name := range value.Type().AttributeTypes() {
		argument, attribute := value.GetAttr(name), schema.Attributes[name]
		switch {
		case attribute != nil && !attribute.Optional && !attribute.Required, argument.ContainsMarked(), !argument.IsWhollyKnown():
		case isEmpty(argument):
			o.arguments[name] = 0
		default:
			o.arguments[name] = argument.Hash()
		}
	}
	return o
}

func isEmpty(value cty.Value) bool {
	return value.IsNull() || value.RawEquals(cty.StringVal("")) || value.RawEquals(cty.False) || value.RawEquals(cty.Zero) ||
		value.CanIterateElements() && value.LengthInt() == 0
}

// signature is the same for objects that agree in the named arguments. It fails if one of those cannot be compared.
func (o *object) signature(names []string) (string, bool) {
	var text []byte
	for _, name := range names {
		digest, ok := o.arguments[name]
		if !ok {
			return "", false
		}
		text = append(strconv.AppendInt(text, int64(digest), 16), ' ')
	}
	return string(text), true
}

// match pairs objects of one kind. The new ones are grouped by their shape: the names of the arguments that are known.
func match(deletes, creates []*plan.Change, schema *tfproto.Block) []pair {
	old := make([]*object, len(deletes))
	for i, change := range deletes {
		old[i] = objectOf(change, change.Before, schema)
	}
	byShape := map[string][]*object{}
	for _, change := range creates {
		o := objectOf(change, change.After, schema)
		shape := strings.Join(slices.Sorted(maps.Keys(o.arguments)), " ")
		if shape != "" && (byShape[shape] != nil || len(byShape) < mostShapes) {
			byShape[shape] = append(byShape[shape], o)
		}
	}
	// Objects that are all alike can still be told apart by what their addresses have kept.
	likenesses := []func(addrs.AbsResourceInstance) string{
		func(addr addrs.AbsResourceInstance) string { return addr.Resource.Name + addr.Key.String() },
		func(addr addrs.AbsResourceInstance) string { return addr.Module.String() + " " + addr.Key.String() },
		func(addrs.AbsResourceInstance) string { return "" },
	}
	var pairs []pair
	for _, likeness := range likenesses {
		for _, shape := range slices.Sorted(maps.Keys(byShape)) {
			names := strings.Fields(shape)
			successors := index(byShape[shape], names, likeness)
			for signature, alike := range index(old, names, likeness) {
				if twins := successors[signature]; len(alike) == 1 && len(twins) == 1 {
					alike[0].paired, twins[0].paired = true, true
					pairs = append(pairs, pair{alike[0].change, twins[0].change})
				}
			}
		}
	}
	return pairs
}

func index(objects []*object, names []string, likeness func(addrs.AbsResourceInstance) string) map[string][]*object {
	bySignature := map[string][]*object{}
	for _, o := range objects {
		if signature, ok := o.signature(names); ok && !o.paired {
			signature += likeness(o.change.Addr)
			bySignature[signature] = append(bySignature[signature], o)
		}
	}
	return bySignature
}

// movesOf makes one move of the pairs that take all of a resource, with their keys, to an address that is free.
func movesOf(pairs []pair, stored *statefile.State) []Move {
	whole := func(p pair) Move {
		return Move{p.old.Addr.Abs().Instance(addrs.InstanceKey{}), p.successor.Addr.Abs().Instance(addrs.InstanceKey{})}
	}
	sameKeys := map[Move]int{}
	for _, p := range pairs {
		blockIsGone := p.old.Reason == plan.DeleteBecauseNoResourceConfig || p.old.Reason == plan.DeleteBecauseNoModule ||
			p.old.Reason == plan.DeleteBecauseNoMoveTarget
		if blockIsGone && p.old.Addr.Key == p.successor.Addr.Key && stored.Resources[p.successor.Addr.Abs()] == nil {
			sameKeys[whole(p)]++
		}
	}
	var moves []Move
	for _, p := range pairs {
		move := Move{p.old.Addr, p.successor.Addr}
		switch {
		case sameKeys[whole(p)] == len(stored.Resources[p.old.Addr.Abs()].Objects):
			moves = append(moves, whole(p))
		case move != whole(p):
			moves = append(moves, move)
		}
	}
	return slices.Compact(moves)
}
