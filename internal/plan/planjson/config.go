package planjson

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan/tree"
)

type configuration struct {
	ProviderConfig providerConfigs `json:"provider_config,omitempty"`
	RootModule     configModule    `json:"root_module"`
}

type configModule struct {
	Outputs     map[string]configOutput   `json:"outputs,omitempty"`
	Resources   []configResource          `json:"resources,omitzero"`
	ModuleCalls map[string]moduleCall     `json:"module_calls,omitempty"`
	Variables   map[string]configVariable `json:"variables,omitempty"`
	Actions     []configAction            `json:"actions,omitzero"`
}

type configOutput struct {
	Sensitive   bool        `json:"sensitive,omitzero"`
	Expression  *expression `json:"expression,omitzero"`
	DependsOn   []string    `json:"depends_on,omitzero"`
	Description string      `json:"description,omitzero"`
	declaration
}

type configVariable struct {
	Default     jsontext.Value `json:"default,omitzero"`
	Description string         `json:"description,omitzero"`
	Sensitive   bool           `json:"sensitive,omitzero"`
	declaration
}

// declaration is what only OpenTofu tells of a variable or an output.
type declaration struct {
	Type       *cty.Type `json:"type,omitzero"`
	Required   bool      `json:"required,omitzero"`
	Ephemeral  bool      `json:"ephemeral,omitzero"`
	Deprecated string    `json:"deprecated,omitzero"`
}

type repetition struct {
	Count   *expression `json:"count_expression,omitempty"`
	ForEach *expression `json:"for_each_expression,omitempty"`
}

type configResource struct {
	Address           string        `json:"address"`
	Mode              string        `json:"mode"`
	Type              string        `json:"type"`
	Name              string        `json:"name"`
	ProviderConfigKey string        `json:"provider_config_key"`
	Provisioners      []provisioner `json:"provisioners,omitzero"`
	Expressions       expressions   `json:"expressions,omitempty"`
	SchemaVersion     *uint64       `json:"schema_version,omitzero"`
	repetition
	DependsOn []string `json:"depends_on,omitzero"`
}

type provisioner struct {
	Type        string      `json:"type"`
	Expressions expressions `json:"expressions,omitempty"`
}

type moduleCall struct {
	Source      string      `json:"source"`
	Expressions expressions `json:"expressions,omitempty"`
	repetition
	Module            *configModule `json:"module,omitzero"`
	VersionConstraint string        `json:"version_constraint,omitzero"`
	DependsOn         []string      `json:"depends_on,omitzero"`
}

func (in Input) configuration() *configuration {
	providers := in.providerConfigs()
	root := in.module(in.Config, providers)
	providers.dropInherited()
	return &configuration{ProviderConfig: providers, RootModule: root}
}

func (in Input) module(c *config.Config, providers providerConfigs) configModule {
	m := configModule{Outputs: map[string]configOutput{}, ModuleCalls: map[string]moduleCall{}, Variables: map[string]configVariable{}}
	for name, o := range c.Module.Outputs {
		m.Outputs[name] = in.output(o)
	}
	for name, v := range c.Module.Variables {
		m.Variables[name] = in.variable(v)
	}
	for _, r := range c.Module.Resources {
		if r.Addr.Mode != addrs.Ephemeral || in.asOpenTofu() {
			m.Resources = append(m.Resources, in.resource(r, providers.source(providerKey(c.Path, r.ProviderRef))))
		}
	}
	modes := []string{addrs.Managed.String(), addrs.Data.String(), addrs.Ephemeral.String()}
	slices.SortFunc(m.Resources, func(a, b configResource) int {
		return cmp.Or(cmp.Compare(slices.Index(modes, a.Mode), slices.Index(modes, b.Mode)), cmp.Compare(a.Address, b.Address))
	})
	m.Actions = configActions(c)
	for name, child := range c.Children {
		call := child.Call
		m.ModuleCalls[name] = moduleCall{
			Source: call.Source, Expressions: attributeExpressions(call.Arguments), repetition: newRepetition(call.Repetition),
			Module: new(in.module(child, providers)), VersionConstraint: call.Version, DependsOn: dependsOn(call.DependsOn),
		}
	}
	return m
}

// asOpenTofu reports whether the document has what OpenTofu adds to Terraform's. Only OpenTofu has one without a plan.
func (in Input) asOpenTofu() bool { return in.Plan == nil || in.Config.Dialect() == config.OpenTofu }

func (in Input) output(o *config.Output) configOutput {
	item := configOutput{
		Sensitive: o.Sensitive, Expression: newExpression(o.Expr), DependsOn: dependsOn(o.DependsOn), Description: o.Description,
	}
	if in.asOpenTofu() {
		item.declaration = declaration{Ephemeral: o.Ephemeral, Deprecated: o.Deprecated}
	}
	return item
}

func (in Input) variable(v *config.Variable) configVariable {
	item := configVariable{Default: defaultValue(v), Description: v.Description, Sensitive: v.Sensitive}
	if in.asOpenTofu() {
		item.declaration = declaration{Required: v.Required(), Ephemeral: v.Ephemeral, Deprecated: v.Deprecated}
		if v.Type != cty.DynamicPseudoType {
			item.Type = &v.Type
		}
	}
	return item
}

func (in Input) resource(r *config.Resource, providerKey string) configResource {
	item := configResource{
		Address: r.Addr.String(), Mode: r.Addr.Mode.String(), Type: r.Addr.Type, Name: r.Addr.Name,
		ProviderConfigKey: providerKey, repetition: newRepetition(r.Repetition), DependsOn: dependsOn(r.DependsOn),
		SchemaVersion: new(uint64),
	}
	// A plan that failed may have a block of a type that no provider knows.
	if schema, err := in.Schemas.Resource(r.Provider, r.Addr); err == nil {
		item.SchemaVersion, item.Expressions = &schema.Version, bodyExpressions(r.Body, schema.Block)
	}
	for _, p := range r.Provisioners {
		item.Provisioners = append(item.Provisioners, provisioner{p.Type, bodyExpressions(p.Body, in.Provisioner(p.Type))})
	}
	return item
}

func newRepetition(r config.Repetition) repetition {
	return repetition{newExpression(r.Count), newExpression(r.ForEach)}
}

func defaultValue(v *config.Variable) jsontext.Value {
	if v.Default == cty.NilVal {
		return nil
	}
	return tree.From(v.Default).JSON()
}
