package statetool

import (
	"context"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/statefile"
)

// MoveRule has the fields that the library's MoveRule describes.
type MoveRule struct{ From, To string }

// MoveOptions has the fields that the library's MoveStateOptions describes.
type MoveOptions struct {
	Rules                        []MoveRule
	ToFile                       string
	BackupPath, ToFileBackupPath string
	DryRun                       bool
}

// Move gives objects other addresses, in the same state or in another.
func (t *Tool) Move(ctx context.Context, options MoveOptions) (moves []stateops.Move, diags hcl.Diagnostics) {
	request := surgeryRequest("state-mv", options.DryRun)
	request.Backup = options.BackupPath
	source, diags := t.states.Open(ctx, request)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, source.Close(ctx)...) }()
	if !states.Exists(source) {
		return nil, append(diags, states.Missing()...)
	}
	destination := source
	if options.ToFile != "" && !local.SameFile(source.Location(), t.project.Path(options.ToFile)) {
		request.File, request.Backup = options.ToFile, options.ToFileBackupPath
		var openDiags hcl.Diagnostics
		destination, openDiags = t.states.Open(ctx, request)
		diags = append(diags, openDiags...)
		if diags.HasErrors() {
			return nil, diags
		}
		defer func() { diags = append(diags, destination.Close(ctx)...) }()
	}
	moves, moveDiags := moveBetween(ctx, source, destination, options)
	return moves, append(diags, moveDiags...)
}

func moveBetween(ctx context.Context, source, destination *backend.Session, options MoveOptions) ([]stateops.Move, hcl.Diagnostics) {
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
		return moves, diag.Sentence("Nothing was moved", err)
	}
	// The destination comes first: a crash between the two leaves objects in both states, not in neither.
	diags := destination.Save(ctx, to)
	if destination != source && !diags.HasErrors() {
		diags = append(diags, source.Save(ctx, from)...)
		if source.Encrypted() && !destination.Encrypted() {
			diags = append(diags, diag.Warningf("The moved objects are not encrypted",
				"%s has them in the clear, since the configuration beside it does not encrypt its state.", options.ToFile)...)
		}
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return moves, diags
}

func followMoveRules(from, to *statefile.State, rules []MoveRule) ([]stateops.Move, error) {
	var moves []stateops.Move
	mover := stateops.NewMover(from, to)
	for _, rule := range rules {
		moved, err := mover.Move(rule.From, rule.To)
		if err != nil {
			return nil, err
		}
		moves = append(moves, moved...)
	}
	mover.Finish()
	return moves, nil
}
