package tfproto

import "github.com/zclconf/go-cty/cty"

// Schema describes the objects of one resource type, or a provider's configuration.
// Schemas are shared, and never changed.
type Schema struct {
	Version uint64
	Block   *Block
	// Type is Block.ImpliedType(), worked out once.
	Type cty.Type
	// Identity is nil unless the type is a managed resource type that has one.
	Identity *Identity

	// writeOnly spares the answers about most types a search for write-only values.
	writeOnly bool
}

// Identity describes the attributes that tell a remote object from all others.
type Identity struct {
	Version uint64
	// Block has attributes only. Required and Optional say what an import must give.
	Block *Block
	Type  cty.Type
}

// Description is the documentation that a provider gives for a part of its schema.
type Description struct {
	Text     string
	Markdown bool
	// Deprecated parts still work. DeprecationMessage may be empty.
	Deprecated         bool
	DeprecationMessage string
}

// Block is the attributes and nested blocks of one object.
type Block struct {
	Attributes map[string]*Attribute
	Blocks     map[string]*NestedBlock
	Description
}

// Attribute is one argument or result.
type Attribute struct {
	// Type is always set. For a nested attribute it is the type that Nested implies.
	Type cty.Type
	// Nested describes the members of a nested attribute (protocol 6). Its block has attributes only.
	Nested *NestedBlock

	Required, Optional, Computed bool
	Sensitive, WriteOnly         bool
	Description
}

// Nesting is how the objects of a nested block or attribute are collected.
type Nesting uint8

// The ways of nesting. A group is a single block that is never null.
const (
	NestingSingle Nesting = iota
	NestingGroup
	NestingList
	NestingSet
	NestingMap
)

// NestedBlock is a block inside another.
type NestedBlock struct {
	Block
	Nesting            Nesting
	MinItems, MaxItems int
}

// ImpliedType is the object type of the block's values.
func (b *Block) ImpliedType() cty.Type {
	types := make(map[string]cty.Type, len(b.Attributes)+len(b.Blocks))
	for name, attribute := range b.Attributes {
		types[name] = attribute.Type
	}
	for name, nested := range b.Blocks {
		types[name] = nested.collectionType()
	}
	return cty.Object(types)
}

// collectionType is dynamic where the elements' types may differ from each other.
func (b *NestedBlock) collectionType() cty.Type {
	element := b.ImpliedType()
	switch {
	case b.Nesting == NestingSet:
		return cty.Set(element)
	case b.Nesting != NestingList && b.Nesting != NestingMap:
		return element
	case element.HasDynamicTypes():
		return cty.DynamicPseudoType
	case b.Nesting == NestingList:
		return cty.List(element)
	default:
		return cty.Map(element)
	}
}

// attributeType is the type of a nested attribute, which stays a list or a map whatever its members are.
func (b *NestedBlock) attributeType() cty.Type {
	switch b.Nesting {
	case NestingList:
		return cty.List(b.ImpliedType())
	case NestingMap:
		return cty.Map(b.ImpliedType())
	default:
		return b.collectionType()
	}
}

// Function is the signature of a provider's function.
type Function struct {
	Parameters []Parameter
	// Variadic is nil unless the function takes further arguments.
	Variadic *Parameter
	Return   cty.Type
	Summary  string
	Description
}

// Parameter is one argument of a provider's function.
type Parameter struct {
	Name                    string
	Type                    cty.Type
	AllowNull, AllowUnknown bool
	Description
}

// Capabilities are the optional parts of the protocol that a provider has.
type Capabilities struct {
	PlanDestroy            bool
	SchemaOptional         bool
	MoveResourceState      bool
	GenerateResourceConfig bool
}

// HasSensitive reports whether any attribute in the block, at any depth, is sensitive.
func (b *Block) HasSensitive() bool {
	for _, attribute := range b.Attributes {
		if attribute.Sensitive || attribute.Nested != nil && attribute.Nested.HasSensitive() {
			return true
		}
	}
	for _, nested := range b.Blocks {
		if nested.HasSensitive() {
			return true
		}
	}
	return false
}
