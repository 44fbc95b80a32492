package testprovider

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

type (
	attributes = map[string]*tfproto.Attribute
	blocks     = map[string]*tfproto.NestedBlock
)

func required(t cty.Type) *tfproto.Attribute { return &tfproto.Attribute{Type: t, Required: true} }
func optional(t cty.Type) *tfproto.Attribute { return &tfproto.Attribute{Type: t, Optional: true} }
func computed() *tfproto.Attribute           { return &tfproto.Attribute{Type: cty.String, Computed: true} }

func defaulted() *tfproto.Attribute {
	return &tfproto.Attribute{Type: cty.String, Optional: true, Computed: true}
}

func sensitive() *tfproto.Attribute {
	return &tfproto.Attribute{Type: cty.String, Optional: true, Sensitive: true}
}

func writeOnly() *tfproto.Attribute {
	return &tfproto.Attribute{Type: cty.String, Optional: true, WriteOnly: true}
}

func nested(nesting tfproto.Nesting, members attributes, inner blocks) *tfproto.NestedBlock {
	return &tfproto.NestedBlock{Nesting: nesting, Block: tfproto.Block{Attributes: members, Blocks: inner}}
}

// item has the members that most nested blocks and attributes share.
func item() attributes {
	return attributes{"key": optional(cty.String), "size": defaulted(), "serial": computed()}
}

func itemWith(name string, attribute *tfproto.Attribute) attributes {
	members := item()
	members[name] = attribute
	return members
}

func nestedAttribute(nesting tfproto.Nesting, members attributes, isComputed bool) *tfproto.Attribute {
	attribute := &tfproto.Attribute{Nested: nested(nesting, members, nil), Optional: true, Computed: isComputed}
	attribute.Type = (&tfproto.Block{Blocks: blocks{"": attribute.Nested}}).ImpliedType().AttributeType("")
	return attribute
}

func newSchema(members attributes, inner blocks) *tfproto.Schema {
	block := &tfproto.Block{Attributes: members, Blocks: inner}
	return &tfproto.Schema{Block: block, Type: block.ImpliedType()}
}

// resource adds what every managed type has: a name, whose change replaces the object, and an id.
func resource(members attributes, inner blocks) *tfproto.Schema {
	members["name"], members["id"] = optional(cty.String), computed()
	return newSchema(members, inner)
}

// ResourceSchemas gives the managed types as the provider declares them.
func ResourceSchemas(nestedAttributes bool) map[string]*tfproto.Schema {
	rule := cty.Object(map[string]cty.Type{"port": cty.Number, "cidrs": cty.List(cty.String)})
	schemas := map[string]*tfproto.Schema{
		"test_object": resource(attributes{
			"value": optional(cty.String), "force": optional(cty.String), "tags": optional(cty.Map(cty.String)),
			"refs": optional(cty.List(cty.String)), "fixed_refs": optional(cty.List(cty.String)), "secret": sensitive(),
			"output": computed(), "label": computed(), "meta": computed(),
		}, nil),
		"test_blocks": resource(attributes{"rules": optional(cty.List(rule)), "rule_set": optional(cty.Set(rule))}, blocks{
			"single": nested(tfproto.NestingSingle, item(), nil),
			"group":  nested(tfproto.NestingGroup, attributes{"key": optional(cty.String)}, nil),
			"map":    nested(tfproto.NestingMap, item(), nil),
			"vault":  nested(tfproto.NestingSet, attributes{"key": optional(cty.String), "secret": sensitive()}, nil),
			"set":    nested(tfproto.NestingSet, item(), blocks{"list": nested(tfproto.NestingList, item(), nil)}),
			"list": nested(tfproto.NestingList, itemWith("secret", sensitive()), blocks{
				"list": nested(tfproto.NestingList, item(), nil),
				"set":  nested(tfproto.NestingSet, item(), nil),
			}),
		}),
		"test_dynamic": resource(attributes{"value": optional(cty.DynamicPseudoType)}, blocks{
			"list": nested(tfproto.NestingList, itemWith("value", optional(cty.DynamicPseudoType)), nil),
			"map":  nested(tfproto.NestingMap, itemWith("value", optional(cty.DynamicPseudoType)), nil),
		}),
		"test_secret": resource(attributes{"password": writeOnly(), "revision": optional(cty.Number), "length": computed()}, blocks{
			"login": nested(tfproto.NestingList, attributes{"user": optional(cty.String), "password": writeOnly()}, nil),
		}),
		"test_legacy": resource(attributes{"value": optional(cty.String), "note": optional(cty.String)}, blocks{
			"list": nested(tfproto.NestingList, item(), nil),
		}),
		"test_broken": resource(attributes{
			"breaks": optional(cty.String), "legacy": optional(cty.Bool), "value": optional(cty.String),
			"secret": sensitive(), "password": writeOnly(), "output": computed(),
		}, blocks{"list": nested(tfproto.NestingList, item(), nil)}),
		"test_identity": identitySchema(),
		"test_computed": computedBlocksSchema(),
	}
	if nestedAttributes {
		schemas["test_nested"] = resource(attributes{
			"single":    nestedAttribute(tfproto.NestingSingle, itemWith("secret", sensitive()), false),
			"list":      nestedAttribute(tfproto.NestingList, itemWith("inner", nestedAttribute(tfproto.NestingSingle, item(), false)), false),
			"set":       nestedAttribute(tfproto.NestingSet, item(), false),
			"map":       nestedAttribute(tfproto.NestingMap, itemWith("password", writeOnly()), false),
			"defaulted": nestedAttribute(tfproto.NestingSingle, item(), true),
		}, nil)
	}
	return schemas
}

// identitySchema is at version 1. Version 0 had "title" for "name", in the object and in its identity.
func identitySchema() *tfproto.Schema {
	schema := resource(attributes{"value": optional(cty.String)}, nil)
	identity := newSchema(attributes{"name": required(cty.String), "zone": optional(cty.String)}, nil)
	schema.Version, schema.Identity = 1, &tfproto.Identity{Version: 1, Block: identity.Block, Type: identity.Type}
	return schema
}

func configSchema() *tfproto.Schema { return newSchema(attributes{"label": optional(cty.String)}, nil) }
func metaSchema() *tfproto.Schema   { return newSchema(attributes{"module": optional(cty.String)}, nil) }

func echoSchema() *tfproto.Schema {
	return newSchema(attributes{
		"name": optional(cty.String), "value": optional(cty.String), "breaks": optional(cty.String),
		"output": computed(), "label": computed(), "meta": computed(),
	}, blocks{"list": nested(tfproto.NestingList, item(), nil)})
}

func tokenSchema() *tfproto.Schema {
	return newSchema(attributes{"name": optional(cty.String), "renew_after": optional(cty.String), "value": computed()}, nil)
}
