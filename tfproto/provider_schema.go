package tfproto

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// ProviderSchema is all that a provider declares. It is safe for concurrent use.
// A resource type is decoded when it is first asked for: a large provider has thousands.
type ProviderSchema struct {
	Config *Schema
	// Meta is nil unless the provider takes provider_meta.
	Meta         *Schema
	Functions    map[string]*Function
	Capabilities Capabilities

	answer     *wire.GetProviderSchema_Response
	identities *wire.GetResourceIdentitySchemas_Response
	decoded    sync.Map // typeKey to decodedType
}

type typeKey struct {
	mode addrs.ResourceMode
	name string
}

type decodedType struct {
	schema *Schema
	err    error
}

// NewProviderSchema is the schema of a Provider that is written in Go against this package.
// It cannot be marshalled.
func NewProviderSchema(config *Schema, types map[addrs.ResourceMode]map[string]*Schema) *ProviderSchema {
	s := &ProviderSchema{Config: config}
	for mode, schemas := range types {
		for name, schema := range schemas {
			s.decoded.Store(typeKey{mode, name}, decodedType{schema: schema})
		}
	}
	return s
}

// Resource gives the schema of one type, or nil if the provider has no such type.
// If the provider describes the type wrongly, every call about that type says so.
func (s *ProviderSchema) Resource(mode addrs.ResourceMode, typeName string) *Schema {
	return s.resource(mode, typeName).schema
}

func (s *ProviderSchema) resource(mode addrs.ResourceMode, typeName string) decodedType {
	key := typeKey{mode, typeName}
	if known, ok := s.decoded.Load(key); ok {
		return known.(decodedType)
	}
	encoded, ok := s.encoded(mode)[typeName]
	if !ok {
		return decodedType{}
	}
	var d schemaDecoder
	schema := d.typeSchema(mode, encoded)
	if identity, ok := s.identities.GetIdentitySchemas()[typeName]; ok && mode == addrs.Managed {
		schema.Identity = d.identity(identity)
	}
	known, _ := s.decoded.LoadOrStore(key, decodedType{schema, d.err})
	return known.(decodedType)
}

func (s *ProviderSchema) encoded(mode addrs.ResourceMode) map[string][]byte {
	switch mode {
	case addrs.Managed:
		return s.answer.GetResourceSchemas()
	case addrs.Data:
		return s.answer.GetDataSourceSchemas()
	case addrs.Action:
		return s.answer.GetActionSchemas()
	case addrs.List:
		return s.answer.GetListResourceSchemas()
	default:
		return s.answer.GetEphemeralResourceSchemas()
	}
}

// Types lists the provider's types of one mode, in order.
func (s *ProviderSchema) Types(mode addrs.ResourceMode) []string {
	names := slices.Collect(maps.Keys(s.encoded(mode)))
	for key := range s.decoded.Range {
		if key := key.(typeKey); key.mode == mode {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ListResources gives the schemas of the provider's list blocks, which a [ListProvider] runs.
func (s *ProviderSchema) ListResources() map[string]*Schema { return s.all(addrs.List) }

// Actions gives the schemas of the provider's actions, which an [ActionProvider] runs.
func (s *ProviderSchema) Actions() map[string]*Schema { return s.all(addrs.Action) }

func (s *ProviderSchema) all(mode addrs.ResourceMode) map[string]*Schema {
	schemas := map[string]*Schema{}
	for _, name := range s.Types(mode) {
		schemas[name] = s.Resource(mode, name)
	}
	return schemas
}

// MarshalBinary gives the schema as its provider sent it, so that it can be kept for [Command.Schema].
// Equal answers give equal bytes.
func (s *ProviderSchema) MarshalBinary() ([]byte, error) {
	if s.answer == nil {
		return nil, errors.New("the schema did not come from a provider's answer")
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(&wire.SavedSchema{Answer: s.answer, Identities: s.identities})
}

// UnmarshalBinary fills a new ProviderSchema from what MarshalBinary gave.
func (s *ProviderSchema) UnmarshalBinary(data []byte) error {
	var saved wire.SavedSchema
	if err := proto.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("read saved schema: %w", err)
	}
	if saved.Answer == nil {
		return errors.New("read saved schema: it is empty")
	}
	return s.load(saved.Answer, saved.Identities)
}

func (s *ProviderSchema) load(answer *wire.GetProviderSchema_Response, identities *wire.GetResourceIdentitySchemas_Response) error {
	var d schemaDecoder
	s.answer, s.identities = answer, identities
	s.Config = d.schema(answer.Provider)
	if answer.ProviderMeta.GetBlock() != nil {
		s.Meta = d.schema(answer.ProviderMeta)
	}
	s.Functions = make(map[string]*Function, len(answer.Functions))
	for name, encoded := range answer.Functions {
		s.Functions[name] = d.function(encoded)
	}
	has := answer.ServerCapabilities
	s.Capabilities = Capabilities{
		PlanDestroy:            has.GetPlanDestroy(),
		SchemaOptional:         has.GetGetProviderSchemaOptional(),
		MoveResourceState:      has.GetMoveResourceState(),
		GenerateResourceConfig: has.GetGenerateResourceConfig(),
	}
	return d.err
}
