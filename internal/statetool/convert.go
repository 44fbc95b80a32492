package statetool

import (
	"cmp"
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/statedown"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// ConvertOptions has the fields that the library's ConvertStateOptions describes.
type ConvertOptions struct {
	File string
	To   string
	Out  string
	Providers
}

// Conversion has the fields that the library's StateConversion describes.
type Conversion struct {
	Backup string
	Notes  []stateup.Note
}

// Convert writes a state for another tool, or for an old release.
func (t *Tool) Convert(ctx context.Context, options ConvertOptions) (*Conversion, hcl.Diagnostics) {
	const summary = "Cannot convert the state"
	target, err := statedown.ParseTarget(options.To)
	if err != nil {
		return nil, diag.Sentence(summary, err)
	} else if options.Out == "" {
		return nil, diag.Errorf(summary, "Name the file to write, with -out=FILE.")
	}
	state, encrypted, diags := t.states.ReadFileAndForm(ctx, options.File)
	if diags.HasErrors() {
		return nil, diags
	}
	report, upgradeDiags := t.prepareConversion(ctx, state, target, options)
	diags = append(diags, upgradeDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	data, notes, err := statedown.Convert(state, target)
	if err != nil {
		return nil, append(diags, diag.Sentence(summary, err)...)
	}
	// Only OpenTofu can read an encrypted state.
	written, writeDiags := t.states.WriteFile(ctx, options.Out, data, target != statedown.OpenTofu)
	diags = append(diags, writeDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	if encrypted && !written.Encrypted {
		notes = append(notes, decryptedNote(options.Out))
	}
	return &Conversion{Backup: written.Backup, Notes: append(report.Notes, notes...)}, diags
}

func decryptedNote(file string) stateup.Note {
	return stateup.Note{Kind: stateup.Decrypted, Detail: "the state was encrypted, and " + file + " has it in the clear, secrets included"}
}

// prepareConversion upgrades a state as far as its target needs. An old release has old providers, so today's are not asked.
func (t *Tool) prepareConversion(
	ctx context.Context, state *statefile.State, target statedown.Target, options ConvertOptions,
) (report *stateup.Report, diags hcl.Diagnostics) {
	switch target {
	case statedown.Terraform011:
		report = &stateup.Report{}
		report.AddOmissions(state)
	case statedown.Terraform012:
		var err error
		report, err = stateup.Rename(state)
		diags = diag.Sentence("Cannot convert the state", err)
	default:
		report, diags = t.upgradeInMemory(ctx, cmp.Or(options.File, "the state"), options.File, state, options.Providers)
		if !diags.HasErrors() && report.Changed {
			stampUpgraded(state)
		}
	}
	return report, diags
}
