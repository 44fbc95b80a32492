package tfproto

import (
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// ProviderSchema is all that a provider declares. It is safe for concurrent use.
type ProviderSchema struct {
	Config *Schema
	// Meta is nil unless the provider takes provider_meta.
	Meta         *Schema
	Functions    map[string]*Function
	Capabilities Capabilities

	types [addrs.Ephemeral + 1]map[string]*Schema
}

// Resource gives the schema of one type, or nil if the provider has no such type.
func (s *ProviderSchema) Resource(mode addrs.ResourceMode, typeName string) *Schema {
	return s.types[mode][typeName]
}

// Types lists the provider's types of one mode, in order.
func (s *ProviderSchema) Types(mode addrs.ResourceMode) []string {
	return slices.Sorted(maps.Keys(s.types[mode]))
}
