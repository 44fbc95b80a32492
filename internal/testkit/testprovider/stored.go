package testprovider

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/rules"
)

// upgraded refuses attributes that the type lacks, as real providers do.
func upgraded(raw *tfprotov6.RawState, version, current int64, t cty.Type) (cty.Value, error) {
	encoded := raw.JSON
	if version < current {
		encoded = bytes.Replace(encoded, []byte(`"title"`), []byte(`"name"`), 1)
	}
	value, err := ctyjson.Unmarshal(encoded, t)
	if err != nil {
		return cty.NullVal(t), err
	}
	return value, nil
}

func (s *server) UpgradeResourceState(
	_ context.Context, request *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	schema := s.resources[request.TypeName]
	value, err := upgraded(request.RawState, request.Version, int64(schema.Version), schema.Type)
	_, fault := s.enterAbout("upgrade", value)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encode(value, schema.Type), Diagnostics: failure(cmp.Or(err, fault))}, nil
}

func (s *server) UpgradeResourceIdentity(
	_ context.Context, request *tfprotov6.UpgradeResourceIdentityRequest,
) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	schema := s.resources[request.TypeName].Identity
	value, err := upgraded(request.RawIdentity, request.Version, int64(schema.Version), schema.Type)
	return &tfprotov6.UpgradeResourceIdentityResponse{
		UpgradedIdentity: &tfprotov6.ResourceIdentityData{IdentityData: encode(value, schema.Type)},
		Diagnostics:      failure(err),
	}, nil
}

// identity is nil for a type that has none.
func (s *server) identity(typeName string, object cty.Value) *tfprotov6.ResourceIdentityData {
	schema := s.resources[typeName].Identity
	if schema == nil || object.IsNull() {
		return nil
	}
	identity := cty.ObjectVal(map[string]cty.Value{"name": object.GetAttr("name"), "zone": cty.StringVal("home")})
	return &tfprotov6.ResourceIdentityData{IdentityData: encode(identity, schema.Type)}
}

// ReadResource finds no object named "gone".
func (s *server) ReadResource(_ context.Context, request *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	t := s.resources[request.TypeName].Type
	object := decode(request.CurrentState, t)
	_, err := s.enterAbout("read", object)
	switch err = cmp.Or(err,
		checkThreaded(request.TypeName, request.Private, request.CurrentIdentity, "applied", "read", "imported", "moved")); {
	case err != nil:
	case text(object, "name") == "gone":
		object = cty.NullVal(t)
	case s.inCloud(request.TypeName):
		object, err = s.options.Cloud.get(text(object, "id"), t)
	case request.TypeName == "test_legacy" && object.GetAttr("list").LengthInt() == 0:
		object = with(object, "list", cty.NullVal(t.AttributeType("list")))
	case text(object, "breaks") == "read-write-only":
		object = with(object, "password", cty.StringVal("leaked-password"))
	}
	return &tfprotov6.ReadResourceResponse{
		NewState: encode(object, t), NewIdentity: s.identity(request.TypeName, object), Private: private(request.TypeName, "read"),
		Diagnostics: failure(err),
	}, nil
}

// named gives an object with only an id and a name, both the same.
func (s *server) named(typeName string, name cty.Value) cty.Value {
	return with(with(rules.EmptyValue(s.resources[typeName].Block), "id", name), "name", name)
}

func (s *server) ImportResourceState(
	_ context.Context, request *tfprotov6.ImportResourceStateRequest,
) (*tfprotov6.ImportResourceStateResponse, error) {
	schema, name := s.resources[request.TypeName], cty.StringVal(request.ID)
	if request.Identity != nil {
		name = decode(request.Identity.IdentityData, schema.Identity.Type).GetAttr("name")
	}
	object := s.named(request.TypeName, name)
	if described, err := ctyjson.Unmarshal([]byte(request.ID), schema.Type); err == nil {
		object = rules.NormalizeRead(schema.Block, described)
	}
	if _, err := s.enterAbout("import", object); err != nil {
		return &tfprotov6.ImportResourceStateResponse{Diagnostics: failure(err)}, nil
	}
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: []*tfprotov6.ImportedResource{{
		TypeName: request.TypeName, State: encode(object, schema.Type),
		Identity: s.identity(request.TypeName, object), Private: private(request.TypeName, "imported"),
	}}}, nil
}

// MoveResourceState makes a test_identity of any object, of any provider, with its id, name and value.
func (s *server) MoveResourceState(
	_ context.Context, request *tfprotov6.MoveResourceStateRequest,
) (*tfprotov6.MoveResourceStateResponse, error) {
	var source ctyjson.SimpleJSONValue
	if err := source.UnmarshalJSON(request.SourceState.JSON); err != nil || request.TargetTypeName != "test_identity" {
		return &tfprotov6.MoveResourceStateResponse{Diagnostics: failure(cmp.Or(err,
			errors.New("only a test_identity can take over an object")))}, nil
	}
	object := s.named(request.TargetTypeName, cty.StringVal("moved"))
	for _, name := range []string{"id", "name", "value"} {
		if value := text(source.Value, name); value != "" {
			object = with(object, name, cty.StringVal(value))
		}
	}
	err := s.enter("move", text(object, "name"))
	return &tfprotov6.MoveResourceStateResponse{
		TargetState: encode(object, object.Type()), TargetIdentity: s.identity(request.TargetTypeName, object),
		TargetPrivate: private(request.TargetTypeName, "moved"), Diagnostics: failure(err),
	}, nil
}
