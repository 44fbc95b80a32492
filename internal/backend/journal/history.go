package journal

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/statefile"
)

// History is what a journal says.
type History struct {
	Checkpoints []*Checkpoint
	// edits has those of each entry, and end is the offset after the last entry.
	edits [][]Edit
	end   int
	Open  Intents
}

// Parse reads a journal file.
func (c Codec) Parse(data []byte) (*History, error) {
	entries, end, err := c.decodeLog(data)
	if err != nil {
		return nil, err
	}
	h := &History{end: end, Open: Intents{}}
	return h, h.addAll(entries)
}

func (h *History) addAll(entries []Entry) error {
	for _, e := range entries {
		h.edits = append(h.edits, nil)
		if err := h.add(len(h.edits)-1, e); err != nil {
			return fmt.Errorf("entry %d: %w", len(h.edits), err)
		}
	}
	return nil
}

func (h *History) add(index int, e Entry) error {
	if e.State != nil {
		if e.State.Entries < 0 || e.State.Entries > index {
			return fmt.Errorf("it names a state with %d entries in it", e.State.Entries)
		}
		h.Checkpoints = append(h.Checkpoints, e.State)
	}
	if e.Intent != 0 {
		op, err := parseOperation(e.Verb, e.Addr, e.Deposed)
		if err != nil {
			return err
		}
		h.Open[e.Intent] = op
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
func (h *History) Match(state *statefile.State, data []byte, mark Mark) *Checkpoint {
	for _, c := range slices.Backward(h.Checkpoints) {
		if c.Lineage != state.Lineage || c.Serial != state.Serial {
			continue
		}
		if c.Run != "" && c.Run == mark.Run || c.SHA256 == digest(data) {
			return c
		}
		// A server may give the same JSON back in another layout.
		if again, err := statefile.Encode(state); err == nil && c.SHA256 == digest(again) {
			return c
		}
	}
	return nil
}

// IsOf reports whether the run that began this journal file wrote the state that has the mark.
func (h *History) IsOf(mark Mark) bool {
	return mark.Run != "" && len(h.Checkpoints) > 0 && h.Checkpoints[0].Run == mark.Run
}

// Results are the edits of entries, one list for each entry that has any.
type Results [][]Edit

// After gives the results that follow the first entries.
func (h *History) After(entries int) Results {
	rest := slices.Clone(h.edits[min(entries, len(h.edits)):])
	return slices.DeleteFunc(rest, func(edits []Edit) bool { return len(edits) == 0 })
}

// Replay applies the results. Each raises the serial, so that a plan is stale as soon as the journal has grown.
func (results Results) Replay(state *statefile.State) {
	for _, edits := range results {
		for _, edit := range edits {
			edit.Apply(state)
		}
		state.Serial++
	}
}

// Announce adds to the journal's file the checkpoint of a state that has all of it.
func (h *History) Announce(c Codec, fsys disk.FS, path string, next *statefile.State, data []byte) error {
	count := len(h.edits)
	file, err := c.OpenFile(fsys, path, h.end, count)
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

// MissingFrom lists the results that the journal ends with and the state does not have.
func (h *History) MissingFrom(state *statefile.State) []string {
	last := map[Operation]*statefile.Object{}
	for _, edit := range slices.Concat(h.edits...) {
		if edit.Addr.Resource.Mode == addrs.Managed {
			last[Operation{Addr: edit.Addr, Deposed: edit.Deposed}] = edit.Object
		}
	}
	var missing []string
	for at, object := range last {
		if lack := describeLack(object, state.Object(at.Addr, at.Deposed)); lack != "" {
			missing = append(missing, objectName(at.Addr, at.Deposed)+" "+lack)
		}
	}
	slices.Sort(missing)
	return missing
}

// describeLack gives nothing if the stored object is the journal's. Either may be nil.
func describeLack(object, stored *statefile.Object) string {
	switch {
	case object == nil && stored == nil:
		return ""
	case object == nil:
		return "was removed"
	case stored == nil || stored.ID() != object.ID():
		if id := object.ID(); id != "" && !slices.ContainsFunc(object.SensitivePaths, cty.GetAttrPath("id").HasPrefix) {
			return fmt.Sprintf("(id %q) exists", id)
		}
		return "exists"
	case !jsonscan.Equal(stored.Attributes, object.Attributes):
		return "was changed"
	}
	return ""
}
