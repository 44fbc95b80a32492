package ui

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/statefile"
)

// Outputs lists outputs by name, without the values of sensitive ones unless they were asked for.
func (p *Printer) Outputs(outputs map[string]statefile.Output) {
	for _, name := range sortedKeys(outputs) {
		if output := outputs[name]; output.Sensitive && !p.ShowSensitive {
			p.Println(name + " = <sensitive>")
		} else {
			p.Println(name + " = " + FormatValue(output.Value))
		}
	}
}

type outputJSON struct {
	Sensitive  bool                     `json:"sensitive"`
	Deprecated string                   `json:"deprecated,omitempty"`
	Type       *cty.Type                `json:"type,omitempty"`
	Value      *ctyjson.SimpleJSONValue `json:"value,omitempty"`
	Action     string                   `json:"action,omitempty"`
}

func encodeOutputs(outputs map[string]statefile.Output, reveal bool) map[string]outputJSON {
	encoded := make(map[string]outputJSON, len(outputs))
	for name, output := range outputs {
		entry := outputJSON{Sensitive: output.Sensitive, Deprecated: output.Deprecated, Type: new(output.Value.Type())}
		if reveal || !output.Sensitive {
			entry.Value = &ctyjson.SimpleJSONValue{Value: output.Value}
		}
		encoded[name] = entry
	}
	return encoded
}

// OutputsDocument writes the document of output -json, which has the sensitive values too.
func (p *Printer) OutputsDocument(outputs map[string]statefile.Output) error {
	return p.Document(encodeOutputs(outputs, true))
}

// ValueDocument writes one value as a line of JSON.
func (p *Printer) ValueDocument(value cty.Value) error {
	return json.NewEncoder(p).Encode(ctyjson.SimpleJSONValue{Value: value})
}

// RawValue writes a string, number or bool bare, with no newline.
func (p *Printer) RawValue(value cty.Value) error {
	text, err := convert.Convert(value, cty.String)
	switch {
	case err != nil:
		return fmt.Errorf("-raw prints only a string, a number or a bool, and this is %s; use -json", value.Type().FriendlyName())
	case text.IsNull():
		return errors.New("-raw cannot print null; use -json")
	}
	p.Source([]byte(text.AsString()))
	return nil
}

// NewOutputs shows the outputs that an apply or a refresh has left.
func (p *Printer) NewOutputs(outputs map[string]statefile.Output) {
	switch {
	case p.stream:
		p.emitOutputs(encodeOutputs(outputs, false))
	case len(outputs) > 0:
		p.Styledf(style.BoldGreen, "\nOutputs:\n\n")
		p.Outputs(outputs)
	}
}

func (p *Printer) emitOutputs(outputs map[string]outputJSON) {
	p.emit(struct {
		Header
		Outputs map[string]outputJSON `json:"outputs"`
	}{newHeader("outputs", fmt.Sprintf("Outputs: %d", len(outputs))), outputs})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
