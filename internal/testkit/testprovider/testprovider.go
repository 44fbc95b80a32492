// Package testprovider is a provider for tests, on terraform-plugin-go, with what real ones lack:
// every shape of schema, answers that break the rules, and faults on demand. docs/test-provider.md lists its types.
package testprovider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-mux/tf6to5server"

	"github.com/tfhost/tfhost/addrs"
)

const (
	// Source is the provider's source address. It is the one that the name "test" implies, so no configuration need declare it.
	Source = "hashicorp/test"
	// Main is the binary's package. Installed as version 5.x it speaks protocol 5, and otherwise 6.
	Main = "./internal/testkit/testprovider/terraform-provider-test"
)

// Address is Source, parsed.
func Address() addrs.Provider { return addrs.ImpliedProvider(addrs.TerraformRegistry, "test") }

// Options say how the provider behaves. The binary takes them from its environment: see FromEnv.
type Options struct {
	// Cloud keeps the objects and a log of calls. If it is empty, each object is whatever the state says.
	Cloud Cloud
	// Delay is added to each call that would reach a network: read, data, create, update and delete.
	Delay time.Duration
	// DelayAll adds it to the other calls about an object too: validate, upgrade and plan.
	DelayAll bool
	// NeedsSchemaCall copies a fault of terraform-plugin-framework 1.4.0: the provider says that it can
	// do without the schema call, and if it is asked about an object first, never finds test_object.
	NeedsSchemaCall bool
	// Shared lets one server serve many runs: it can be configured again, and an id follows from the arguments.
	Shared bool
	// Hook, if set, is told of each call before it is carried out, from any goroutine, and may block.
	Hook func(Call) Fault
}

// Call is one call to the provider.
type Call struct {
	// Op is one of: start (of the binary), schema, configure, stop, validate, upgrade, read, plan,
	// create, update, delete, import, move, data, open, renew, close, function, plan-action, invoke, list.
	Op string
	// Name is the name argument of the object, which stands in for the address that a provider never sees.
	// For configure it is the label, and for a function its name.
	Name string
	// ID is that of the existing object, if there is one.
	ID string
}

// String gives "create a".
func (c Call) String() string {
	if c.Name == "" {
		return c.Op
	}
	return c.Op + " " + c.Name
}

// New6 gives a protocol 6 server.
func New6(options Options) tfprotov6.ProviderServer { return newServer(options, true) }

// New5 gives a protocol 5 server. It lacks test_nested, which that protocol cannot describe.
func New5(options Options) tfprotov5.ProviderServer {
	inner := newServer(Options{}, false)
	downgraded, err := tf6to5server.DowngradeServer(context.Background(), func() tfprotov6.ProviderServer { return inner })
	if err != nil {
		panic(fmt.Sprintf("the test provider's schema does not fit protocol 5: %s", err))
	}
	// Only now, since downgrading asks for the schema.
	inner.options = options
	inner.described.Store(false)
	return withCapabilities{downgraded.(server5)}
}

// server5 has the calls that a protocol 5 server may leave out.
type server5 interface {
	tfprotov5.ProviderServer
	tfprotov5.ActionServer
	tfprotov5.ListResourceServer
}

// withCapabilities puts back what downgrading drops.
type withCapabilities struct{ server5 }

func (s withCapabilities) GetProviderSchema(
	ctx context.Context, request *tfprotov5.GetProviderSchemaRequest,
) (*tfprotov5.GetProviderSchemaResponse, error) {
	response, err := s.server5.GetProviderSchema(ctx, request)
	if err == nil {
		response.ServerCapabilities = new(tfprotov5.ServerCapabilities(capabilities()))
	}
	return response, err
}

func capabilities() tfprotov6.ServerCapabilities {
	return tfprotov6.ServerCapabilities{PlanDestroy: true, GetProviderSchemaOptional: true, MoveResourceState: true}
}
