package states

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

const migrationFailed = "Cannot migrate the state"

// stateCopy is one state on its way to another backend.
type stateCopy struct {
	from, to string
	// seen is what the destination held when the user was asked.
	seen        []byte
	description string
	// stays says that both backends are ways to one workspace of a server.
	stays bool
}

// migrateStates copies every workspace that has a state. It changes nothing in the source.
func (m *Manager) migrateStates(ctx context.Context, from, to backend.Backend, options BackendOptions) hcl.Diagnostics {
	pairs, leftOut, diags := m.pairWorkspaces(ctx, from, to)
	if diags.HasErrors() {
		return diags
	}
	var copies []stateCopy
	var lines []string
	for _, pair := range pairs {
		wanted, more := m.inspectCopy(ctx, from, to, &pair)
		diags = append(diags, more...)
		if diags.HasErrors() {
			return diags
		}
		if wanted {
			copies, lines = append(copies, pair), append(lines, pair.description)
		}
	}
	if len(leftOut) > 0 {
		diags = append(diags, diag.Warningf("Workspaces stay in the previous backend",
			"The new backend keeps only one state, which is the current workspace's. These are not copied: %s.", strings.Join(leftOut, ", "))...)
	}
	if len(copies) > 0 && !options.ForceCopy {
		agreed, more := askToCopy(ctx, options, strings.Join(lines, "\n"))
		diags = append(diags, more...)
		if !agreed {
			copies = nil
		}
	}
	for _, pair := range copies {
		diags = append(diags, m.copyState(ctx, from, to, pair)...)
		if diags.HasErrors() {
			return diags
		}
	}
	if diags.HasErrors() {
		return diags
	}
	return append(diags, m.followRenames(ctx, to, pairs)...)
}

func askToCopy(ctx context.Context, options BackendOptions, detail string) (bool, hcl.Diagnostics) {
	if options.Confirm == nil {
		return false, diag.Errorf(migrationFailed, "There is state to copy to the new backend, and no way to ask:\n\n%s\n\n"+
			"Run init where it can ask, or with -force-copy.", detail)
	}
	agreed, err := options.Confirm(ctx, "Do you want to copy the existing state to the new backend?",
		detail+"\nThe previous backend keeps its state either way.")
	return agreed && err == nil, diag.FromError(migrationFailed, err)
}

// inspectCopy reports whether there is something to copy, and describes it.
func (m *Manager) inspectCopy(ctx context.Context, from, to backend.Backend, pair *stateCopy) (bool, hcl.Diagnostics) {
	source, diags := m.openIn(ctx, from, Request{Workspace: pair.from})
	if diags.HasErrors() {
		return false, diags
	}
	defer source.Close(ctx)
	old := source.State()
	switch {
	case isBlank(old) && (pair.to == backend.DefaultWorkspace || pair.to != pair.from):
		return false, nil
	case pair.to == "":
		return false, diag.Errorf(migrationFailed, "The new backend has no default workspace, so the state in %s needs a name. "+
			"Run init again with TF_WORKSPACE set to a new name for it.", source.Location())
	}
	target, diags := m.openIn(ctx, to, Request{Workspace: pair.to})
	if diags.HasErrors() {
		return false, diags
	}
	defer target.Close(ctx)
	there := target.State()
	pair.seen = target.Stored()
	pair.description = fmt.Sprintf("%s, with %d object(s), goes to %s.", source.Location(), old.Len(), target.Location())
	switch {
	case source.Location() == target.Location():
		return false, nil
	case len(pair.seen) == 0:
		return true, nil
	case isBlank(old) || there.Lineage == old.Lineage && there.SameContent(old):
		return false, nil
	case there.Lineage == old.Lineage && there.Serial > old.Serial:
		return false, diag.Warningf("An older state was not copied",
			"%s is an earlier version (serial %d) of the state in %s (serial %d), which stays as it is.",
			source.Location(), old.Serial, target.Location(), there.Serial)
	}
	pair.description += fmt.Sprintf(" That has a state with %d object(s), which is overwritten and kept in a backup.", there.Len())
	return true, nil
}

func isBlank(state *statefile.State) bool { return state.Len() == 0 && len(state.Outputs) == 0 }

// copyState copies under both locks.
func (m *Manager) copyState(ctx context.Context, from, to backend.Backend, pair stateCopy) (diags hcl.Diagnostics) {
	source, diags := m.openIn(ctx, from, Request{Operation: "migration source state", Workspace: pair.from, Leaving: true})
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, source.Close(ctx)...) }()
	target, diags := m.openIn(ctx, to, Request{Operation: "migration destination state", Workspace: pair.to, Adopting: true})
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, target.Close(ctx)...) }()
	if string(target.Stored()) != string(pair.seen) {
		return diag.Errorf(migrationFailed, "%s has just been written by another run. Run init again.", target.Location())
	}
	return append(source.Warnings(), target.CopyFrom(ctx, source, m.Project.Path(pair.to+".tfstate.pre-migration.backup"))...)
}
