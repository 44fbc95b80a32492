package tree

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// FromObject converts a resource's object, and flags what its schema calls sensitive as well.
func FromObject(value cty.Value, schema *tfproto.Block) *Value {
	v := From(value)
	v.flagBlock(schema)
	return v
}

// FromState converts a stored object, which must have the schema's version.
func FromState(object *statefile.Object, schema *tfproto.Schema) (*Value, error) {
	if object.Attributes == nil {
		return nil,
			errors.New("its attributes are in the flat form of Terraform 0.11; run `tfhost apply -refresh-only` to have its provider convert them")
	}
	if object.SchemaVersion != schema.Version {
		return nil, fmt.Errorf("it was stored with version %d of its schema, and the installed provider has version %d; "+
			"run `tfhost apply -refresh-only` to have the provider upgrade it", object.SchemaVersion, schema.Version)
	}
	value, err := ctyjson.Unmarshal(object.Attributes, schema.Type)
	if err != nil {
		return nil,
			fmt.Errorf("it does not fit the installed provider's schema (%w); run `tfhost apply -refresh-only` to have the provider upgrade it", err)
	}
	v := FromObject(value, schema.Block)
	for _, path := range object.SensitivePaths {
		v.flagPath(path)
	}
	return v, nil
}

// flagBlock reports whether it flagged anything.
func (v *Value) flagBlock(schema *tfproto.Block) (flagged bool) {
	for i, name := range v.Keys {
		item := &v.Items[i]
		if attribute := schema.Attributes[name]; attribute == nil {
			flagged = item.flagNested(schema.Blocks[name]) || flagged
		} else if attribute.Sensitive {
			item.Sensitive, flagged = true, true
		} else {
			flagged = item.flagNested(attribute.Nested) || flagged
		}
	}
	return flagged
}

// objects lists those that make up a nested block or attribute. With no schema there are none.
func (v *Value) objects(schema *tfproto.NestedBlock) []*Value {
	if schema == nil {
		return nil
	}
	if schema.Nesting == tfproto.NestingSingle || schema.Nesting == tfproto.NestingGroup {
		return []*Value{v}
	}
	objects := make([]*Value, len(v.Items))
	for i := range objects {
		objects[i] = &v.Items[i]
	}
	return objects
}

func (v *Value) flagNested(schema *tfproto.NestedBlock) (flagged bool) {
	for _, object := range v.objects(schema) {
		flagged = object.flagBlock(&schema.Block) || flagged
	}
	// A set's elements are told apart by their values, so one secret makes a secret of the set.
	v.Sensitive = v.Sensitive || v.Set && flagged
	return flagged
}

func (v *Value) flagPath(path cty.Path) {
	for _, step := range path {
		if v == nil || v.Set {
			break
		}
		switch key := stepKey(step); key.Kind {
		case String:
			v = v.Get(key.Text)
		case Number:
			v = v.At(key.Index())
		default:
			return
		}
	}
	if v != nil {
		v.Sensitive = true
	}
}

// FromSuccessor converts the new object of a replacement as Terraform's planned values have it: it forgets what the
// schema calls sensitive. That is followed only where no secret is at stake.
func FromSuccessor(value cty.Value, schema *tfproto.Block) *Value {
	v := FromObject(value, schema)
	v.unflagEmpty(schema)
	_, marked := marks.Split(value)
	for _, path := range marked {
		if attribute := rules.AttributeAt(schema, path); attribute != nil && attribute.WriteOnly {
			v.flagPath(path)
		}
	}
	return v
}

// unflagEmpty takes the flag off each attribute that the schema calls sensitive and that is null or unknown.
func (v *Value) unflagEmpty(schema *tfproto.Block) {
	for i, name := range v.Keys {
		item, nested := &v.Items[i], schema.Blocks[name]
		if attribute := schema.Attributes[name]; attribute != nil {
			if attribute.Sensitive && (item.Unknown || item.IsNull()) {
				item.Sensitive = false
			}
			nested = attribute.Nested
		}
		for _, object := range item.objects(nested) {
			object.unflagEmpty(&nested.Block)
		}
	}
}
