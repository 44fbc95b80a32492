package testprovider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// listSchemas has the types that can be listed. Only test_computed needs a config block, and test_object has no identity.
func listSchemas() map[string]*tfproto.Schema {
	schema := func(finds *tfproto.Attribute) *tfproto.Schema {
		return newSchema(attributes{
			"name": optional(cty.String), "finds": finds, "secret": sensitive(), "breaks": optional(cty.String),
		}, blocks{"filter": nested(tfproto.NestingList, attributes{"key": optional(cty.String)}, nil)})
	}
	return map[string]*tfproto.Schema{
		"test_identity": schema(optional(cty.List(cty.String))),
		"test_computed": schema(required(cty.List(cty.String))),
		"test_object":   schema(optional(cty.List(cty.String))),
	}
}

func (s *server) ValidateListResourceConfig(
	_ context.Context, request *tfprotov6.ValidateListResourceConfigRequest,
) (*tfprotov6.ValidateListResourceConfigResponse, error) {
	name := text(decode(request.Config, s.lists[request.TypeName].Type), "name")
	return &tfprotov6.ValidateListResourceConfigResponse{Diagnostics: append(failure(s.enter("validate", name)), judgeName(name)...)}, nil
}

// ListResource finds an object for each element of finds, which is a name or a whole object as JSON.
// It takes no notice of the limit, nor of whether the objects' attributes are wanted: those are left to the host.
func (s *server) ListResource(_ context.Context, request *tfprotov6.ListResourceRequest) (*tfprotov6.ListResourceServerStream, error) {
	config := decode(request.Config, s.lists[request.TypeName].Type)
	return &tfprotov6.ListResourceServerStream{Results: func(yield func(tfprotov6.ListResourceResult) bool) {
		if _, err := s.enterAbout("list", config); err != nil {
			yield(tfprotov6.ListResourceResult{Diagnostics: failure(err)})
			return
		}
		finds := []cty.Value{cty.StringVal("one"), cty.StringVal("two")}
		if !config.IsNull() && !config.GetAttr("finds").IsNull() {
			finds = config.GetAttr("finds").AsValueSlice()
		}
		for _, find := range finds {
			if !yield(s.listed(request.TypeName, find, text(config, "breaks"))) {
				return
			}
		}
		if diags := breakAt("list", config); diags != nil {
			yield(tfprotov6.ListResourceResult{Diagnostics: diags})
		}
	}}, nil
}

func (s *server) listed(typeName string, find cty.Value, breaks string) tfprotov6.ListResourceResult {
	schema := s.resources[typeName]
	object := s.named(typeName, find)
	if described, err := ctyjson.Unmarshal([]byte(find.AsString()), schema.Type); err == nil {
		object = rules.NormalizeRead(schema.Block, described)
	}
	result := tfprotov6.ListResourceResult{
		DisplayName: "The " + text(object, "name"), Identity: s.identity(typeName, object), Resource: encode(object, schema.Type),
	}
	if label := *s.label.Load(); label.IsKnown() && !label.IsNull() {
		result.DisplayName += " at " + label.AsString()
	}
	switch breaks {
	case "identity":
		result.Identity = nil
	case "resource":
		result.Resource = nil
	}
	return result
}
