package builtin

import (
	"cmp"
	"context"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// StateReader reads one workspace's state from a backend, without locking it. The state is nil if there is none.
// The configuration is an object or a map, and never null.
type StateReader func(ctx context.Context, backendType string, config cty.Value, workspace string) (*statefile.State, hcl.Diagnostics)

type readerKey struct{}

// ForReader gives a context in which a StateReader knows the data source that it reads for. The protocol has no room for that.
func ForReader(ctx context.Context, addr addrs.AbsResourceInstance) context.Context {
	return context.WithValue(ctx, readerKey{}, addr)
}

// Reader gives what ForReader noted.
func Reader(ctx context.Context) addrs.AbsResourceInstance {
	addr, _ := ctx.Value(readerKey{}).(addrs.AbsResourceInstance)
	return addr
}

func remoteStateSchema() *tfproto.Schema {
	described := func(attribute *tfproto.Attribute, text string) *tfproto.Attribute {
		attribute.Description = tfproto.Description{Text: text, Markdown: true}
		return attribute
	}
	return newSchema(attributes{
		"backend":   described(required(cty.String), "The type of the backend that holds the state, such as `s3`."),
		"config":    described(optional(cty.DynamicPseudoType), "The backend's arguments, as in a `backend` block."),
		"defaults":  described(optional(cty.DynamicPseudoType), "Values for the outputs that the state lacks."),
		"outputs":   described(computed(cty.DynamicPseudoType), "The root module's outputs."),
		"workspace": described(optional(cty.String), "The workspace to read. By default it is `default`."),
	})
}

func validateRemoteState(config cty.Value) hcl.Diagnostics {
	var diags hcl.Diagnostics
	if config.GetAttr("backend").IsNull() {
		diags = invalid("backend", "Missing backend type", "The backend of a terraform_remote_state cannot be null.")
	}
	for _, name := range []string{"config", "defaults"} {
		value := config.GetAttr(name)
		if t := value.Type(); !value.IsNull() && t != cty.DynamicPseudoType && !t.IsObjectType() && !t.IsMapType() {
			diags = append(diags,
				invalid(name, "Invalid "+name, "The %s of a terraform_remote_state must be an object, not a %s.", name, t.FriendlyName())...)
		}
	}
	if !config.GetAttr("outputs").IsNull() {
		diags = append(diags,
			invalid("outputs", "Attribute is read-only", "The outputs are read from the state. Use defaults for those that it may lack.")...)
	}
	return diags
}

func (p *provider) ReadData(ctx context.Context, _ string, config, _ cty.Value) (cty.Value, hcl.Diagnostics) {
	none := cty.NullVal(config.Type())
	if diags := validateRemoteState(config); diags.HasErrors() {
		return none, diags
	}
	result := config.AsValueMap()
	backendType, workspace := text(config, "backend"), cmp.Or(text(config, "workspace"), "default")
	settings := result["config"]
	if settings.IsNull() {
		settings = cty.EmptyObjectVal
	}
	state, diags := p.readState(ctx, backendType, settings, workspace)
	if state == nil && !diags.HasErrors() {
		diags = append(diags,
			invalid("workspace", "Unable to find remote state", "The %s backend has no state for the workspace %q.", backendType, workspace)...)
	}
	if diags.HasErrors() {
		return none, diags
	}
	outputs := map[string]cty.Value{}
	if defaults := result["defaults"]; !defaults.IsNull() {
		maps.Copy(outputs, defaults.AsValueMap())
	}
	for name, output := range state.Outputs {
		outputs[name] = output.Value
	}
	result["outputs"] = cty.ObjectVal(outputs)
	return cty.ObjectVal(result), diags
}
