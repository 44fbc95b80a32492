package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
)

// Intents are the operations that were announced and have no result.
type Intents map[Intent]Operation

// Numbered gives the distinct operations of the lists, numbered from 1.
func Numbered(lists ...[]Operation) Intents {
	open := Intents{}
	for i, op := range Distinct(lists...) {
		open[Intent(i+1)] = op
	}
	return open
}

// Distinct gives each operation of the lists once, in address order.
func Distinct(lists ...[]Operation) []Operation {
	ops := slices.Concat(lists...)
	slices.SortFunc(ops, func(a, b Operation) int {
		return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.Deposed, b.Deposed), cmp.Compare(a.Verb, b.Verb))
	})
	return slices.Compact(ops)
}

// Sorted gives each distinct operation once, in address order.
func (open Intents) Sorted() []Operation { return Distinct(slices.Collect(maps.Values(open))) }

// Entries announce the operations in a new journal.
func (open Intents) Entries() []Entry {
	var entries []Entry
	for _, id := range slices.Sorted(maps.Keys(open)) {
		entries = append(entries, IntentEntry(id, open[id]))
	}
	return entries
}

func (op Operation) String() string { return op.Verb + " " + objectName(op.Addr, op.Deposed) }

func objectName(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) string {
	if deposed == "" {
		return addr.String()
	}
	return fmt.Sprintf("%s (deposed object %q)", addr, deposed)
}

// Warnings gives one warning for each address.
func (open Intents) Warnings() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for ops := open.Sorted(); len(ops) > 0; {
		addr := ops[0].Addr
		var paragraphs []string
		for ; len(ops) > 0 && ops[0].Addr == addr; ops = ops[1:] {
			paragraphs = append(paragraphs, ops[0].advice())
		}
		if addr.Resource.Mode == addrs.Action {
			paragraphs = append(paragraphs, "This warning stays until the action has run again, or a whole apply succeeds.")
		} else {
			paragraphs = append(paragraphs, "This warning stays until an apply that includes the object succeeds.")
		}
		warning := diag.Warningf("An operation on "+addr.String()+" was interrupted", "%s", strings.Join(paragraphs, "\n\n"))
		diags = append(diags, diag.About(warning, addr)...)
	}
	return diags
}

func (op Operation) advice() string {
	opening := fmt.Sprintf("An earlier apply was interrupted while it asked the provider to %s, and has no result for it. ", op)
	if op.Verb == VerbCreate {
		return opening + "The object may exist without being in the state. Look for it: if it is there, import it or delete it; if not, go on."
	}
	if op.Verb == VerbInvoke {
		return opening + "The action may have run wholly, partly or not at all. Look at what it does: if it must run again, " +
			"use -invoke, since its trigger does not fire again for a change that has been made."
	}
	return opening + "That may have been done wholly, partly or not at all. " +
		"Look at the object, then go on: a plan with a refresh shows what is left to do."
}
