// Package planjson writes plans, states and schemas as the JSON documents that Terraform's tools read.
//
// It has types of its own because terraform-json's lack fields, round big numbers, and
// cannot tell null from absent.
package planjson

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan/tree"
)

// The versions of the formats, as Terraform numbers them.
const (
	planFormat   = "1.2"
	stateFormat  = "1.0"
	schemaFormat = "1.0"
)

func write(out io.Writer, document any) error {
	err := json.MarshalWrite(out, document, json.Deterministic(true),
		jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		return semantic.Err
	}
	if err == nil {
		_, err = io.WriteString(out, "\n")
	}
	return err
}

// lazy is a part of a document that is built as it is written, so that only one is held at a time.
type lazy[T any] func() (T, error)

func (l lazy[T]) MarshalJSONTo(out *jsontext.Encoder) error {
	part, err := l()
	if err != nil {
		return err
	}
	return json.MarshalEncode(out, part)
}

// instance is the fields that name an object, wherever it is listed.
type instance struct {
	Mode         string         `json:"mode"`
	Type         string         `json:"type"`
	Name         string         `json:"name"`
	Index        jsontext.Value `json:"index,omitzero"`
	ProviderName string         `json:"provider_name"`
}

func newInstance(addr addrs.AbsResourceInstance, provider addrs.Provider) instance {
	return instance{
		Mode: addr.Resource.Mode.String(), Type: addr.Resource.Type, Name: addr.Resource.Name,
		Index: optional(addr.Key.Value()), ProviderName: provider.String(),
	}
}

// optional leaves a null value out.
func optional(value cty.Value) jsontext.Value {
	if value == cty.NilVal || value.IsNull() {
		return nil
	}
	return known(tree.From(value))
}

// known leaves an unknown value out.
func known(value *tree.Value) jsontext.Value {
	if value.IsUnknown() {
		return nil
	}
	return value.JSON()
}
