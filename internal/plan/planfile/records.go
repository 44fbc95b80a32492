package planfile

import (
	"time"

	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// The records mirror the types of package plan, with addresses as text.
// Fields are stored by position, so any change here makes a new format.

type planRecord struct {
	Mode               plan.Mode
	Timestamp          time.Time
	Errored            bool
	Variables          map[string]valueRecord
	EphemeralVariables []string
	Targets, Excludes  []string
	Changes, Drift     []changeRecord
	Outputs            []outputRecord
	Expansions         []expansionRecord
	NullOutputs        []moduleOutputRecord
	Checks             []statefile.CheckResult
	FunctionResults    map[string]string
	Lineage            string
	Serial             uint64
	PriorState         []byte
	// Dependencies are the changes' lists, each once: all instances of a block have the same.
	Dependencies [][]string
}

type changeRecord struct {
	// PrevAddr is empty unless the object has moved.
	Addr, PrevAddr, Deposed, Provider string
	Ops                               []plan.Op
	Reason                            plan.Reason
	Before                            valueRecord
	// After is nil if it is the same as Before.
	After                         *valueRecord
	BeforeIdentity, AfterIdentity valueRecord
	ReplacePaths                  []pathRecord
	Private                       []byte
	Import                        *importRecord
	GeneratedConfig               string
	// The dependencies are places in the plan's table, from 1.
	Dependencies, StoredDependencies int
	CreateBeforeDestroy              bool
	Policies                         []string
	DeleteLast                       bool
	DetachFrom                       []string
	Detached, DetachedConfig         valueRecord
}

type importRecord struct {
	ID       string
	Identity valueRecord
}

type outputRecord struct {
	Name                            string
	Op                              plan.Op
	Before, After                   valueRecord
	BeforeSensitive, AfterSensitive bool
}

type moduleOutputRecord struct{ Module, Name string }

type expansionRecord struct {
	Module, Call, Resource string
	Keys                   []keyRecord
}

// keyRecord has neither field for the key of a block that is not repeated.
type keyRecord struct {
	Index *int
	Name  *string
}

type valueRecord struct {
	// Type is a place in the document's table, from 1. Zero stands for cty.NilVal.
	Type      int
	Data      []byte
	Sensitive []pathRecord
}

type pathRecord []stepRecord

// stepRecord is an index if it has a key, and else an attribute.
type stepRecord struct {
	Name string
	Key  *valueRecord
}

// mapped converts each item, and keeps an empty list nil.
func mapped[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func mappedValues[From, To any](items map[string]From, convert func(From) To) map[string]To {
	converted := make(map[string]To, len(items))
	for key, item := range items {
		converted[key] = convert(item)
	}
	return converted
}
