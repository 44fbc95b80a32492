package builtin

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

const dataType = "terraform_data"

func dataSchema() *tfproto.Schema {
	schema := newSchema(attributes{
		"id":               computed(cty.String),
		"input":            optional(cty.DynamicPseudoType),
		"output":           computed(cty.DynamicPseudoType),
		"triggers_replace": optional(cty.DynamicPseudoType),
	})
	// Terraform declares this identity too, and neither stores one nor imports by it.
	identity := newSchema(attributes{"id": required(cty.String)})
	identity.Block.Attributes["id"].Text = "The object's id attribute."
	schema.Identity = &tfproto.Identity{Block: identity.Block, Type: identity.Type}
	return schema
}

// bareData is an object with neither input nor output.
func bareData(id, triggers cty.Value) cty.Value {
	null := cty.NullVal(cty.DynamicPseudoType)
	return cty.ObjectVal(map[string]cty.Value{"id": id, "input": null, "output": null, "triggers_replace": triggers})
}

func validateData(config cty.Value) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, name := range []string{"id", "output"} {
		if !config.GetAttr(name).IsNull() {
			diags = append(diags, invalid(name, "Attribute is read-only", "The %s of a %s is computed, and cannot be set.", name, dataType)...)
		}
	}
	return diags
}

func (p *provider) UpgradeState(_ context.Context, _ string, stored tfproto.StoredValue) (cty.Value, hcl.Diagnostics) {
	value, err := ctyjson.Unmarshal(stored.JSON, p.data.Type)
	switch {
	case stored.Version > p.data.Version:
		return cty.NullVal(p.data.Type), diag.Errorf("Object was written by a newer provider",
			"The state has version %d of %s, and tfhost knows version %d.", stored.Version, dataType, p.data.Version)
	case err != nil:
		return cty.NullVal(p.data.Type), diag.Errorf("Invalid object in the state", "The stored %s cannot be read: %s.", dataType, err)
	}
	return value, nil
}

func (p *provider) UpgradeIdentity(context.Context, string, tfproto.StoredValue) (cty.Value, hcl.Diagnostics) {
	return cty.NilVal, nil
}

func (p *provider) Read(_ context.Context, request tfproto.ReadRequest) (tfproto.Object, hcl.Diagnostics) {
	return request.Prior, nil
}

func (p *provider) Plan(_ context.Context, request tfproto.PlanRequest) (tfproto.PlanResponse, hcl.Diagnostics) {
	prior, proposed := request.Prior.Value, request.Proposed
	response := tfproto.PlanResponse{Planned: tfproto.Object{Value: proposed}}
	if proposed.IsNull() {
		return response, nil
	}
	replaced := !prior.IsNull() && !prior.GetAttr("triggers_replace").RawEquals(proposed.GetAttr("triggers_replace"))
	isNew, input := prior.IsNull() || replaced, proposed.GetAttr("input")
	if !isNew && prior.GetAttr("input").RawEquals(input) {
		return response, nil
	}
	planned := proposed.AsValueMap()
	planned["output"] = cty.UnknownVal(input.Type())
	if isNew {
		planned["id"] = cty.UnknownVal(cty.String).RefineNotNull()
		if input.IsNull() {
			planned["output"] = input
		}
	}
	if replaced {
		response.RequiresReplace = []cty.Path{cty.GetAttrPath("triggers_replace")}
	}
	response.Planned.Value = cty.ObjectVal(planned)
	return response, nil
}

func (p *provider) Apply(_ context.Context, request tfproto.ApplyRequest) (tfproto.ApplyResponse, hcl.Diagnostics) {
	if request.Planned.Value.IsNull() {
		return tfproto.ApplyResponse{New: tfproto.Object{Value: request.Planned.Value}}, nil
	}
	applied := request.Planned.Value.AsValueMap()
	if !applied["id"].IsKnown() {
		applied["id"] = cty.StringVal(uuid.NewString())
	}
	if !applied["output"].IsKnown() {
		applied["output"] = applied["input"]
	}
	return tfproto.ApplyResponse{New: tfproto.Object{Value: cty.ObjectVal(applied)}}, nil
}

func (p *provider) Import(_ context.Context, request tfproto.ImportRequest) ([]tfproto.ImportedObject, hcl.Diagnostics) {
	object := tfproto.Object{Value: bareData(cty.StringVal(request.ID), cty.NullVal(cty.DynamicPseudoType))}
	return []tfproto.ImportedObject{{TypeName: dataType, Object: object}}, nil
}

func (p *provider) GenerateConfig(context.Context, string, cty.Value) (cty.Value, hcl.Diagnostics) {
	return cty.NullVal(p.data.Type), nil
}

// Move takes over a null_resource, whose triggers become triggers_replace.
func (p *provider) Move(_ context.Context, request tfproto.MoveRequest) (tfproto.Object, hcl.Diagnostics) {
	none := tfproto.Object{Value: cty.NullVal(p.data.Type)}
	if from := request.SourceProvider; request.SourceType != "null_resource" || from.Type != "null" || from.Namespace != "hashicorp" {
		return none, diag.Errorf("Move across resource types not supported",
			"A %s can take over only a null_resource of hashicorp/null, not a %s of %s.", dataType, request.SourceType, from.ForDisplay())
	}
	var source struct {
		ID       string             `json:"id"`
		Triggers map[string]*string `json:"triggers"`
	}
	if err := json.Unmarshal(request.Source.JSON, &source); err != nil {
		return none, diag.Errorf("Invalid object in the state", "The stored null_resource cannot be read: %s.", err)
	}
	triggers := cty.NullVal(cty.DynamicPseudoType)
	if source.Triggers != nil {
		// An object, not a map: that is the type of the braces that the configuration will have.
		members := make(map[string]cty.Value, len(source.Triggers))
		for name, text := range source.Triggers {
			members[name] = cty.NullVal(cty.String)
			if text != nil {
				members[name] = cty.StringVal(*text)
			}
		}
		triggers = cty.ObjectVal(members)
	}
	return tfproto.Object{Value: bareData(cty.StringVal(source.ID), triggers)}, nil
}
