package tfhost

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/parallel"
	"github.com/tfhost/tfhost/internal/upgrade/statedown"
	"github.com/tfhost/tfhost/statefile"
)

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
	results := parallel.Map(options.Files, func(_ int, file string) StateRoundTrip {
		result := StateRoundTrip{File: file, Notes: []StateNote{}, Differences: []StateDifference{}}
		state, diags := w.readStateFile(ctx, file)
		result.Diagnostics = diags
		if !diags.HasErrors() {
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
	result.Diagnostics = checkWorkspaceName(name)
	if result.Diagnostics.HasErrors() {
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
func (w *Workspace) roundTrip(
	ctx context.Context, state *statefile.State, file string, options RoundTripOptions, result *StateRoundTrip,
) hcl.Diagnostics {
	result.Format = state.Origin.Format
	schemas, diags := w.stateSchemas(ctx, file, options.StateProviders, state)
	if diags.HasErrors() {
		return diags
	}
	trip, err := statedown.RoundTrip(state, schemas, options.Convert)
	if err != nil {
		return slices.Concat(diags, stateError("Cannot convert "+result.File, err))
	}
	result.Typed, result.Carried, result.Notes, result.Differences = trip.Typed,
		trip.Carried, stateNotes(trip.Notes), stateDifferences(trip.Differences)
	return diags
}
