package planjson

import (
	"io"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

type schemasDocument struct {
	FormatVersion   string                    `json:"format_version"`
	ProviderSchemas map[string]providerSchema `json:"provider_schemas,omitempty"`
}

type providerSchema struct {
	Provider           typeSchema                  `json:"provider"`
	Resources          map[string]lazy[typeSchema] `json:"resource_schemas,omitempty"`
	DataSources        map[string]lazy[typeSchema] `json:"data_source_schemas,omitempty"`
	EphemeralResources map[string]lazy[typeSchema] `json:"ephemeral_resource_schemas,omitempty"`
	ListResources      map[string]typeSchema       `json:"list_resource_schemas,omitempty"`
	Actions            map[string]actionSchema     `json:"action_schemas,omitempty"`
	Functions          map[string]functionSchema   `json:"functions,omitempty"`
	Identities         map[string]identitySchema   `json:"resource_identity_schemas,omitempty"`
}

type typeSchema struct {
	Version uint64       `json:"version"`
	Block   *blockSchema `json:"block,omitzero"`
}

type actionSchema struct {
	Block *blockSchema `json:"block,omitzero"`
}

type description struct {
	Description        string `json:"description,omitzero"`
	Kind               string `json:"description_kind"`
	Deprecated         bool   `json:"deprecated,omitzero"`
	DeprecationMessage string `json:"deprecation_message,omitzero"`
}

type blockSchema struct {
	Attributes map[string]attributeSchema `json:"attributes,omitempty"`
	BlockTypes map[string]nestedSchema    `json:"block_types,omitempty"`
	description
}

type attributeSchema struct {
	Type       *cty.Type     `json:"type,omitzero"`
	NestedType *nestedSchema `json:"nested_type,omitzero"`
	description
	Required  bool `json:"required,omitzero"`
	Optional  bool `json:"optional,omitzero"`
	Computed  bool `json:"computed,omitzero"`
	Sensitive bool `json:"sensitive,omitzero"`
	WriteOnly bool `json:"write_only,omitzero"`
}

// nestedSchema has Attributes for a nested attribute, and the rest for a block.
type nestedSchema struct {
	Attributes  map[string]attributeSchema `json:"attributes,omitempty"`
	NestingMode string                     `json:"nesting_mode"`
	Block       *blockSchema               `json:"block,omitzero"`
	MinItems    int                        `json:"min_items,omitzero"`
	MaxItems    int                        `json:"max_items,omitzero"`
}

type identitySchema struct {
	Version    uint64                       `json:"version"`
	Attributes map[string]identityAttribute `json:"attributes,omitempty"`
}

type identityAttribute struct {
	Type        cty.Type `json:"type"`
	Description string   `json:"description,omitzero"`
	Required    bool     `json:"required_for_import,omitzero"`
	Optional    bool     `json:"optional_for_import,omitzero"`
}

type functionSchema struct {
	Description        string            `json:"description,omitzero"`
	Summary            string            `json:"summary,omitzero"`
	DeprecationMessage string            `json:"deprecation_message,omitzero"`
	ReturnType         cty.Type          `json:"return_type"`
	Parameters         []parameterSchema `json:"parameters,omitzero"`
	Variadic           *parameterSchema  `json:"variadic_parameter,omitzero"`
}

type parameterSchema struct {
	Name        string   `json:"name,omitzero"`
	Description string   `json:"description,omitzero"`
	IsNullable  bool     `json:"is_nullable,omitzero"`
	Type        cty.Type `json:"type"`
}

// WriteSchemas writes what `providers schema -json` prints.
func WriteSchemas(out io.Writer, schemas plan.Schemas) error {
	return write(out, schemasDocument{FormatVersion: schemaFormat, ProviderSchemas: newProviderSchemas(schemas)})
}

func newProviderSchemas(schemas plan.Schemas) map[string]providerSchema {
	described := map[string]providerSchema{}
	for provider, schema := range schemas {
		described[provider.String()] = newProviderSchema(schema)
	}
	return described
}

func newProviderSchema(s *tfproto.ProviderSchema) providerSchema {
	described := providerSchema{
		Provider:  newTypeSchema(s.Config),
		Resources: typeSchemas(s, addrs.Managed), DataSources: typeSchemas(s, addrs.Data), EphemeralResources: typeSchemas(s, addrs.Ephemeral),
		Functions: map[string]functionSchema{}, Identities: map[string]identitySchema{},
		ListResources: map[string]typeSchema{}, Actions: map[string]actionSchema{},
	}
	for name, schema := range s.ListResources() {
		described.ListResources[name] = newTypeSchema(schema)
	}
	for name, schema := range s.Actions() {
		described.Actions[name] = actionSchema{newTypeSchema(schema).Block}
	}
	for name, function := range s.Functions {
		described.Functions[name] = newFunctionSchema(function)
	}
	for name := range described.Resources {
		if schema := s.Resource(addrs.Managed, name); schema != nil && schema.Identity != nil {
			described.Identities[name] = newIdentitySchema(schema.Identity)
		}
	}
	return described
}

func typeSchemas(s *tfproto.ProviderSchema, mode addrs.ResourceMode) map[string]lazy[typeSchema] {
	described := map[string]lazy[typeSchema]{}
	for _, name := range s.Types(mode) {
		described[name] = func() (typeSchema, error) { return newTypeSchema(s.Resource(mode, name)), nil }
	}
	return described
}

func newTypeSchema(s *tfproto.Schema) typeSchema {
	if s == nil {
		return typeSchema{}
	}
	return typeSchema{s.Version, newBlockSchema(s.Block)}
}

func newBlockSchema(b *tfproto.Block) *blockSchema {
	described := &blockSchema{attributeSchemas(b), map[string]nestedSchema{}, newDescription(b.Description)}
	for name, nested := range b.Blocks {
		described.BlockTypes[name] = nestedSchema{
			NestingMode: nestingMode(nested.Nesting), Block: newBlockSchema(&nested.Block), MinItems: nested.MinItems, MaxItems: nested.MaxItems,
		}
	}
	return described
}

func attributeSchemas(b *tfproto.Block) map[string]attributeSchema {
	described := make(map[string]attributeSchema, len(b.Attributes))
	for name, a := range b.Attributes {
		item := attributeSchema{
			Type: &a.Type, description: newDescription(a.Description),
			Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly,
		}
		if a.Nested != nil {
			item.Type, item.NestedType = nil, &nestedSchema{
				Attributes: attributeSchemas(&a.Nested.Block), NestingMode: nestingMode(a.Nested.Nesting),
			}
		}
		described[name] = item
	}
	return described
}

func nestingMode(nesting tfproto.Nesting) string {
	return [...]string{
		tfproto.NestingSingle: "single", tfproto.NestingGroup: "group",
		tfproto.NestingList: "list", tfproto.NestingSet: "set", tfproto.NestingMap: "map",
	}[nesting]
}

func newDescription(d tfproto.Description) description {
	described := description{d.Text, "plain", d.Deprecated, d.DeprecationMessage}
	if d.Markdown {
		described.Kind = "markdown"
	}
	return described
}

func newIdentitySchema(identity *tfproto.Identity) identitySchema {
	described := identitySchema{identity.Version, map[string]identityAttribute{}}
	for name, a := range identity.Block.Attributes {
		described.Attributes[name] = identityAttribute{a.Type, a.Text, a.Required, a.Optional}
	}
	return described
}

func newFunctionSchema(f *tfproto.Function) functionSchema {
	parameter := func(p tfproto.Parameter) parameterSchema { return parameterSchema{p.Name, p.Text, p.AllowNull, p.Type} }
	described := functionSchema{Description: f.Text, Summary: f.Summary, DeprecationMessage: f.DeprecationMessage, ReturnType: f.Return}
	for _, p := range f.Parameters {
		described.Parameters = append(described.Parameters, parameter(p))
	}
	if f.Variadic != nil {
		described.Variadic = new(parameter(*f.Variadic))
	}
	return described
}
