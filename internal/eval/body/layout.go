package body

import (
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// layout is a schema block in the shape that decoding needs.
type layout struct {
	arguments []*argumentLayout
	blocks    []*blockLayout
	// absent has the value of each attribute and nested block for a body that lacks it.
	absent map[string]cty.Value
}

type argumentLayout struct {
	name     string
	required bool
	// constraint lets the optional members of nested attributes be left out. exact is the type of the result.
	constraint, exact cty.Type
	// asBlocks is set if the argument may be written as nested blocks.
	asBlocks *blockLayout
}

type blockLayout struct {
	name               string
	nesting            tfproto.Nesting
	minItems, maxItems int
	element            cty.Type
	// isAttribute says that the schema has an attribute here, and no nested block.
	isAttribute bool
	// takesMarks says that the marks of a for_each go on each whole block, and not only on its arguments.
	takesMarks bool
	inner      func() *layout
}

func newLayout(block *tfproto.Block, attributesAsBlocks bool) *layout {
	l := &layout{absent: make(map[string]cty.Value, len(block.Attributes)+len(block.Blocks))}
	for _, name := range slices.Sorted(maps.Keys(block.Attributes)) {
		attribute := block.Attributes[name]
		argument := &argumentLayout{name: name, required: attribute.Required, constraint: constraintOf(attribute)}
		argument.exact = argument.constraint.WithoutOptionalAttributesDeep()
		if attributesAsBlocks {
			argument.asBlocks = layoutAsBlocks(name, argument.exact)
		}
		l.arguments = append(l.arguments, argument)
		l.absent[name] = cty.NullVal(argument.exact)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Blocks)) {
		nested := block.Blocks[name]
		b := &blockLayout{
			name: name, nesting: nested.Nesting, minItems: nested.MinItems, maxItems: nested.MaxItems,
			element: nested.ImpliedType(), takesMarks: !attributesAsBlocks,
			inner: sync.OnceValue(func() *layout { return newLayout(&nested.Block, attributesAsBlocks) }),
		}
		l.blocks = append(l.blocks, b)
		l.absent[name] = b.empty()
	}
	return l
}

func constraintOf(attribute *tfproto.Attribute) cty.Type {
	if attribute.Nested == nil {
		return attribute.Type
	}
	members := map[string]cty.Type{}
	var optional []string
	for name, member := range attribute.Nested.Attributes {
		members[name] = constraintOf(member)
		if !member.Required {
			optional = append(optional, name)
		}
	}
	return collectionOf(attribute.Nested.Nesting, cty.ObjectWithOptionalAttrs(members, optional))
}

func collectionOf(nesting tfproto.Nesting, element cty.Type) cty.Type {
	switch nesting {
	case tfproto.NestingList:
		return cty.List(element)
	case tfproto.NestingSet:
		return cty.Set(element)
	case tfproto.NestingMap:
		return cty.Map(element)
	default:
		return element
	}
}

// layoutAsBlocks describes a list or set of objects as nested blocks. For any other type it gives nil.
func layoutAsBlocks(name string, t cty.Type) *blockLayout {
	if !t.IsListType() && !t.IsSetType() || !t.ElementType().IsObjectType() {
		return nil
	}
	b := &blockLayout{name: name, nesting: tfproto.NestingList, element: t.ElementType(), isAttribute: true}
	if t.IsSetType() {
		b.nesting = tfproto.NestingSet
	}
	b.inner = sync.OnceValue(func() *layout {
		block := &tfproto.Block{Attributes: map[string]*tfproto.Attribute{}}
		for name, member := range b.element.AttributeTypes() {
			block.Attributes[name] = &tfproto.Attribute{Type: member, Optional: true}
		}
		return newLayout(block, allowsAttributesAsBlocks(block))
	})
	return b
}

// allowsAttributesAsBlocks reports whether the old plugin SDK could have made the schema.
// Only for that may a list or set of objects be written as blocks.
func allowsAttributesAsBlocks(block *tfproto.Block) bool {
	for _, attribute := range block.Attributes {
		t := attribute.Type
		if attribute.Nested != nil || t.IsObjectType() || t.IsTupleType() {
			return false
		}
		if !t.IsCollectionType() {
			continue
		}
		element := t.ElementType()
		if t.IsMapType() && element.IsObjectType() || element.IsCollectionType() && !element.ElementType().IsPrimitiveType() {
			return false
		}
	}
	for _, nested := range block.Blocks {
		if !allowsAttributesAsBlocks(&nested.Block) {
			return false
		}
	}
	return true
}

// mixed reports whether the blocks' values may differ in type, and so make a tuple or an object.
func (b *blockLayout) mixed() bool {
	return !b.isAttribute && (b.nesting == tfproto.NestingList || b.nesting == tfproto.NestingMap) && b.element.HasDynamicTypes()
}

func (b *blockLayout) single() bool {
	return b.nesting == tfproto.NestingSingle || b.nesting == tfproto.NestingGroup
}

func (b *blockLayout) labels() []string {
	if b.nesting == tfproto.NestingMap {
		return []string{"key"}
	}
	return nil
}

// empty is the value of no blocks.
func (b *blockLayout) empty() cty.Value {
	switch {
	case b.isAttribute || b.nesting == tfproto.NestingSingle:
		return cty.NullVal(collectionOf(b.nesting, b.element))
	case b.nesting == tfproto.NestingGroup:
		return cty.ObjectVal(b.inner().absent)
	case b.nesting == tfproto.NestingSet:
		return cty.SetValEmpty(b.element)
	case b.nesting == tfproto.NestingList && b.mixed():
		return cty.EmptyTupleVal
	case b.nesting == tfproto.NestingList:
		return cty.ListValEmpty(b.element)
	case b.mixed():
		return cty.EmptyObjectVal
	default:
		return cty.MapValEmpty(b.element)
	}
}

func (b *blockLayout) unknown() cty.Value {
	if b.mixed() {
		return cty.DynamicVal
	}
	return cty.UnknownVal(collectionOf(b.nesting, b.element))
}
