package tfhost

import (
	"cmp"
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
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
	diags = append(diags, upgradeDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	data, notes, err := statedown.Convert(state, target)
	if err != nil {
		return nil, append(diags, stateError(summary, err)...)
	}
	backup, writeDiags := w.writeStateFile(ctx, options.Out, data)
	diags = append(diags, writeDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	return &StateConversion{Backup: backup, Notes: stateNotes(append(report.Notes, notes...))}, diags
}

// prepareConversion upgrades a state as far as its target needs. An old release has old providers, so today's are not asked.
func (w *Workspace) prepareConversion(
	ctx context.Context, state *statefile.State, target statedown.Target, options ConvertStateOptions,
) (report *stateup.Report, diags hcl.Diagnostics) {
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
