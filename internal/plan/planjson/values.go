package planjson

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

// values is a state, or the one that a plan leads to.
type values struct {
	Outputs    map[string]output `json:"outputs,omitempty"`
	RootModule *module           `json:"root_module"`
}

type output struct {
	Sensitive  bool           `json:"sensitive"`
	Deprecated string         `json:"deprecated,omitzero"`
	Value      jsontext.Value `json:"value,omitzero"`
	Type       *cty.Type      `json:"type,omitzero"`
}

type module struct {
	Resources    []lazy[*object] `json:"resources,omitzero"`
	Address      string          `json:"address,omitzero"`
	ChildModules []*module       `json:"child_modules,omitzero"`
}

type object struct {
	Address string `json:"address"`
	instance
	SchemaVersion         uint64         `json:"schema_version"`
	Values                jsontext.Value `json:"values,omitempty"`
	SensitiveValues       jsontext.Value `json:"sensitive_values"`
	DependsOn             []string       `json:"depends_on,omitzero"`
	Tainted               bool           `json:"tainted,omitzero"`
	DeposedKey            string         `json:"deposed_key,omitzero"`
	IdentitySchemaVersion *uint64        `json:"identity_schema_version,omitzero"`
	Identity              jsontext.Value `json:"identity,omitzero"`
}

// modules builds the tree of module instances from the objects in them.
type modules map[addrs.ModuleInstance]*module

func (m modules) add(addr addrs.ModuleInstance, item lazy[*object]) {
	owner := m.at(addr)
	owner.Resources = append(owner.Resources, item)
}

func (m modules) at(addr addrs.ModuleInstance) *module {
	if m[addr] == nil {
		m[addr] = &module{Address: addr.String()}
		if !addr.IsRoot() {
			parent := m.at(addr.Parent())
			parent.ChildModules = append(parent.ChildModules, m[addr])
		}
	}
	return m[addr]
}

func (m modules) root() *module {
	for _, parent := range m {
		slices.SortFunc(parent.ChildModules, func(a, b *module) int { return cmp.Compare(a.Address, b.Address) })
	}
	return m.at(addrs.ModuleInstance{})
}
