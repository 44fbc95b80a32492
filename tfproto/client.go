package tfproto

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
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
	address addrs.Provider
	schema  *ProviderSchema
	// first is the connection that the client began with. current differs from it only after a restart.
	first   *connection
	current atomic.Pointer[connection]

	// relaunch is nil unless the first process was spared the schema call.
	relaunch    func(context.Context) (*connection, error)
	restartOnce sync.Once
	configured  atomic.Pointer[wire.ConfigureProvider_Request]
	closeOnce   sync.Once
}

// newClient asks for the schema, as a process expects first of all, unless it is known and the provider can do without.
func newClient(ctx context.Context, address addrs.Provider, conn *connection, known *ProviderSchema, relaunch func(context.Context) (*connection, error)) (Provider, error) {
	c := &client{address: address, schema: known, first: conn}
	c.current.Store(conn)
	defer trace.Phase(ctx, "schema of "+address.Type)()
	var err error
	switch {
	case known == nil:
		c.schema, err = fetchSchema(ctx, conn)
	case known.Capabilities.SchemaOptional && relaunch != nil:
		c.relaunch = relaunch
	default:
		_, err = askSchema(ctx, conn)
	}
	if err != nil {
		conn.end()
		return nil, fmt.Errorf("provider %s gave no schema: %w", address.ForDisplay(), err)
	}
	return c, nil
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

// lostItsTypes recognizes terraform-plugin-framework 1.4.0, which says that it can do without the schema
// call and then finds none of its types. The client has already checked that the schema has the type.
func lostItsTypes(diags []*wire.Diagnostic) bool {
	return slices.ContainsFunc(diags, func(d *wire.Diagnostic) bool {
		return d.Summary == "Resource Type Not Found" || d.Summary == "Data Source Type Not Found"
	})
}

// restart moves to a process that gets the schema call, since the failed lookup stays cached in the first.
// If that fails, the first one stays, and its answer is reported.
func (c *client) restart(ctx context.Context) *connection {
	c.restartOnce.Do(func() {
		conn, err := c.relaunch(ctx)
		if err != nil {
			return
		}
		_, err = askSchema(ctx, conn)
		if request := c.configured.Load(); err == nil && request != nil {
			var response wire.ConfigureProvider_Response
			err = errors.Join(conn.invoke(ctx, configure, request, &response), asError(response.Diagnostics))
		}
		if err != nil {
			conn.end()
			return
		}
		c.current.Store(conn)
	})
	return c.current.Load()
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
		ClientCapabilities: capabilities(),
	}
	if c.relaunch != nil {
		c.configured.Store(request)
	}
	x.send(ctx, request, &wire.ConfigureProvider_Response{})
	return x.diags
}

func capabilities() *wire.ClientCapabilities {
	return &wire.ClientCapabilities{WriteOnlyAttributesAllowed: true}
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
	var response wire.StopProvider_Response
	if err := c.current.Load().invoke(ctx, stopProvider, &wire.StopProvider_Request{}, &response); err != nil {
		return fmt.Errorf("stop provider %s: %w", c.address.ForDisplay(), err)
	}
	if response.Error != "" {
		return fmt.Errorf("stop provider %s: %s", c.address.ForDisplay(), response.Error)
	}
	return nil
}

func (c *client) Close() error {
	c.closeOnce.Do(func() {
		c.restartOnce.Do(func() {}) // Waits for a restart under way, and rules out a later one.
		c.first.end()
		if conn := c.current.Load(); conn != c.first {
			conn.end()
		}
	})
	return nil
}
