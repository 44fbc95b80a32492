package configup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/tfproto"
)

// providerName is the local name of the provider of a resource or provider block.
func providerName(b block) string {
	if b.Item.Name() == "provider" {
		return b.name()
	}
	if name, _, _ := strings.Cut(b.Body.TextOf("provider"), "."); name != "" {
		return name
	}
	name, _, _ := strings.Cut(b.Labels[0].Text, "_")
	return name
}

func resourceMode(b block) addrs.ResourceMode {
	switch b.Item.Name() {
	case "data":
		return addrs.Data
	case "ephemeral":
		return addrs.Ephemeral
	}
	return addrs.Managed
}

// schemaOf gives the schema of a resource or provider block, or nil.
func (t *Tree) schemaOf(b block) *tfproto.Schema {
	schema := t.providers[t.providerFor(b.file.module, providerName(b))].Schema
	switch {
	case schema == nil:
		return nil
	case b.Item.Name() == "provider":
		return schema.Config
	}
	rule, _ := t.retyping(b)
	return schema.Resource(resourceMode(b), cmp.Or(rule.To, b.Labels[0].Text))
}

// retyping gives the rule by which a block's type has given way to another, unless the provider still has it.
func (t *Tree) retyping(b block) (changes.Rule, bool) {
	schema := t.providers[t.providerFor(b.file.module, providerName(b))].Schema
	if schema == nil || schema.Resource(resourceMode(b), b.Labels[0].Text) != nil {
		return changes.Rule{}, false
	}
	return t.findRule(b, "", changes.Retyped)
}

// ruleFor gives the rule by which an attribute of a resource was removed, renamed, replaced or made read-only.
func (t *Tree) ruleFor(b block, attribute string) (changes.Rule, bool) {
	return t.findRule(b, attribute, changes.Removed, changes.Renamed, changes.ReadOnly, changes.Replaced)
}

// rulesOf gives the rules for a resource or provider block.
func (t *Tree) rulesOf(b block) []changes.Rule {
	provider, typeName := t.providerFor(b.file.module, providerName(b)), b.Labels[0].Text
	if b.Item.Name() == "provider" {
		typeName = changes.ProviderBlock
	}
	return t.Rules.Rules(provider, t.providers[provider].Version, resourceMode(b), typeName)
}

// findRule gives the first rule with one of the actions for an attribute of such a block.
func (t *Tree) findRule(b block, attribute string, actions ...changes.Action) (changes.Rule, bool) {
	for _, rule := range t.rulesOf(b) {
		if rule.Attribute == attribute && slices.Contains(actions, rule.Action) {
			return rule, true
		}
	}
	return changes.Rule{}, false
}

// advice gives what a rule knows of an attribute that is gone, or with no attribute of a type, as a sentence.
func (t *Tree) advice(b block, attribute, otherwise string) string {
	if rule, known := t.findRule(b, attribute, changes.Advice); known {
		return rule.Reason
	}
	return otherwise
}

// takesBlocks reports whether an attribute may still be written as blocks.
func takesBlocks(attribute *tfproto.Attribute) bool {
	ty := attribute.Type
	return attribute.Nested == nil && (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsObjectType()
}

// nestedSchema gives the schema of what is written as blocks under a name, or nil.
func nestedSchema(schema *tfproto.Block, name string) *tfproto.Block {
	if nested := schema.Blocks[name]; nested != nil {
		return &nested.Block
	}
	if attribute := schema.Attributes[name]; attribute != nil && takesBlocks(attribute) {
		return schemaOfTypes(attribute.Type.ElementType().AttributeTypes())
	}
	return nil
}

func schemaOfTypes(types map[string]cty.Type) *tfproto.Block {
	schema := &tfproto.Block{Attributes: map[string]*tfproto.Attribute{}}
	for name, ty := range types {
		schema.Attributes[name] = &tfproto.Attribute{Type: ty, Optional: true}
	}
	return schema
}

// typeOf is the type of an attribute's value.
func typeOf(ty cty.Type) interp.Type {
	switch {
	case ty == cty.String:
		return interp.Type{Forms: interp.Text, Quirks: interp.AnySign}
	case ty == cty.Number:
		return interp.Type{Forms: interp.Number, Quirks: interp.AnySign}
	case ty == cty.Bool:
		return interp.Type{Forms: interp.Boolean}
	case ty.IsListType() || ty.IsSetType():
		return interp.ListOf(typeOf(ty.ElementType()))
	case ty.IsMapType():
		return interp.MapOf(typeOf(ty.ElementType()))
	case ty.IsObjectType():
		var element interp.Type
		for _, attribute := range ty.AttributeTypes() {
			element = element.Join(typeOf(attribute))
		}
		return interp.MapOf(element)
	}
	return interp.Opaque()
}

// attributePath is a flatmap key such as "tags.a.b" or "disk.0.size", read by a schema.
type attributePath struct {
	// steps are in today's syntax. A step into a set or for a length is the name of a function around all before it.
	steps []string
	ty    cty.Type
}

const (
	intoSet = "tolist"
	counted = "length"
)

func readPath(parts []string, ty cty.Type) attributePath {
	var steps []string
	for i := 0; i < len(parts); i++ {
		switch part := parts[i]; {
		case part == "#" || part == "%":
			return attributePath{append(steps, counted), cty.Number}
		case ty.IsMapType() && ty.ElementType().IsPrimitiveType():
			// In a map of strings, all the rest is the key.
			return attributePath{append(steps, "["+interp.Quote(strings.Join(parts[i:], "."))+"]"), ty.ElementType()}
		case isIndex(part) && ty.IsObjectType():
			// What is one block today was a list of one.
		case isIndex(part) && ty.IsSetType():
			steps, ty = append(steps, intoSet, "["+part+"]"), ty.ElementType()
		case isIndex(part) && !ty.IsMapType():
			steps, ty = append(steps, "["+part+"]"), elementType(ty, part)
		case changes.ValidName(part) != part:
			steps, ty = append(steps, "["+interp.Quote(part)+"]"), elementType(ty, part)
		default:
			steps, ty = append(steps, "."+part), elementType(ty, part)
		}
	}
	return attributePath{steps, ty}
}

func isIndex(part string) bool { return part != "" && strings.Trim(part, "0123456789") == "" }

// after writes the path behind an expression.
func (p attributePath) after(code string) string {
	for _, step := range p.steps {
		if step == intoSet || step == counted {
			code = step + "(" + code + ")"
		} else {
			code += step
		}
	}
	return code
}

// elementType is the type within ty under a key. A primitive type stands for every scalar below it.
func elementType(ty cty.Type, key string) cty.Type {
	switch {
	case ty.IsCollectionType():
		return ty.ElementType()
	case ty.IsObjectType() && ty.HasAttribute(key):
		return ty.AttributeType(key)
	case ty.IsPrimitiveType():
		return ty
	}
	return cty.DynamicPseudoType
}
