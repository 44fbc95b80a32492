package install

import (
	"context"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

// emptyRegistry knows every provider, and has no version of any.
type emptyRegistry struct{ registry }

func (emptyRegistry) List(context.Context, addrs.Provider) (Listing, error) { return Listing{}, nil }

func TestAProviderWithNoVersionsIsNotFound(t *testing.T) {
	installer := Installer{Source: emptyRegistry{}}
	required := Requirements{addrs.ImpliedProvider(addrs.TerraformRegistry, "thing"): nil}
	if _, diags := installer.Lock(t.Context(), t.TempDir(), required, nil,
		[]Platform{CurrentPlatform}); !strings.Contains(diags.Error(), "was not found in") {
		t.Errorf("got %v", diags)
	}
}
