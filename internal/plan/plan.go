// Package plan is a plan as data: what happens to each object, and all that an apply needs to do it.
package plan

import (
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/statefile"
)

// Mode is what a plan aims at.
type Mode uint8

// The modes.
const (
	Normal Mode = iota
	Destroy
	RefreshOnly
)

// Plan is the outcome of planning. Its values carry the sensitive mark and no other.
type Plan struct {
	Mode      Mode
	Timestamp time.Time
	// Errored plans show how far planning got, and cannot be applied.
	Errored bool

	// Variables are the root module's, as given or by default, before conversion. Ephemeral ones are left out.
	Variables map[string]cty.Value
	// EphemeralVariables were set for the plan, and must be set again for the apply.
	EphemeralVariables []string
	Targets, Excludes  []addrs.Target
	// TargetPatterns and ExcludePatterns add to those.
	TargetPatterns, ExcludePatterns []glob.Address
	// Matchless are the blocks whose names fit a pattern, though none of their instances does.
	Matchless []addrs.ConfigResource
	// Invoke is the action that was asked for by name, if one was.
	Invoke addrs.AbsResourceInstance

	// Changes has an entry for each planned object of a managed resource, changed or not, and for
	// each data source that is read during the apply. Changes and Drift are in address order.
	Changes []*Change
	// Drift is what changed outside: one Update or Delete each, or only a move.
	Drift []*Change
	// Invocations are in the order of their Compare.
	Invocations []*Invocation
	// Unread are the stored objects that -refresh=changed has taken on trust, in address order.
	Unread []addrs.AbsResourceInstance
	// Deferred is what waits for a later round, in address order.
	Deferred []Deferral
	// Unverified are the patterns and policies whose keys only what waits may match.
	Unverified []string
	// Outputs are the root module's, in name order.
	Outputs    []*OutputChange
	Expansions []Expansion
	Checks     []statefile.CheckResult
	// NullOutputs are the outputs of called modules that have no value, in order. They count as unchanged.
	NullOutputs []ModuleOutput
	// FunctionResults maps the hash of a call of a provider or file function to the hash of its result.
	FunctionResults map[string]string

	// Lineage and Serial are those of the stored state that was planned from.
	Lineage string
	Serial  uint64
	// PriorState is that state after moves, upgrades and the refresh, with the data sources that were read.
	PriorState *statefile.State
}

// Op is one operation on an object.
type Op uint8

// The operations.
const (
	Create Op = iota + 1
	Read
	Update
	Delete
	// Forget drops the object from the state and leaves it be.
	Forget
	// Detach is an update that takes out the references to objects about to be replaced.
	Detach
	// Invoke runs an action. It is part of no change.
	Invoke
)

// Reason says why a change is what it is, spelled as in a plan's JSON.
type Reason string

// The reasons.
const (
	ReplaceBecauseTainted         Reason = "replace_because_tainted"
	ReplaceBecauseCannotUpdate    Reason = "replace_because_cannot_update"
	ReplaceByRequest              Reason = "replace_by_request"
	ReplaceByTriggers             Reason = "replace_by_triggers"
	DeleteBecauseNoResourceConfig Reason = "delete_because_no_resource_config"
	DeleteBecauseNoModule         Reason = "delete_because_no_module"
	DeleteBecauseWrongRepetition  Reason = "delete_because_wrong_repetition"
	DeleteBecauseCountIndex       Reason = "delete_because_count_index"
	DeleteBecauseEachKey          Reason = "delete_because_each_key"
	DeleteBecauseEnabledFalse     Reason = "delete_because_enabled_false"
	DeleteBecauseNoMoveTarget     Reason = "delete_because_no_move_target"
	ReadBecauseConfigUnknown      Reason = "read_because_config_unknown"
	ReadBecauseDependencyPending  Reason = "read_because_dependency_pending"
	ReadBecauseCheckNested        Reason = "read_because_check_nested"
)

// Change is what happens to one object.
type Change struct {
	Addr addrs.AbsResourceInstance
	// PrevAddr differs from Addr if the object has moved.
	PrevAddr addrs.AbsResourceInstance
	Deposed  addrs.DeposedKey
	// Provider has a key if its block has for_each.
	Provider addrs.AbsProviderConfig

	// Ops are in the order in which they run. An unchanged object has none.
	Ops    []Op
	Reason Reason
	// Before and After are null where there is no object.
	Before, After cty.Value
	// The identities are cty.NilVal or null where there is none.
	BeforeIdentity, AfterIdentity cty.Value
	ReplacePaths                  []cty.Path
	Private                       []byte

	Import *Import
	// Secrets are set for as long as an import block names the object, also once it has been imported.
	Secrets Secrets
	// GeneratedConfig is the resource block written for an import that had none.
	GeneratedConfig string

	// Dependencies are all the blocks that the object's block depends on, directly or not.
	Dependencies []addrs.ConfigResource
	// StoredDependencies are the object's in the stored state, before the refresh added the block's to them.
	StoredDependencies []addrs.ConfigResource
	// CreateBeforeDestroy is set by the block, or forced by a dependent.
	CreateBeforeDestroy bool

	// Policies say, a sentence each, which operations a replacement policy causes, and why.
	Policies []string
	// Ignored are the paths that policies add to the block's ignore_changes.
	Ignored []string
	// DeleteLast puts the delete off until all else has been applied without error.
	DeleteLast bool
	// DetachFrom are the objects whose deletion waits until this one has let go of them. Detached
	// is the value after a Detach, and DetachedConfig the configuration that gives it.
	DetachFrom               []addrs.AbsResourceInstance
	Detached, DetachedConfig cty.Value
}

// Import names the existing object that a change adopts, by ID or else by identity.
type Import struct {
	ID       string
	Identity cty.Value
}

// OutputChange is what happens to one root output. Its values have no marks.
type OutputChange struct {
	Name string
	// Op is Create, Update, Delete, or zero for no change.
	Op                              Op
	Before, After                   cty.Value
	BeforeSensitive, AfterSensitive bool
}

// ModuleOutput names an output of one module instance.
type ModuleOutput struct {
	Module addrs.ModuleInstance
	Name   string
}

// Expansion records the instances of one resource block or module call in one module instance.
type Expansion struct {
	Module addrs.ModuleInstance
	// Either Call or Resource is set.
	Call     string
	Resource addrs.Resource
	Keys     []addrs.InstanceKey
}
