// Package journal is the record of an apply: the intent of each operation before it starts, and its result
// before anybody hears of it. It has the formats, and says what a journal adds to a stored state.
package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// Edit stores one object, or removes it if Object is nil.
type Edit struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	// Provider is not needed for a removal.
	Provider addrs.AbsProviderConfig
	Object   *statefile.Object
}

// Apply makes the edit.
func (e Edit) Apply(state *statefile.State) {
	if e.Object == nil {
		state.RemoveObject(e.Addr, e.Deposed)
	} else {
		state.SetObject(e.Addr, e.Deposed, e.Provider, e.Object)
	}
}

// Intent names an operation that has been announced. The zero value names none.
type Intent int

// Operation is a provider call on one object, or one that runs an action.
type Operation struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	Verb    string
}

// The verbs of operations.
const (
	VerbCreate = "create"
	VerbUpdate = "update"
	VerbDelete = "delete"
	VerbInvoke = "invoke"
)

func parseOperation(verb, address string, deposed addrs.DeposedKey) (Operation, error) {
	parse := addrs.ParseAbsResourceInstance
	if verb == VerbInvoke {
		parse = addrs.ParseAction
	}
	addr, err := parse(address)
	return Operation{addr, deposed, verb}, err
}

// VerbOf gives the verb of a planned operation.
func VerbOf(op plan.Op) string {
	switch op {
	case plan.Create:
		return VerbCreate
	case plan.Delete, plan.Forget:
		return VerbDelete
	case plan.Invoke:
		return VerbInvoke
	default:
		return VerbUpdate
	}
}

// Entry is one atomic step of a journal: a checkpoint, an intent, or a result.
type Entry struct {
	State *Checkpoint `json:"state,omitempty"`

	Intent  Intent           `json:"intent,omitempty"`
	Verb    string           `json:"op,omitempty"`
	Addr    string           `json:"addr,omitempty"`
	Deposed addrs.DeposedKey `json:"deposed,omitempty"`

	Settles []Intent      `json:"settles,omitempty"`
	Edits   []EncodedEdit `json:"edits,omitempty"`
}

// Checkpoint names a state, before that is written, which has the journal's first Entries entries in it.
type Checkpoint struct {
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
	SHA256  string `json:"sha256"`
	Entries int    `json:"entries"`
	// Run is that of the state's mark, if it has one.
	Run string `json:"run,omitempty"`
}

// NewCheckpoint names a state by its bytes.
func NewCheckpoint(state *statefile.State, data []byte, entries int) *Checkpoint {
	mark, _ := ReadMark(data)
	return &Checkpoint{Lineage: state.Lineage, Serial: state.Serial, SHA256: digest(data), Entries: entries, Run: mark.Run}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// EncodedEdit is an Edit as an entry has it.
type EncodedEdit struct {
	Addr    string           `json:"addr"`
	Deposed addrs.DeposedKey `json:"deposed,omitempty"`
	// State is a state file with the one object in it. A removal has none.
	State json.RawMessage `json:"state,omitempty"`
}

// IntentEntry announces an operation.
func IntentEntry(id Intent, op Operation) Entry {
	return Entry{Intent: id, Verb: op.Verb, Addr: op.Addr.String(), Deposed: op.Deposed}
}

// Encode gives each entry's JSON.
func Encode(entries []Entry) ([][]byte, error) {
	encoded := make([][]byte, len(entries))
	for i, e := range entries {
		var err error
		encoded[i], err = json.Marshal(e)
		if err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

// EncodeEdits readies edits for an entry.
func EncodeEdits(edits []Edit) ([]EncodedEdit, error) {
	encoded := make([]EncodedEdit, len(edits))
	for i, edit := range edits {
		encoded[i] = EncodedEdit{Addr: edit.Addr.String(), Deposed: edit.Deposed}
		if edit.Object == nil {
			continue
		}
		alone := statefile.New()
		edit.Apply(alone)
		data, err := statefile.Encode(alone)
		if err != nil {
			return nil, err
		}
		encoded[i].State = data
	}
	return encoded, nil
}

func (e EncodedEdit) decode() (Edit, error) {
	addr, err := addrs.ParseAbsResourceInstance(e.Addr)
	edit := Edit{Addr: addr, Deposed: e.Deposed}
	if err != nil || e.State == nil {
		return edit, err
	}
	alone, err := statefile.Decode(e.State)
	if err != nil {
		return edit, err
	}
	edit.Object = alone.Object(addr, e.Deposed)
	if edit.Object == nil {
		return edit, errors.New("an edit lacks its object")
	}
	edit.Provider = alone.Resources[addr.Abs()].Provider
	return edit, nil
}
