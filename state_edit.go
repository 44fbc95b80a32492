package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/internal/transfer"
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
	moved, diags := w.stateTool().Move(ctx, statetool.MoveOptions{
		Rules:  convertEach(options.Rules, func(rule MoveRule) statetool.MoveRule { return statetool.MoveRule(rule) }),
		ToFile: options.ToFile, BackupPath: options.BackupPath, ToFileBackupPath: options.ToFileBackupPath, DryRun: options.DryRun,
	})
	return convertEach(moved, func(move stateops.Move) StateMove { return StateMove(move) }), diags
}

// TransferOptions say how to carry out a transfer.
type TransferOptions struct {
	// DryRun takes no lock and changes nothing.
	DryRun bool
	// Undo moves the objects back. The plans need not be empty if a run was interrupted, or if the file names each resource by itself.
	Undo bool
	// SkipRefresh has both plans trust their states.
	SkipRefresh bool
}

// Transfer is what was, or would be, moved between two states.
type Transfer struct {
	// From and To are the directories that the objects leave and go to.
	From, To string
	// Moves is empty if an earlier run has made them.
	Moves []StateMove
	// Resumed says that an interrupted run had left objects in both states.
	Resumed bool
	// Proven says that both plans are empty afterwards. Only an undo goes ahead without that.
	Proven bool
}

// TransferState moves objects between the states of two initialized directories, as a file says. It holds both locks,
// and first proves that both plans will be empty. A run that was interrupted is finished by the next. With errors the result is nil.
func (w *Workspace) TransferState(ctx context.Context, file string, options TransferOptions) (*Transfer, hcl.Diagnostics) {
	result, diags := transfer.Run(ctx, w.runner(), file, transfer.Options(options))
	if result == nil {
		return nil, diags
	}
	return &Transfer{
		From: result.From, To: result.To, Resumed: result.Resumed, Proven: result.Proven,
		Moves: convertEach(result.Moves, func(move stateops.Move) StateMove { return StateMove(move) }),
	}, diags
}

// RemoveStateOptions say what to forget.
type RemoveStateOptions struct {
	// Targets are modules, resources and instances. One of them, at least, must be in the state.
	Targets []addrs.Target
	// DryRun changes nothing.
	DryRun bool
}

// RemoveFromState forgets instances, and gives them in order. The real objects stay.
func (w *Workspace) RemoveFromState(
	ctx context.Context, options RemoveStateOptions,
) (removed []addrs.AbsResourceInstance, diags hcl.Diagnostics) {
	return w.stateTool().Remove(ctx, statetool.RemoveOptions(options))
}

// ReplaceProviderOptions say which provider takes the place of which.
type ReplaceProviderOptions struct {
	// From and To are source addresses. "-/NAME" is the provider of an old state.
	From, To string
	// Approve, if it is set, is shown the resources while the lock is held, and can decline.
	Approve func(from, to addrs.Provider, resources []addrs.AbsResource) (bool, error)
}

// ReplaceProvider gives the resources of one provider to another, and lists those that it changed.
func (w *Workspace) ReplaceProvider(
	ctx context.Context, options ReplaceProviderOptions,
) (changed []addrs.AbsResource, diags hcl.Diagnostics) {
	return w.stateTool().ReplaceProvider(ctx, statetool.ReplaceProviderOptions(options))
}

// TaintOptions are those of Taint and Untaint.
type TaintOptions struct {
	// AllowMissing makes an instance that is not in the state a warning, not an error.
	AllowMissing bool
}

// Taint marks the current object of an instance, so that the next plan replaces it. It reports whether there is one.
func (w *Workspace) Taint(ctx context.Context, addr addrs.AbsResourceInstance, options TaintOptions) (bool, hcl.Diagnostics) {
	return w.stateTool().SetTainted(ctx, "taint", addr, options.AllowMissing)
}

// Untaint takes away the mark of Taint, or of a creation that failed. It reports whether there is such an object.
func (w *Workspace) Untaint(ctx context.Context, addr addrs.AbsResourceInstance, options TaintOptions) (bool, hcl.Diagnostics) {
	return w.stateTool().SetTainted(ctx, "untaint", addr, options.AllowMissing)
}

// PushStateOptions are those of PushState.
type PushStateOptions struct {
	// Force also accepts another lineage, an older serial, or other content under the same serial.
	Force bool
}

// PushState replaces the stored state with one that must be its successor.
func (w *Workspace) PushState(ctx context.Context, state *statefile.State, options PushStateOptions) (diags hcl.Diagnostics) {
	return w.stateTool().Push(ctx, state, options.Force)
}

// RecoverState writes into the state what an interrupted apply left in the journal, and does
// nothing else. tfhost reads the journal by itself; other tools need this first. It reports whether
// there was anything to write, and warns of each operation whose result is not known.
func (w *Workspace) RecoverState(ctx context.Context) (recovered bool, diags hcl.Diagnostics) {
	return w.stateTool().Recover(ctx)
}
