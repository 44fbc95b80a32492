package testprovider

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// StandIns gives the name and version of each of HashiCorp's providers that this one can stand in for.
// Their releases are not Go modules, so a machine with Go alone cannot build them.
func StandIns() map[string]string { return map[string]string{"null": "3.3.0", "local": "2.9.0"} }

// StandInsCover reports whether a text uses no more of those providers than null_resource and local_file.
func StandInsCover(text []byte) bool {
	return !regexp.MustCompile(`local_sensitive_file|local_command|null_data_source|provider::local::|providers schema`).Match(text)
}

// NewStandIn gives a server for a name among StandIns. What the real provider made Terraform record is its test.
func NewStandIn(name string) tfprotov6.ProviderServer {
	if name == "local" {
		return &standIn{typeName: "local_file", resource: localFileSchema(), data: localFileDataSchema(), objects: localFiles{}}
	}
	schema := newSchema(attributes{"id": computed(), "triggers": optional(cty.Map(cty.String))}, nil)
	return &standIn{typeName: "null_resource", resource: schema, objects: nullObjects{}}
}

// standIn serves one managed type, which any change replaces.
type standIn struct {
	// The calls that no scenario makes are left to this nil interface.
	tfprotov6.ProviderServer

	typeName       string
	resource, data *tfproto.Schema
	objects        interface {
		defaults() map[string]cty.Value
		create(planned cty.Value) (cty.Value, error)
		exists(object cty.Value) (bool, error)
		remove(object cty.Value)
	}
}

type nullObjects struct{}

func (nullObjects) defaults() map[string]cty.Value { return nil }
func (nullObjects) exists(cty.Value) (bool, error) { return true, nil }
func (nullObjects) remove(cty.Value)               {}

func (nullObjects) create(planned cty.Value) (cty.Value, error) {
	return with(planned, "id", cty.StringVal(strconv.FormatInt(rand.Int64()|1<<62, 10))), nil
}

func (s *standIn) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	response := &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: &tfprotov6.ServerCapabilities{PlanDestroy: true, GetProviderSchemaOptional: true},
		Provider:           protoSchema(newSchema(nil, nil)),
		ResourceSchemas:    map[string]*tfprotov6.Schema{s.typeName: protoSchema(s.resource)},
	}
	if s.data != nil {
		response.DataSourceSchemas = map[string]*tfprotov6.Schema{s.typeName: protoSchema(s.data)}
	}
	return response, nil
}

func (*standIn) GetResourceIdentitySchemas(
	context.Context, *tfprotov6.GetResourceIdentitySchemasRequest,
) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (*standIn) ValidateProviderConfig(
	_ context.Context, request *tfprotov6.ValidateProviderConfigRequest,
) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{PreparedConfig: request.Config}, nil
}

func (*standIn) ConfigureProvider(context.Context, *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (*standIn) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func (*standIn) ValidateResourceConfig(
	context.Context, *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (*standIn) ValidateDataResourceConfig(
	context.Context, *tfprotov6.ValidateDataResourceConfigRequest,
) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{}, nil
}

func (s *standIn) UpgradeResourceState(
	_ context.Context, request *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	value, err := upgraded(request.RawState, 0, 0, s.resource.Type)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encode(value, s.resource.Type), Diagnostics: failure(err)}, nil
}

func (s *standIn) ReadResource(_ context.Context, request *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	object := decode(request.CurrentState, s.resource.Type)
	exists, err := s.objects.exists(object)
	if !exists && err == nil {
		object = cty.NullVal(s.resource.Type)
	}
	return &tfprotov6.ReadResourceResponse{NewState: encode(object, s.resource.Type), Diagnostics: failure(err)}, nil
}

func (s *standIn) ImportResourceState(
	context.Context, *tfprotov6.ImportResourceStateRequest,
) (*tfprotov6.ImportResourceStateResponse, error) {
	return &tfprotov6.ImportResourceStateResponse{Diagnostics: failure(errors.New(s.typeName + " cannot be imported"))}, nil
}

func (s *standIn) PlanResourceChange(
	_ context.Context, request *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	t := s.resource.Type
	prior, planned, config := decode(request.PriorState, t), decode(request.ProposedNewState, t), decode(request.Config, t)
	response := &tfprotov6.PlanResourceChangeResponse{PlannedState: request.ProposedNewState}
	if planned.IsNull() {
		return response, nil
	}
	for name, value := range s.objects.defaults() {
		if config.GetAttr(name).IsNull() {
			planned = with(planned, name, value)
		}
	}
	changed := !planned.RawEquals(prior)
	for _, name := range slices.Sorted(maps.Keys(s.resource.Block.Attributes)) {
		attribute := s.resource.Block.Attributes[name]
		switch {
		case changed && attribute.Computed && !attribute.Optional:
			planned = with(planned, name, cty.UnknownVal(attribute.Type))
		case !prior.IsNull() && !planned.GetAttr(name).RawEquals(prior.GetAttr(name)):
			response.RequiresReplace = append(response.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
		}
	}
	response.PlannedState = encode(planned, t)
	return response, nil
}

func (s *standIn) ApplyResourceChange(
	_ context.Context, request *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	t := s.resource.Type
	prior, object := decode(request.PriorState, t), decode(request.PlannedState, t)
	var err error
	switch {
	case object.IsNull():
		s.objects.remove(prior)
	case prior.IsNull():
		object, err = s.objects.create(object)
	}
	return &tfprotov6.ApplyResourceChangeResponse{NewState: encode(object, t), Diagnostics: failure(err)}, nil
}

func (s *standIn) ReadDataSource(_ context.Context, request *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	object, err := readLocalFile(decode(request.Config, s.data.Type))
	response := &tfprotov6.ReadDataSourceResponse{State: encode(object, s.data.Type)}
	if err != nil {
		// A check block puts these words in the plan, so they are those that the real provider was seen to give.
		response.Diagnostics = []*tfprotov6.Diagnostic{{
			Severity: tfprotov6.DiagnosticSeverityError, Summary: "Read local file data source error",
			Detail: "The file at given path cannot be read.\n\n+Original Error: " + err.Error(),
		}}
	}
	return response, nil
}
