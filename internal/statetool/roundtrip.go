package statetool

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/parallel"
	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/upgrade/statedown"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// RoundTripOptions has the fields that the library's RoundTripOptions describes.
type RoundTripOptions struct {
	Files      []string
	Workspaces []string
	Providers
	Convert func(*statefile.State) error
}

// Trip has the fields that the library's StateRoundTrip describes.
type Trip struct {
	File        string
	Format      int
	Typed       int
	Carried     int
	Notes       []stateup.Note
	Differences []statediff.Difference
	Diagnostics hcl.Diagnostics
}

// RoundTrip converts each state to the current format and back to its own, and compares the two by meaning.
func (t *Tool) RoundTrip(ctx context.Context, options RoundTripOptions) ([]Trip, hcl.Diagnostics) {
	results := parallel.Map(options.Files, func(_ int, file string) Trip {
		result := Trip{File: file}
		state, diags := t.states.ReadFile(ctx, file)
		result.Diagnostics = diags
		if !diags.HasErrors() {
			result.Diagnostics = append(diags, t.roundTrip(ctx, state, file, options, &result)...)
		}
		return result
	})
	for _, name := range options.Workspaces {
		results = append(results, t.roundTripWorkspace(ctx, name, options))
	}
	var diags hcl.Diagnostics
	for _, result := range results {
		diags = append(diags, result.Diagnostics...)
	}
	return results, diags
}

func (t *Tool) roundTripWorkspace(ctx context.Context, name string, options RoundTripOptions) Trip {
	result := Trip{File: name}
	result.Diagnostics = states.CheckWorkspaceName(name)
	if result.Diagnostics.HasErrors() {
		return result
	}
	session, diags := t.states.Open(ctx, states.Request{Operation: "state-roundtrip", Workspace: name})
	if !diags.HasErrors() {
		result.File = session.Location()
		if states.Exists(session) {
			diags = append(diags, t.roundTrip(ctx, session.State(), "", options, &result)...)
		} else if len(options.Workspaces) == 1 {
			diags = append(diags, states.Missing()...)
		}
		diags = append(diags, session.Close(ctx)...)
	}
	result.Diagnostics = diags
	return result
}

// roundTrip checks the state of a file, or of a workspace if file is empty.
func (t *Tool) roundTrip(
	ctx context.Context, state *statefile.State, file string, options RoundTripOptions, result *Trip,
) hcl.Diagnostics {
	result.Format = state.Origin.Format
	schemas, diags := t.stateSchemas(ctx, file, options.Providers, state)
	if diags.HasErrors() {
		return diags
	}
	trip, err := statedown.RoundTrip(state, schemas, options.Convert)
	if err != nil {
		return slices.Concat(diags, diag.Sentence("Cannot convert "+result.File, err))
	}
	result.Typed, result.Carried = trip.Typed, trip.Carried
	result.Notes, result.Differences = trip.Notes, trip.Differences
	return diags
}
