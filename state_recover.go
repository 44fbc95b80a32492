package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"
)

// RecoverState writes into the state what an interrupted apply left in the journal, and does
// nothing else. tfhost reads the journal by itself; other tools need this first. It reports whether
// there was anything to write, and warns of each operation whose result is not known.
func (w *Workspace) RecoverState(ctx context.Context) (recovered bool, diags hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{operation: "state-recover"})
	if diags.HasErrors() {
		return false, diags
	}
	recovered, more := session.Recover(ctx)
	return recovered, append(append(diags, more...), session.Close(ctx)...)
}
