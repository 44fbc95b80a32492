package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// History is what a journal file says.
type History struct {
	Checkpoints []*Checkpoint
	// edits has those of each entry, and end is the offset after the last entry.
	edits [][]Edit
	end   int
	Open  Intents
}

// Intents are the operations that were announced and have no result.
type Intents map[Intent]Operation

func Parse(data []byte) (*History, error) {
	entries, end, err := decodeLog(data)
	if err != nil {
		return nil, err
	}
	h := &History{edits: make([][]Edit, len(entries)), end: end, Open: Intents{}}
	for i, e := range entries {
		if err := h.add(i, e); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return h, nil
}

func (h *History) add(index int, e Entry) error {
	if e.State != nil {
		if e.State.Entries < 0 || e.State.Entries > index {
			return fmt.Errorf("it names a state with %d entries in it", e.State.Entries)
		}
		h.Checkpoints = append(h.Checkpoints, e.State)
	}
	if e.Intent != 0 {
		addr, err := addrs.ParseAbsResourceInstance(e.Addr)
		if err != nil {
			return err
		}
		h.Open[e.Intent] = Operation{addr, e.Deposed, e.Verb}
	}
	for _, id := range e.Settles {
		delete(h.Open, id)
	}
	for _, encoded := range e.Edits {
		edit, err := encoded.decode()
		if err != nil {
			return err
		}
		h.edits[index] = append(h.edits[index], edit)
	}
	return nil
}

// Match finds the checkpoint of the stored state, or nil if another program has written that.
func (h *History) Match(state *statefile.State, data []byte) *Checkpoint {
	for _, c := range slices.Backward(h.Checkpoints) {
		if c.Lineage != state.Lineage || c.Serial != state.Serial {
			continue
		}
		if c.SHA256 == digest(data) {
			return c
		}
		// A server may give the same JSON back in another layout.
		if again, err := statefile.Encode(state); err == nil && c.SHA256 == digest(again) {
			return c
		}
	}
	return nil
}

// Replay applies what came after a checkpoint. Each result raises the serial, so that a plan
// is stale as soon as the journal has grown. It reports whether there was any.
func (h *History) Replay(from *Checkpoint, state *statefile.State) bool {
	before := state.Serial
	for _, edits := range h.edits[from.Entries:] {
		for _, edit := range edits {
			edit.Apply(state)
		}
		if len(edits) > 0 {
			state.Serial++
		}
	}
	return state.Serial != before
}

// Announce adds to the journal's file the checkpoint of a state that has all of it.
func (h *History) Announce(fsys disk.FS, path string, next *statefile.State, data []byte) error {
	count := len(h.edits)
	file, err := OpenFile(fsys, path, h.end, count)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Append(Entry{State: NewCheckpoint(next, data, count)}); err != nil {
		return err
	}
	h.edits, h.end = append(h.edits, nil), int(file.end)
	return nil
}

// HasEdits reports whether the journal has any result.
func (h *History) HasEdits() bool {
	return slices.ContainsFunc(h.edits, func(edits []Edit) bool { return len(edits) > 0 })
}

// MissingFrom lists the objects that the journal ends with and the state does not have.
func (h *History) MissingFrom(state *statefile.State) []string {
	known := statefile.New()
	for _, edit := range slices.Concat(h.edits...) {
		edit.Apply(known)
	}
	var missing []string
	for resourceAddr, resource := range known.Resources {
		for key, object := range resource.Objects {
			addr := resourceAddr.Instance(key.Instance)
			stored := state.Object(addr, key.Deposed)
			if addr.Resource.Mode != addrs.Managed || stored != nil && stored.ID() == object.ID() {
				continue
			}
			name := objectName(addr, key.Deposed)
			if id := object.ID(); id != "" && !slices.ContainsFunc(object.SensitivePaths, cty.GetAttrPath("id").HasPrefix) {
				name += fmt.Sprintf(" (id %q)", id)
			}
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return missing
}

func objectName(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) string {
	if deposed == "" {
		return addr.String()
	}
	return fmt.Sprintf("%s (deposed object %q)", addr, deposed)
}

// Sorted gives each distinct operation once, in address order.
func (open Intents) Sorted() []Operation {
	return slices.Compact(slices.SortedFunc(maps.Values(open), func(a, b Operation) int {
		return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.Deposed, b.Deposed), cmp.Compare(a.Verb, b.Verb))
	}))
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
		paragraphs = append(paragraphs, "This warning stays until an apply that includes the object succeeds.")
		warning := diag.Warningf("An operation on "+addr.String()+" was interrupted", "%s", strings.Join(paragraphs, "\n\n"))
		diags = append(diags, diag.About(warning, addr)...)
	}
	return diags
}

func (op Operation) advice() string {
	opening := fmt.Sprintf("An earlier apply was interrupted while it asked the provider to %s %s, and has no result for it. ",
		op.Verb, objectName(op.Addr, op.Deposed))
	if op.Verb == VerbCreate {
		return opening + "The object may exist without being in the state. Look for it: if it is there, import it or delete it; if not, go on."
	}
	return opening + "That may have been done wholly, partly or not at all. " +
		"Look at the object, then go on: a plan with a refresh shows what is left to do."
}
