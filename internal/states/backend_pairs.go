package states

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
)

// pairWorkspaces gives each workspace its name in the new backend, which is its own wherever that can be.
// If the new backend keeps only one state, that is the current workspace's, and the others are left out.
func (m *Manager) pairWorkspaces(
	ctx context.Context, from, to backend.Backend,
) (pairs []stateCopy, leftOut []string, diags hcl.Diagnostics) {
	names, diags := ListWorkspaces(ctx, from)
	current, more := m.WorkspaceName()
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	sole, diags := soleWorkspace(ctx, to)
	// TF_WORKSPACE may name what the new backend is to have, and then says nothing of the old one.
	newName := ""
	if forced := m.forcedWorkspace(); forced != "" && !slices.Contains(names, forced) {
		newName = forced
	}
	if newName != "" && newName == sole && len(names) > 0 {
		current = names[0]
	}
	for _, name := range names {
		diags = append(diags, CheckWorkspaceName(name)...)
		if diags.HasErrors() {
			return nil, nil, diags
		}
		_, err := to.Store(name)
		switch same := sameWorkspaceIn(to, from, name); {
		case same != "":
			pairs = append(pairs, stateCopy{from: name, to: same, stays: true})
		case sole != "" && name == current:
			pairs = append(pairs, stateCopy{from: name, to: sole})
		case sole != "":
			leftOut = append(leftOut, name)
		case errors.Is(err, backend.ErrNoDefaultWorkspace):
			pairs = append(pairs, stateCopy{from: name, to: newName})
		default:
			pairs = append(pairs, stateCopy{from: name, to: name})
		}
	}
	return pairs, leftOut, diags
}

// soleWorkspace names the workspace of a backend that can have no other, or gives nothing.
func soleWorkspace(ctx context.Context, place backend.Backend) (string, hcl.Diagnostics) {
	// Of two names, at least one is not its own.
	_, first := place.Store("one")
	_, second := place.Store("another")
	if !errors.Is(errors.Join(first, second), backend.ErrNoWorkspaces) {
		return "", nil
	}
	names, diags := ListWorkspaces(ctx, place)
	if diags.HasErrors() {
		return "", diags
	}
	return names[0], diags
}

// sameWorkspaceIn gives the name under which the new backend reaches the very workspace that the old one did,
// as when a cloud block with tags takes the place of a remote backend with a prefix.
func sameWorkspaceIn(to, from backend.Backend, name string) string {
	old, err := from.Store(name)
	if err != nil || old.Name == "" {
		return ""
	}
	if next, err := to.Store(old.Name); err == nil && next.Location() == old.Location() {
		return old.Name
	}
	return ""
}

// followRenames makes the workspaces that stay where they are the new backend's, and selects the current one by its new name.
func (m *Manager) followRenames(ctx context.Context, to backend.Backend, pairs []stateCopy) hcl.Diagnostics {
	current, diags := m.WorkspaceName()
	for _, pair := range pairs {
		if store, err := to.Store(pair.to); err == nil && pair.stays {
			diags = append(diags, admit(ctx, store, Request{Operation: "migration destination state", Adopting: true})...)
		}
		if pair.from == current && pair.to != current && pair.to != "" && m.forcedWorkspace() == "" && !diags.HasErrors() {
			diags = append(diags, m.writeSelection(pair.to)...)
		}
	}
	return diags
}
