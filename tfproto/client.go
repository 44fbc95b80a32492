package tfproto

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// client is the Provider at the far end of a connection.
type client struct {
	address   addrs.Provider
	schema    *ProviderSchema
	processes *succession
	// stopped is set once the provider has been asked to stop.
	stopped atomic.Bool
}

// newClient asks for the schema, as a process expects first of all, unless it is known and the provider can do without.
// Launch is nil unless the connection came from it.
func newClient(
	ctx context.Context, command Command, conn *connection, launch func(context.Context) (*connection, error),
) (Provider, error) {
	defer trace.Phase(ctx, "schema of "+command.Provider.Type)()
	schema := command.Schema
	spared := schema != nil && schema.Capabilities.SchemaOptional
	var err error
	if schema == nil {
		schema, err = fetchSchema(ctx, conn)
	} else if !spared {
		_, err = askSchema(ctx, conn)
	}
	if err != nil {
		conn.end()
		return nil, fmt.Errorf("provider %s gave no schema: %w", command.Provider.ForDisplay(), err)
	}
	if !schema.Config.Type.Equals(cty.EmptyObject) {
		command.RenewAfter = 0
	}
	return &client{address: command.Provider, schema: schema, processes: newSuccession(conn, spared, launch, command.RenewAfter)}, nil
}

func askSchema(ctx context.Context, conn *connection) (*wire.GetProviderSchema_Response, error) {
	var answer wire.GetProviderSchema_Response
	if err := conn.invoke(ctx, getSchema, &wire.GetProviderSchema_Request{}, &answer); err != nil {
		return nil, conn.explain(ctx, err)
	}
	return &answer, asError(answer.Diagnostics)
}

func fetchSchema(ctx context.Context, conn *connection) (*ProviderSchema, error) {
	answer, err := askSchema(ctx, conn)
	if err != nil {
		return nil, err
	}
	var identities wire.GetResourceIdentitySchemas_Response
	err = conn.invoke(ctx, getIdentities, &wire.GetResourceIdentitySchemas_Request{}, &identities)
	if err != nil && status.Code(err) != codes.Unimplemented {
		return nil, conn.explain(ctx, err)
	}
	schema := new(ProviderSchema)
	return schema, errors.Join(asError(identities.Diagnostics), schema.load(answer, &identities))
}

func (c *client) Schema(context.Context) (*ProviderSchema, hcl.Diagnostics) {
	return c.schema, diagnostics(c.schema.answer.GetDiagnostics())
}

func (c *client) ValidateProviderConfig(ctx context.Context, config cty.Value) hcl.Diagnostics {
	x := c.begin(validateProvider)
	x.send(ctx, &wire.ValidateProviderConfig_Request{Config: x.encode(config, c.schema.Config.Type)}, &wire.ValidateProviderConfig_Response{})
	return x.diags
}

func (c *client) Configure(ctx context.Context, config cty.Value) hcl.Diagnostics {
	x := c.begin(configure)
	request := &wire.ConfigureProvider_Request{
		TerraformVersion:   compat.TerraformVersion,
		Config:             x.encode(config, c.schema.Config.Type),
		ClientCapabilities: capabilities(ctx),
	}
	x.send(ctx, request, &wire.ConfigureProvider_Response{})
	if !x.diags.HasErrors() {
		c.processes.configured(request)
	}
	return x.diags
}

func (c *client) CallFunction(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	signature := c.schema.Functions[name]
	if signature == nil {
		return cty.DynamicVal, fmt.Errorf("provider %s has no function %q", c.address.ForDisplay(), name)
	}
	x := c.begin(callFunction)
	request := &wire.CallFunction_Request{Name: name}
	for i, arg := range args {
		parameter := signature.Variadic
		if i < len(signature.Parameters) {
			parameter = &signature.Parameters[i]
		} else if parameter == nil {
			return cty.DynamicVal, function.NewArgErrorf(i, "too many arguments")
		}
		request.Arguments = append(request.Arguments, x.encode(arg, parameter.Type))
	}
	var response wire.CallFunction_Response
	x.send(ctx, request, &response)
	if failure := response.Error; failure != nil {
		if i := failure.FunctionArgument; i != nil && *i >= 0 && *i < int64(len(args)) {
			return cty.DynamicVal, function.NewArgError(int(*i), errors.New(failure.Text))
		}
		return cty.DynamicVal, errors.New(failure.Text)
	}
	result := x.decode(response.Result, signature.Return)
	if x.diags.HasErrors() {
		return cty.DynamicVal, errors.New(x.diags[0].Detail)
	}
	return result, nil
}

func (c *client) Stop(ctx context.Context) error {
	c.stopped.Store(true)
	var errs []error
	for _, conn := range c.processes.pin() {
		var response wire.StopProvider_Response
		err := conn.invoke(ctx, stopProvider, &wire.StopProvider_Request{}, &response)
		if response.Error != "" {
			err = errors.New(response.Error)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("stop provider %s: %w", c.address.ForDisplay(), err))
		}
	}
	return errors.Join(errs...)
}

func (c *client) Close() error {
	c.processes.close()
	return nil
}
