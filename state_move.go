package tfhost

import (
	"context"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/statefile"
)

// MoveRule gives a module, a resource or an instance another address. A * in From stands for any
// part of a name or a key, and each * in To takes what the one in the same order matched.
type MoveRule struct{ From, To string }

// MoveStateOptions say what to move.
type MoveStateOptions struct {
	// Rules are followed in order, and saved as one change. If one fails, nothing is saved.
	Rules []MoveRule
	// ToFile is a local state to move into, in place of the state itself. It need not exist.
	ToFile string
	// BackupPath and ToFileBackupPath take the two previous states, if they are local. By default each is named by the time.
	BackupPath, ToFileBackupPath string
	// DryRun changes nothing.
	DryRun bool
}

// StateMove is one module, resource or instance that was moved.
type StateMove struct{ From, To addrs.Target }

// MoveState gives objects other addresses, in the same state or in another.
func (w *Workspace) MoveState(ctx context.Context, options MoveStateOptions) (moves []StateMove, diags hcl.Diagnostics) {
	request := surgeryRequest("state-mv", options.DryRun)
	request.backup = options.BackupPath
	source, diags := w.openState(ctx, request)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, source.Close(ctx)...) }()
	if !hasState(source) {
		return nil, append(diags, noStateError()...)
	}
	destination := source
	if options.ToFile != "" && !local.SameFile(source.Location(), w.path(options.ToFile)) {
		request.file, request.backup = options.ToFile, options.ToFileBackupPath
		var openDiags hcl.Diagnostics
		destination, openDiags = w.openState(ctx, request)
		diags = append(diags, openDiags...)
		if diags.HasErrors() {
			return nil, diags
		}
		defer func() { diags = append(diags, destination.Close(ctx)...) }()
	}
	moves, moveDiags := moveBetween(ctx, source, destination, options)
	return moves, append(diags, moveDiags...)
}

func moveBetween(ctx context.Context, source, destination *backend.Session, options MoveStateOptions) ([]StateMove, hcl.Diagnostics) {
	from := source.State()
	to := from
	if destination != source {
		to = destination.State()
	}
	moves, err := followMoveRules(from, to, options.Rules)
	if err == nil && ctx.Err() != nil {
		err = fmt.Errorf("it was interrupted: %w", ctx.Err())
	}
	if err != nil || options.DryRun {
		return moves, stateError("Nothing was moved", err)
	}
	// The destination comes first: a crash between the two leaves objects in both states, not in neither.
	diags := destination.Save(ctx, to)
	if destination != source && !diags.HasErrors() {
		diags = append(diags, source.Save(ctx, from)...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return moves, diags
}

func followMoveRules(from, to *statefile.State, rules []MoveRule) ([]StateMove, error) {
	var moves []StateMove
	mover := stateops.NewMover(from, to)
	for _, rule := range rules {
		moved, err := mover.Move(rule.From, rule.To)
		if err != nil {
			return nil, err
		}
		for _, move := range moved {
			moves = append(moves, StateMove(move))
		}
	}
	mover.Finish()
	return moves, nil
}
