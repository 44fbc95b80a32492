package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// StateProviders say which providers an old state means, and where to find them. They are used
// only for their schemas: none is configured or downloaded, and all may be missing.
type StateProviders struct {
	// PluginDirs are searched for providers, as well as what Init has installed.
	PluginDirs []string
	// Sources gives the source address for the bare name that an old state has, ahead of the configuration.
	Sources map[string]string
}

// StateNote is one thing that a conversion did, or left undone, and why. It has no value from the state.
type StateNote struct {
	// Kind is "provider", "renamed", "repaired", "dropped", "decrypted" (an encrypted state was written in the clear),
	// "flat" (left for the first plan) or "todo" (left for a person).
	Kind string `json:"kind"`
	// Address is that of an object, a module, an output or a provider. It is empty for the whole state.
	Address string `json:"address,omitempty"`
	Detail  string `json:"detail"`
}

func stateNotes(notes []stateup.Note) []StateNote {
	public := make([]StateNote, len(notes))
	for i, note := range notes {
		public[i] = StateNote{string(note.Kind), note.Address, note.Detail}
	}
	return public
}

// FindStates gives the files that paths stand for, each once: a file itself, and for a
// directory every *.tfstate below it that is not in a .terraform directory.
func (w *Workspace) FindStates(ctx context.Context, paths ...string) ([]string, hcl.Diagnostics) {
	return w.stateTool().Find(ctx, paths...)
}

// UpgradeStateOptions say which states to upgrade, and how. The zero value upgrades the workspace's.
type UpgradeStateOptions struct {
	// Files are local states to upgrade in place of the workspace's: see FindStates.
	// Each goes by the configuration and the providers of its own directory, if that has any.
	Files []string
	// AllWorkspaces upgrades the state of every workspace of the backend.
	AllWorkspaces bool
	StateProviders
	// DryRun writes nothing, and takes no lock.
	DryRun bool
	// Out is a file that takes the result, in which case the one state stays as it is.
	Out string
}

// StateUpgrade is the outcome for one state. It is also an Event, sent as each state is finished.
type StateUpgrade struct {
	// Location is the file, or the place in the backend.
	Location string `json:"location"`
	// Format and TerraformVersion are those of the state as it was. Format is 0 if there was none.
	Format           int    `json:"format"`
	TerraformVersion string `json:"terraform_version"`
	// Due says that the state was not current, and Written that the result was stored.
	Due     bool `json:"due"`
	Written bool `json:"written"`
	// Backup holds what was overwritten. It is itself never overwritten.
	Backup string `json:"backup,omitempty"`
	// Of the Objects, Shaped had their flatmap turned into JSON, and Flat still have one.
	Objects int         `json:"objects"`
	Shaped  int         `json:"shaped"`
	Flat    int         `json:"flat"`
	Notes   []StateNote `json:"notes"`
	// Diagnostics has an error if this state could not be upgraded. It is then unchanged.
	Diagnostics hcl.Diagnostics `json:"-"`
}

func (StateUpgrade) event() {}

func newStateUpgrade(u statetool.Upgraded) StateUpgrade {
	return StateUpgrade{
		Location: u.Location, Format: u.Format, TerraformVersion: u.TerraformVersion, Due: u.Due, Written: u.Written, Backup: u.Backup,
		Objects: u.Objects, Shaped: u.Shaped, Flat: u.Flat, Notes: stateNotes(u.Notes), Diagnostics: u.Diagnostics,
	}
}

// UpgradeState rewrites states of any format as current ones, each under its lock. It never configures
// a provider or reads a real object. A state that fails stops no other: the diagnostics are those of all.
func (w *Workspace) UpgradeState(ctx context.Context, options UpgradeStateOptions) ([]StateUpgrade, hcl.Diagnostics) {
	results, diags := w.stateTool().Upgrade(ctx, statetool.UpgradeOptions{
		Files: options.Files, AllWorkspaces: options.AllWorkspaces, Providers: statetool.Providers(options.StateProviders),
		DryRun: options.DryRun, Out: options.Out, Finished: func(u statetool.Upgraded) { w.emit(newStateUpgrade(u)) },
	})
	return convertEach(results, newStateUpgrade), diags
}

