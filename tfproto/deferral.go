package tfproto

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// Deferred is the Extra of the error that a call gives if the provider has put its answer off, as it may under [AllowDeferral].
type Deferred struct {
	// Reason is "resource_config_unknown", "provider_config_unknown", "absent_prereq" or "unknown".
	Reason string
}

type deferralKey struct{}

// AllowDeferral gives a context whose calls tell the provider that it may put a read, a plan or an import off.
// The provider must be configured with such a context too.
func AllowDeferral(ctx context.Context) context.Context {
	return context.WithValue(ctx, deferralKey{}, true)
}

func capabilities(ctx context.Context) *wire.ClientCapabilities {
	return &wire.ClientCapabilities{WriteOnlyAttributesAllowed: true, DeferralAllowed: ctx.Value(deferralKey{}) != nil}
}

func (x *exchange) noteDeferral(ctx context.Context, deferred *wire.Deferred) {
	if !capabilities(ctx).DeferralAllowed {
		x.blame("deferred its answer (%s), which the host did not allow", deferred.Reason)
		return
	}
	x.diags = append(x.diags, &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: "Provider deferred its answer", Detail: "It cannot say yet what becomes of " + x.typeName + ".",
		Extra: Deferred{strings.ToLower(deferred.Reason.String())},
	})
}
