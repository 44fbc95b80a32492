package tfproto

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

func (s StoredValue) raw() *wire.RawState {
	if len(s.JSON) > 0 {
		return &wire.RawState{Json: s.JSON}
	}
	return &wire.RawState{Flatmap: s.Flat}
}

func (x *exchange) refuseNewer(what string, stored, current uint64) {
	if stored > current && !x.diags.HasErrors() {
		x.fail("Object was written by a newer provider", "knows %s version %d, but the state has version %d. "+
			"Select the release of the provider that wrote the state, or a later one, and run \"tfhost init -upgrade\".", what, current, stored)
	}
}

func (c *client) UpgradeState(ctx context.Context, typeName string, stored StoredValue) (cty.Value, hcl.Diagnostics) {
	x := c.beginFor(upgradeState, addrs.Managed, typeName)
	x.refuseNewer("schema", stored.Version, x.schema.Version)
	if stored.Version == x.schema.Version && len(stored.JSON) > 0 {
		// Providers drop attributes without raising the version, and then fail to read them.
		stored.JSON = withoutStrangers(stored.JSON, x.schema.Type)
	}
	var response wire.UpgradeResourceState_Response
	x.send(ctx, &wire.UpgradeResourceState_Request{TypeName: typeName, Version: int64(stored.Version), RawState: stored.raw()}, &response)
	value := x.state(response.UpgradedState)
	x.requireObject(value)
	return value, x.diags
}

func (c *client) UpgradeIdentity(ctx context.Context, typeName string, stored StoredValue) (cty.Value, hcl.Diagnostics) {
	x := c.beginFor(upgradeIdentity, addrs.Managed, typeName)
	schema := x.schema.Identity
	if schema == nil || len(stored.JSON) == 0 {
		return cty.NilVal, x.diags
	}
	if stored.Version == schema.Version {
		identity, err := decodeValue(&wire.DynamicValue{Json: withoutStrangers(stored.JSON, schema.Type)}, schema.Type)
		if err != nil {
			x.fail("Invalid identity in the state", "cannot be given the stored identity: %s.", describe(err))
			return cty.NilVal, x.diags
		}
		return identity, x.diags
	}
	x.refuseNewer("identity", stored.Version, schema.Version)
	var response wire.UpgradeResourceIdentity_Response
	x.send(ctx,
		&wire.UpgradeResourceIdentity_Request{TypeName: typeName, Version: int64(stored.Version), RawIdentity: stored.raw()}, &response)
	identity := x.identity(response.UpgradedIdentity)
	return identity, x.diags
}

// withoutStrangers gives the JSON without the attributes that the type lacks, at any depth.
// What is not valid JSON stays as it is, for the provider to refuse.
func withoutStrangers(encoded []byte, t cty.Type) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(encoded), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	kept, err := appendKnown(make([]byte, 0, len(encoded)), decoder, t)
	if err != nil {
		return encoded
	}
	return kept
}

func appendKnown(out []byte, in *jsontext.Decoder, t cty.Type) ([]byte, error) {
	opening := in.PeekKind()
	isObject := opening == '{' && (t.IsObjectType() || t.IsMapType())
	isArray := opening == '[' && (t.IsListType() || t.IsSetType() || t.IsTupleType())
	if !isObject && !isArray || t.IsCollectionType() && t.ElementType().IsPrimitiveType() {
		value, err := in.ReadValue()
		return append(out, value...), err
	}
	_, err := in.ReadToken()
	out = append(out, byte(opening))
	for i, empty := 0, len(out); err == nil && in.PeekKind() != '}' && in.PeekKind() != ']'; i++ {
		var name jsontext.Value
		if isObject {
			name, err = in.ReadValue()
			if err != nil {
				break
			}
		}
		inner, known := memberType(t, name, i)
		if !known {
			err = in.SkipValue()
			continue
		}
		if len(out) > empty {
			out = append(out, ',')
		}
		if isObject {
			out = append(append(out, name...), ':')
		}
		out, err = appendKnown(out, in, inner)
	}
	if err != nil {
		return nil, err
	}
	closing, err := in.ReadToken()
	return append(out, byte(closing.Kind())), err
}

func memberType(t cty.Type, quotedName jsontext.Value, index int) (cty.Type, bool) {
	switch {
	case t.IsObjectType():
		var buffer [64]byte
		name, _ := jsontext.AppendUnquote(buffer[:0], quotedName)
		inner, ok := t.AttributeTypes()[string(name)]
		return inner, ok
	case !t.IsTupleType():
		return t.ElementType(), true
	case index < t.Length():
		return t.TupleElementType(index), true
	default:
		return cty.DynamicPseudoType, true
	}
}
