package tfhost

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/upgrade/statedown"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// ConvertStateOptions say what to convert, and for which tool.
type ConvertStateOptions struct {
	// File is the state to read. If it is empty, the workspace's is read.
	File string
	// To is "terraform", "opentofu", "0.12" or "0.11".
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
	const summary = "Cannot convert the state"
	target, err := statedown.ParseTarget(options.To)
	if err != nil {
		return nil, stateError(summary, err)
	} else if options.Out == "" {
		return nil, diag.Errorf(summary, "Name the file to write, with -out=FILE.")
	}
	state, diags := w.readStateFile(ctx, options.File)
	if diags.HasErrors() {
		return nil, diags
	}
	report, upgradeDiags := w.prepareConversion(ctx, state, target, options)
	if diags = append(diags, upgradeDiags...); diags.HasErrors() {
		return nil, diags
	}
	data, notes, err := statedown.Convert(state, target)
	if err != nil {
		return nil, append(diags, stateError(summary, err)...)
	}
	backup, writeDiags := w.writeStateFile(ctx, options.Out, data)
	if diags = append(diags, writeDiags...); diags.HasErrors() {
		return nil, diags
	}
	return &StateConversion{Backup: backup, Notes: stateNotes(append(report.Notes, notes...))}, diags
}

// prepareConversion upgrades a state as far as its target needs. An old release has old providers, so today's are not asked.
func (w *Workspace) prepareConversion(ctx context.Context, state *statefile.State, target statedown.Target, options ConvertStateOptions) (report *stateup.Report, diags hcl.Diagnostics) {
	switch target {
	case statedown.Terraform011:
		report = &stateup.Report{}
		report.AddOmissions(state)
	case statedown.Terraform012:
		var err error
		report, err = stateup.Rename(state)
		diags = stateError("Cannot convert the state", err)
	default:
		report, diags = w.upgradeInMemory(ctx, cmp.Or(options.File, "the state"), options.File, state, options.StateProviders)
		if !diags.HasErrors() && report.Changed {
			stampUpgraded(state)
		}
	}
	return report, diags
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
func (w *Workspace) DiffStates(ctx context.Context, beforeFile, afterFile string, providers StateProviders) ([]StateDifference, hcl.Diagnostics) {
	before, diags := w.readStateFile(ctx, beforeFile)
	after, afterDiags := w.readStateFile(ctx, afterFile)
	if diags = append(diags, afterDiags...); diags.HasErrors() {
		return nil, diags
	}
	schemas, schemaDiags := w.stateSchemas(ctx, afterFile, providers, before, after)
	if diags = append(diags, schemaDiags...); diags.HasErrors() {
		return nil, diags
	}
	return stateDifferences(statediff.Compare(before, after, schemas)), diags
}

// stateSchemas gives the schemas that are at hand for a file.
func (w *Workspace) stateSchemas(ctx context.Context, file string, given StateProviders, states ...*statefile.State) (statediff.Schemas, hcl.Diagnostics) {
	home, given := w.homeOf(file, given)
	tools, diags := home.openStateTools(ctx, given, states...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer tools.close()
	schemas, err := stateup.Schemas(ctx, tools.Options, states...)
	return schemas, append(diags, stateError("Cannot get the providers' schemas", err)...)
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
	results := sideBySide(options.Files, func(file string) StateRoundTrip {
		result := StateRoundTrip{File: file, Notes: []StateNote{}, Differences: []StateDifference{}}
		state, diags := w.readStateFile(ctx, file)
		if result.Diagnostics = diags; !diags.HasErrors() {
			result.Diagnostics = append(diags, w.roundTrip(ctx, state, file, options, &result)...)
		}
		return result
	})
	for _, name := range options.Workspaces {
		results = append(results, w.roundTripWorkspace(ctx, name, options))
	}
	var diags hcl.Diagnostics
	for _, result := range results {
		diags = append(diags, result.Diagnostics...)
	}
	return results, diags
}

func (w *Workspace) roundTripWorkspace(ctx context.Context, name string, options RoundTripOptions) StateRoundTrip {
	result := StateRoundTrip{File: name, Notes: []StateNote{}, Differences: []StateDifference{}}
	if result.Diagnostics = checkWorkspaceName(name); result.Diagnostics.HasErrors() {
		return result
	}
	session, diags := w.openState(ctx, stateRequest{operation: "state-roundtrip", workspace: name})
	if !diags.HasErrors() {
		result.File = session.Location()
		if hasState(session) {
			diags = append(diags, w.roundTrip(ctx, session.State(), "", options, &result)...)
		} else if len(options.Workspaces) == 1 {
			diags = append(diags, noStateError()...)
		}
		diags = append(diags, session.Close(ctx)...)
	}
	result.Diagnostics = diags
	return result
}

// roundTrip checks the state of a file, or of a workspace if file is empty.
func (w *Workspace) roundTrip(ctx context.Context, state *statefile.State, file string, options RoundTripOptions, result *StateRoundTrip) hcl.Diagnostics {
	result.Format = state.Origin.Format
	schemas, diags := w.stateSchemas(ctx, file, options.StateProviders, state)
	if diags.HasErrors() {
		return diags
	}
	trip, err := statedown.RoundTrip(state, schemas, options.Convert)
	if err != nil {
		return slices.Concat(diags, stateError("Cannot convert "+result.File, err))
	}
	result.Typed, result.Carried, result.Notes, result.Differences = trip.Typed, trip.Carried, stateNotes(trip.Notes), stateDifferences(trip.Differences)
	return diags
}
