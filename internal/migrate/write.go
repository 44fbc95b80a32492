package migrate

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// write keeps the originals, and then writes all or, after a failure, puts all back.
func (m *migration) write(ctx context.Context) hcl.Diagnostics {
	const summary = "Cannot write the upgrade"
	if ctx.Err() != nil {
		return diag.Errorf("Interrupted", "Nothing was changed.")
	}
	run, err := originals.Begin(m.top.Project.Dir)
	if err != nil {
		return diag.Errorf(summary, "The originals cannot be kept, so nothing was changed: %s.", err)
	}
	if err := m.keepOriginals(run); err != nil {
		return diag.Errorf(summary, "Nothing was changed: %s.", errors.Join(err, run.Discard()))
	}
	m.record = run
	diags := diag.FromError(summary, m.writeFiles())
	for _, r := range m.roots {
		if !diags.HasErrors() {
			diags = append(diags, r.locate(r.writeStates(ctx))...)
		}
	}
	if !diags.HasErrors() {
		run.Finished = true
		diags = append(diags, diag.FromError(summary, run.Save())...)
	}
	if !diags.HasErrors() {
		m.result.Originals = run.Location()
		return diags
	}
	sessions := map[*originals.Entry]*backend.Session{}
	for _, r := range m.roots {
		for _, state := range r.states {
			sessions[state.kept] = state.session
		}
	}
	_, more := m.restore(ctx, run, sessions)
	if more.HasErrors() {
		return slices.Concat(diags, more, diag.Errorf("The upgrade is half written", "Run \"tfhost migrate -undo\" to put the originals back."))
	}
	return append(diags, diag.Warningf("Nothing was changed", "What had been written has been put back.")...)
}

func (m *migration) keepOriginals(run *originals.Run) (err error) {
	for _, f := range m.result.Files {
		err = errors.Join(err, run.KeepFile(f.Name, f.Before, f.After))
	}
	for _, r := range m.roots {
		if m.withStates {
			pointer := m.top.Project.ShortPath(r.manager.PointerPath())
			err = errors.Join(err, run.KeepDerived(path.Join(r.dir, lockfile.Name)), run.KeepDerived(pointer))
		}
	}
	if err != nil {
		return err
	}
	return run.Save()
}

func (m *migration) writeFiles() error {
	for _, f := range m.result.Files {
		if err := m.record.Write(f.Name, f.After); err != nil {
			return err
		}
	}
	return nil
}

func (r *root) writeStates(ctx context.Context) (diags hcl.Diagnostics) {
	if !r.withStates {
		return nil
	}
	for _, state := range r.states {
		result := &r.result.States[state.position]
		if !result.Due {
			continue
		}
		original, err := state.session.Backup(ctx)
		if err == nil {
			state.kept, err = r.record.KeepState(r.dir, state.workspace, r.backend.record, original)
		}
		if err != nil {
			return diag.FromError("Cannot keep a backup", err)
		}
		diags = append(diags, r.saveState(ctx, state.session, state.upgraded, state.kept)...)
		if diags.HasErrors() {
			return diags
		}
		result.Written = true
	}
	return diags
}

// saveState tells the record what it is about to write, so that an undo knows that state for its own.
func (m *migration) saveState(
	ctx context.Context, session *backend.Session, state *statefile.State, kept *originals.Entry,
) hcl.Diagnostics {
	return session.SaveChecked(ctx, state, func(data []byte) error {
		if err := stateup.Verify(state, data); err != nil {
			return err
		}
		kept.Written = originals.Hash(data)
		return m.record.Save()
	})
}
