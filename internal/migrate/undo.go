package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
)

// Undo puts back what the last Config or Directory overwrote, and names it.
func Undo(ctx context.Context, runner *operation.Runner) (restored []string, diags hcl.Diagnostics) {
	m := newMigration(runner, Options{})
	const summary = "Cannot undo the migration"
	run, err := originals.Last(runner.Project.Dir)
	if err == nil && run == nil {
		err = errors.New("there is none in " + originals.Dir)
	}
	var changed []string
	if err == nil {
		changed, err = run.ChangedFiles()
	}
	if err != nil {
		return nil, diag.Errorf(summary, "%s.", err)
	}
	sessions := map[*originals.Entry]*backend.Session{}
	for _, entry := range run.States {
		dir, recorded := run.PlaceOf(entry)
		session, more := m.newRoot(dir, nil).manager.Open(ctx, migrationRequest(entry.Name, recorded))
		diags = append(diags, more...)
		if diags.HasErrors() {
			return nil, diags
		}
		defer func() { diags = append(diags, session.Close(ctx)...) }()
		sessions[entry] = session
		original, err := originalState(ctx, run, entry, session)
		if err != nil {
			return nil, append(diags, diag.Errorf(summary, "%s.", err)...)
		}
		untouched := originals.Hash(session.Stored()) == entry.Written || backend.SameButForSerial(session.Stored(), original)
		if !untouched || session.Behind() {
			changed = append(changed, m.top.Project.ShortPath(session.Location()))
		}
	}
	if changed != nil {
		return nil, append(diags, diag.Errorf(summary, "These have been changed since, and an undo would lose that:\n\n  %s\n\n"+
			"Nothing was changed. The originals are in %s.", strings.Join(changed, "\n  "), run.Location())...)
	}
	restored, more := m.restore(ctx, run, sessions)
	return restored, append(diags, more...)
}

// originalState gives what a session's state was before a run, decrypted.
func originalState(ctx context.Context, run *originals.Run, entry *originals.Entry, session *backend.Session) ([]byte, error) {
	kept, err := run.Original(entry)
	if err != nil {
		return nil, err
	}
	original, err := session.Unseal(ctx, kept)
	if err != nil {
		return nil, fmt.Errorf("the original of %s: %w", session.Location(), err)
	}
	return original, nil
}

// restore puts a run's originals back, and then forgets the run.
func (m *migration) restore(
	ctx context.Context, run *originals.Run, sessions map[*originals.Entry]*backend.Session,
) (restored []string, diags hcl.Diagnostics) {
	const summary = "Cannot put the originals back"
	for _, entry := range run.States {
		session := sessions[entry]
		original, err := originalState(ctx, run, entry, session)
		if err != nil {
			return restored, diag.FromError(summary, err)
		}
		now := session.Stored()
		if !backend.SameButForSerial(now, original) {
			var more hcl.Diagnostics
			now, more = session.Restore(ctx, original)
			diags = append(diags, more...)
			if diags.HasErrors() {
				return restored, diags
			}
			restored = append(restored, m.top.Project.ShortPath(session.Location()))
		}
		if err := run.NoteRestored(entry, original, now); err != nil {
			return restored, append(diags, diag.FromError(summary, err)...)
		}
	}
	files, err := run.RestoreFiles()
	if err == nil {
		err = run.Discard()
	}
	return append(files, restored...), append(diags, diag.FromError(summary, err)...)
}
