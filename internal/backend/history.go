package backend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// history is what a journal file says.
type history struct {
	checkpoints []*checkpoint
	// edits has those of each entry, and end is the offset after the last entry.
	edits [][]Edit
	end   int
	open  intents
}

// intents are the operations that were announced and have no result.
type intents map[Intent]operation

func parseHistory(data []byte) (*history, error) {
	entries, end, err := decodeLog(data)
	if err != nil {
		return nil, err
	}
	h := &history{edits: make([][]Edit, len(entries)), end: end, open: intents{}}
	for i, e := range entries {
		if err := h.add(i, e); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return h, nil
}

func (h *history) add(index int, e entry) error {
	if e.State != nil {
		if e.State.Entries < 0 || e.State.Entries > index {
			return fmt.Errorf("it names a state with %d entries in it", e.State.Entries)
		}
		h.checkpoints = append(h.checkpoints, e.State)
	}
	if e.Intent != 0 {
		addr, err := addrs.ParseAbsResourceInstance(e.Addr)
		if err != nil {
			return err
		}
		h.open[e.Intent] = operation{addr, e.Deposed, e.Verb}
	}
	for _, id := range e.Settles {
		delete(h.open, id)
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

// match finds the checkpoint of the stored state, or nil if another program has written that.
func (h *history) match(state *statefile.State, data []byte) *checkpoint {
	for _, c := range slices.Backward(h.checkpoints) {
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

// replay applies what came after a checkpoint. Each result raises the serial, so that a plan
// is stale as soon as the journal has grown. It reports whether there was any.
func (h *history) replay(from *checkpoint, state *statefile.State) bool {
	before := state.Serial
	for _, edits := range h.edits[from.Entries:] {
		for _, edit := range edits {
			edit.apply(state)
		}
		if len(edits) > 0 {
			state.Serial++
		}
	}
	return state.Serial != before
}

func (h *history) hasEdits() bool {
	return slices.ContainsFunc(h.edits, func(edits []Edit) bool { return len(edits) > 0 })
}

// missingFrom lists the objects that the journal ends with and the state does not have.
func (h *history) missingFrom(state *statefile.State) []string {
	known := statefile.New()
	for _, edit := range slices.Concat(h.edits...) {
		edit.apply(known)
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

// sorted gives each distinct operation once, in address order.
func (open intents) sorted() []operation {
	return slices.Compact(slices.SortedFunc(maps.Values(open), func(a, b operation) int {
		return cmp.Or(a.addr.Compare(b.addr), cmp.Compare(a.deposed, b.deposed), cmp.Compare(a.verb, b.verb))
	}))
}

// warnings gives one warning for each address.
func (open intents) warnings() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for ops := open.sorted(); len(ops) > 0; {
		addr := ops[0].addr
		var paragraphs []string
		for ; len(ops) > 0 && ops[0].addr == addr; ops = ops[1:] {
			paragraphs = append(paragraphs, ops[0].advice())
		}
		paragraphs = append(paragraphs, "This warning stays until an apply that includes the object succeeds.")
		warning := diag.Warningf("An operation on "+addr.String()+" was interrupted", "%s", strings.Join(paragraphs, "\n\n"))
		diags = append(diags, diag.About(warning, addr)...)
	}
	return diags
}

func (op operation) advice() string {
	opening := fmt.Sprintf("An earlier apply was interrupted while it asked the provider to %s %s, and has no result for it. ",
		op.verb, objectName(op.addr, op.deposed))
	if op.verb == verbCreate {
		return opening + "The object may exist without being in the state. Look for it: if it is there, import it or delete it; if not, go on."
	}
	return opening + "That may have been done wholly, partly or not at all. " +
		"Look at the object, then go on: a plan with a refresh shows what is left to do."
}
