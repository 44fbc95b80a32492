package tfproto

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// encode takes cty.NilVal for null.
func (x *exchange) encode(value cty.Value, t cty.Type) *wire.DynamicValue {
	if value == cty.NilVal {
		value = cty.NullVal(t)
	}
	encoded, err := msgpack.Marshal(value, t)
	if err != nil {
		x.fail("Value does not fit the provider's schema", "cannot be sent the value: %s.", describe(err))
	}
	return &wire.DynamicValue{Msgpack: encoded}
}

// decode gives null for a value that is missing or invalid.
func (x *exchange) decode(encoded *wire.DynamicValue, t cty.Type) cty.Value {
	value, err := decodeValue(encoded, t)
	if err != nil {
		x.inDoubt = true
		x.blame("returned a value that does not fit its schema: %s", describe(err))
		return cty.NullVal(t)
	}
	return value
}

func decodeValue(encoded *wire.DynamicValue, t cty.Type) (value cty.Value, err error) {
	// cty panics on some malformed values, such as a list whose elements differ in type.
	defer func() {
		if recover() != nil {
			err = errors.New("it is malformed")
		}
	}()
	switch {
	case len(encoded.GetMsgpack()) > 0:
		value, err = msgpack.Unmarshal(encoded.Msgpack, t)
	case len(encoded.GetJson()) > 0:
		value, err = ctyjson.Unmarshal(encoded.Json, t)
	default:
		return cty.NullVal(t), nil
	}
	// The decoder takes an empty map for an object of any type.
	if err == nil && !value.Type().Equals(t) {
		if errs := value.Type().TestConformance(t.WithoutOptionalAttributesDeep()); len(errs) > 0 {
			err = errs[0]
		}
	}
	return value, err
}

// describe leaves out the keys of an error's path, which may be secret.
func describe(err error) string {
	if at, ok := errors.AsType[cty.PathError](err); ok && attributeNames(at.Path) != "" {
		return fmt.Sprintf("%s: %s", attributeNames(at.Path), err)
	}
	return err.Error()
}

func attributeNames(path cty.Path) string {
	var names []string
	for _, step := range path {
		if attribute, ok := step.(cty.GetAttrStep); ok {
			names = append(names, attribute.Name)
		}
	}
	return strings.Join(names, ".")
}

// state decodes a managed object. Write-only values in it are an error, and are taken out,
// because an object that comes with errors may still be stored.
func (x *exchange) state(encoded *wire.DynamicValue) cty.Value {
	value := x.decode(encoded, x.schema.Type)
	if !x.schema.writeOnly {
		return value
	}
	leaked := writeOnlyValues(x.schema.Block, value, nil)
	if len(leaked) == 0 {
		return value
	}
	x.blame("returned a value for the write-only attribute %s", attributeNames(leaked[0]))
	value, _ = cty.Transform(value, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if slices.ContainsFunc(leaked, path.Equals) {
			return cty.NullVal(part.Type()), nil
		}
		return part, nil
	})
	return value
}

// writeOnlyValues lists the write-only attributes that are not null.
func writeOnlyValues(block *Block, object cty.Value, path cty.Path) []cty.Path {
	if object.IsNull() || !object.IsKnown() || !object.Type().IsObjectType() {
		return nil
	}
	var paths []cty.Path
	descend := func(name string, nested *NestedBlock) {
		if !object.Type().HasAttribute(name) {
			return
		}
		value, at := object.GetAttr(name), path.GetAttr(name)
		if nested.Nesting == NestingSingle || nested.Nesting == NestingGroup {
			paths = append(paths, writeOnlyValues(&nested.Block, value, at)...)
		} else if !value.IsNull() && value.IsKnown() && value.CanIterateElements() {
			for key, element := range value.Elements() {
				inner := at.Index(key)
				if value.Type().IsObjectType() {
					inner = at.GetAttr(key.AsString())
				}
				paths = append(paths, writeOnlyValues(&nested.Block, element, inner)...)
			}
		}
	}
	for name, attribute := range block.Attributes {
		if attribute.WriteOnly && object.Type().HasAttribute(name) && !object.GetAttr(name).IsNull() {
			paths = append(paths, path.GetAttr(name))
		} else if attribute.Nested != nil {
			descend(name, attribute.Nested)
		}
	}
	for name, nested := range block.Blocks {
		descend(name, nested)
	}
	return paths
}

func (x *exchange) encodeIdentity(identity cty.Value) *wire.ResourceIdentityData {
	if x.schema.Identity == nil || identity == cty.NilVal || identity.IsNull() {
		return nil
	}
	return &wire.ResourceIdentityData{IdentityData: x.encode(identity, x.schema.Identity.Type)}
}

func (x *exchange) identity(encoded *wire.ResourceIdentityData) cty.Value {
	if x.schema.Identity == nil || encoded.GetIdentityData() == nil {
		return cty.NilVal
	}
	return x.decode(encoded.IdentityData, x.schema.Identity.Type)
}

func (x *exchange) object(state *wire.DynamicValue, identity *wire.ResourceIdentityData, private []byte) Object {
	return Object{Value: x.state(state), Identity: x.identity(identity), Private: private}
}

// meta is nil for a provider that takes no provider_meta.
func (x *exchange) meta(value cty.Value) *wire.DynamicValue {
	if x.client.schema.Meta == nil {
		return nil
	}
	return x.encode(value, x.client.schema.Meta.Type)
}
