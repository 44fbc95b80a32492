package testprovider

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

type server struct {
	// The calls that no host under test makes are left to this nil interface.
	tfprotov6.ProviderServer

	options                           Options
	resources, lists                  map[string]*tfproto.Schema
	config, meta, echo, token, action *tfproto.Schema

	// label is nil until the provider is configured.
	label                atomic.Pointer[cty.Value]
	described, lostTypes atomic.Bool
	stopped              chan struct{}
	stop                 sync.Once
}

func newServer(options Options, nestedAttributes bool) *server {
	return &server{
		options: options, resources: ResourceSchemas(nestedAttributes), stopped: make(chan struct{}),
		config: configSchema(), meta: metaSchema(), echo: echoSchema(), token: tokenSchema(), action: actionSchema(), lists: listSchemas(),
	}
}

// enter begins a call that needs no configuration.
func (s *server) enter(op, name string) error {
	_, err := s.options.enter(Call{Op: op, Name: name}, s.stopped)
	return err
}

// enterAbout begins a call about an object, which a host may make only after configuring the provider.
func (s *server) enterAbout(op string, object cty.Value) (failAfter bool, err error) {
	if s.label.Load() == nil {
		return false, errors.New("the provider was not configured before " + op)
	}
	if s.options.NeedsSchemaCall && !s.described.Load() || s.lostTypes.Load() {
		s.lostTypes.Store(true)
		return false, errTypesLost
	}
	return s.options.enter(Call{Op: op, Name: text(object, "name"), ID: text(object, "id")}, s.stopped)
}

func (s *server) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	s.described.Store(true)
	response := &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities:       new(capabilities()),
		Provider:                 protoSchema(s.config),
		ProviderMeta:             protoSchema(s.meta),
		ResourceSchemas:          map[string]*tfprotov6.Schema{},
		DataSourceSchemas:        map[string]*tfprotov6.Schema{"test_echo": protoSchema(s.echo)},
		EphemeralResourceSchemas: map[string]*tfprotov6.Schema{"test_token": protoSchema(s.token)},
		ActionSchemas:            map[string]*tfprotov6.ActionSchema{"test_action": {Schema: protoSchema(s.action)}},
		ListResourceSchemas:      map[string]*tfprotov6.Schema{},
		Functions:                functions(),
		Diagnostics:              failure(s.enter("schema", "")),
	}
	for name, schema := range s.resources {
		response.ResourceSchemas[name] = protoSchema(schema)
	}
	for name, schema := range s.lists {
		response.ListResourceSchemas[name] = protoSchema(schema)
	}
	return response, nil
}

func (s *server) GetResourceIdentitySchemas(
	context.Context, *tfprotov6.GetResourceIdentitySchemasRequest,
) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{IdentitySchemas: map[string]*tfprotov6.ResourceIdentitySchema{
		"test_identity": protoIdentity(s.resources["test_identity"].Identity),
		"test_computed": protoIdentity(s.resources["test_computed"].Identity),
	}}, nil
}

func (s *server) ValidateProviderConfig(
	_ context.Context, request *tfprotov6.ValidateProviderConfigRequest,
) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{PreparedConfig: request.Config}, nil
}

func (s *server) ConfigureProvider(
	_ context.Context, request *tfprotov6.ConfigureProviderRequest,
) (*tfprotov6.ConfigureProviderResponse, error) {
	config := decode(request.Config, s.config.Type)
	err := s.enter("configure", text(config, "label"))
	if s.label.Swap(new(config.GetAttr("label"))) != nil && !s.options.Shared {
		err = errors.New("the provider was configured twice")
	}
	return &tfprotov6.ConfigureProviderResponse{Diagnostics: failure(err)}, nil
}

func (s *server) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	err := s.enter("stop", "")
	s.stop.Do(func() { close(s.stopped) })
	return &tfprotov6.StopProviderResponse{}, err
}

// module is the provider_meta that a call came with.
func (s *server) module(meta *tfprotov6.DynamicValue) cty.Value {
	return cty.StringVal(text(decode(meta, s.meta.Type), "module"))
}