// ConvertStateOptions say what to convert, and for which tool.
type ConvertStateOptions struct {
	// File is the state to read. If it is empty, the workspace's is read.
	File string
	// To is "terraform", "opentofu", "0.12" or "0.11". Only for OpenTofu does an encrypted state stay so.
	To string
	// Out is the file to write. A state that is already there is kept in a backup.
	Out string
	// StateProviders serve to upgrade an old state on its way to Terraform or OpenTofu.
	StateProviders
}

// StateConversion is what ConvertState did.
type StateConversion struct {
	// Backup holds the state that Out had, if it had one.
	Backup string      `json:"backup,omitempty"`
	Notes  []StateNote `json:"notes"`
}

// ConvertState writes a state for another tool, or for an old release. An object that the target
// cannot hold is an error, and then nothing is written. What the target has no use for is in the notes.
func (w *Workspace) ConvertState(ctx context.Context, options ConvertStateOptions) (*StateConversion, hcl.Diagnostics) {
	result, diags := w.stateTool().Convert(ctx, statetool.ConvertOptions{
		File: options.File, To: options.To, Out: options.Out, Providers: statetool.Providers(options.StateProviders),
	})
	if result == nil {
		return nil, diags
	}
	return &StateConversion{Backup: result.Backup, Notes: stateNotes(result.Notes)}, diags
}

// StateDifference is one place where two states differ. Sensitive values are hidden.
type StateDifference struct {
	// Address is that of an object or an output. It is empty for the state as a whole.
	Address string `json:"address,omitempty"`
	// Path is the place within it. It is empty if only one of the states has the object or output.
	Path string `json:"path,omitempty"`
	// Before and After are for people to read. Each is empty if that state has nothing there.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

func stateDifferences(differences []statediff.Difference) []StateDifference {
	public := make([]StateDifference, len(differences))
	for i, difference := range differences {
		public[i] = StateDifference(difference)
	}
	return public
}

// DiffStates compares two local states of any formats by meaning. Where neither a schema nor the
// states tell which values are sensitive, the differences have paths but no values.
func (w *Workspace) DiffStates(
	ctx context.Context, beforeFile, afterFile string, providers StateProviders,
) ([]StateDifference, hcl.Diagnostics) {
	differences, diags := w.stateTool().Diff(ctx, beforeFile, afterFile, statetool.Providers(providers))
	if diags.HasErrors() {
		return nil, diags
	}
	return stateDifferences(differences), diags
}

// RoundTripOptions say which states to check.
type RoundTripOptions struct {
	// Files are local states: see FindStates.
	Files []string
	// Workspaces name states in the backend. Each is read under its lock.
	Workspaces []string
	StateProviders
	// Convert, if it is set, is a conversion of the caller's own that must lose nothing either.
	// It is given each state in the current format, and may be called for several at once.
	Convert func(*statefile.State) error
}

// StateRoundTrip is the outcome for one state.
type StateRoundTrip struct {
	File   string `json:"file"`
	Format int    `json:"format"`
	// Typed counts the objects that went through their provider's schema. The attributes of the others were only Carried.
	Typed   int `json:"typed"`
	Carried int `json:"carried"`
	// Notes list what one of the formats cannot hold, and Differences all else that changed.
	Notes       []StateNote       `json:"notes"`
	Differences []StateDifference `json:"differences"`
	// Diagnostics has an error if the state could not be converted.
	Diagnostics hcl.Diagnostics `json:"-"`
}

// OK reports whether the state came back with the same meaning.
func (r StateRoundTrip) OK() bool { return len(r.Differences) == 0 && !r.Diagnostics.HasErrors() }

// RoundTripStates converts each state to the current format and back to its own, and compares the
// two by meaning. It changes no file. A state that fails stops no other: the diagnostics are those of all.
func (w *Workspace) RoundTripStates(ctx context.Context, options RoundTripOptions) ([]StateRoundTrip, hcl.Diagnostics) {
	trips, diags := w.stateTool().RoundTrip(ctx, statetool.RoundTripOptions{
		Files: options.Files, Workspaces: options.Workspaces, Providers: statetool.Providers(options.StateProviders), Convert: options.Convert,
	})
	return convertEach(trips, func(t statetool.Trip) StateRoundTrip {
		return StateRoundTrip{
			File: t.File, Format: t.Format, Typed: t.Typed, Carried: t.Carried,
			Notes: stateNotes(t.Notes), Differences: stateDifferences(t.Differences), Diagnostics: t.Diagnostics,
		}
	}), diags
}
