package generate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

// Resource gives the block for a configuration value, such as that of Arguments. It has no final newline.
// What the schema calls sensitive is written as null, and so is an argument that holds one of the secrets.
func Resource(
	addr addrs.Resource, provider addrs.LocalProviderConfig, schema *tfproto.Block, value cty.Value, secrets plan.Secrets,
) string {
	w := writer{secrets: secrets}
	w.printf("resource %s %s {\n", quoted(addr.Type), quoted(addr.Name))
	if provider.LocalName != addr.ImpliedProvider() || provider.Alias != "" {
		w.printf("provider = %s\n", provider)
	}
	value, _ = value.UnmarkDeep()
	w.body(schema, value)
	w.printf("}")
	return string(hclwrite.Format(w.Bytes()))
}

// writer leaves the layout to hclwrite.Format.
type writer struct {
	bytes.Buffer
	secrets plan.Secrets
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

func (w *writer) body(schema *tfproto.Block, object cty.Value) {
	for _, name := range slices.Sorted(maps.Keys(schema.Attributes)) {
		if attribute := schema.Attributes[name]; !attribute.Deprecated && (!attribute.Computed || !object.GetAttr(name).IsNull()) {
			w.attribute(name, attribute, object.GetAttr(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Blocks)) {
		w.blocks(name, schema.Blocks[name], object.GetAttr(name))
	}
}

func (w *writer) attribute(name string, schema *tfproto.Attribute, value cty.Value) {
	w.printf("%s = ", name)
	switch {
	case schema.Sensitive || w.secrets.Mark(value).ContainsMarked():
		w.printf("null # sensitive")
	case value.IsNull() || !value.IsWhollyKnown():
		w.printf("null")
	case schema.Nested != nil:
		w.nested(schema.Nested, value)
	default:
		w.Write(literal(value).Bytes())
	}
	w.printf("\n")
}

func (w *writer) nested(schema *tfproto.NestedBlock, value cty.Value) {
	object := func(value cty.Value) {
		if value.IsNull() {
			w.printf("null")
			return
		}
		w.printf("{\n")
		w.body(&schema.Block, value)
		w.printf("}")
	}
	switch {
	case isSingle(schema):
		object(value)
	case schema.Nesting == tfproto.NestingMap:
		w.printf("{\n")
		for key, element := range value.Elements() {
			w.printf("%s = ", objectKey(key.AsString()))
			object(element)
			w.printf("\n")
		}
		w.printf("}")
	default:
		w.printf("[\n")
		for _, element := range value.Elements() {
			object(element)
			w.printf(",\n")
		}
		w.printf("]")
	}
}

func (w *writer) blocks(name string, schema *tfproto.NestedBlock, value cty.Value) {
	block := func(header string, value cty.Value) {
		w.printf("%s {\n", header)
		w.body(&schema.Block, value)
		w.printf("}\n")
	}
	switch {
	case value.IsNull() || !value.IsKnown():
	case isSingle(schema):
		block(name, value)
	default:
		for key, element := range value.Elements() {
			if schema.Nesting == tfproto.NestingMap {
				block(name+" "+quoted(key.AsString()), element)
			} else {
				block(name, element)
			}
		}
	}
}

// literal writes a string that holds a JSON object or array as a call of jsonencode.
func literal(value cty.Value) hclwrite.Tokens {
	if value.Type() == cty.String {
		var document ctyjson.SimpleJSONValue
		text := []byte(value.AsString())
		if json.Valid(text) && document.UnmarshalJSON(text) == nil && (document.Type().IsObjectType() || document.Type().IsTupleType()) {
			return hclwrite.TokensForFunctionCall("jsonencode", hclwrite.TokensForValue(document.Value))
		}
	}
	return hclwrite.TokensForValue(value)
}

func quoted(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

// objectKey quotes "for", which would start another kind of expression.
func objectKey(key string) string {
	if hclsyntax.ValidIdentifier(key) && key != "for" {
		return key
	}
	return quoted(key)
}

const fileHeader = "# __generated__ by tfhost\n# Check these blocks, then move them to where they belong in the configuration.\n"

// File gives the text of the file for -generate-config-out, or nothing if no change has a generated block.
func File(changes []*plan.Change) string {
	var text strings.Builder
	for _, c := range changes {
		if c.GeneratedConfig == "" {
			continue
		}
		if text.Len() == 0 {
			text.WriteString(fileHeader)
		}
		text.WriteString("\n# __generated__ by tfhost")
		if c.Import != nil && c.Import.ID != "" {
			fmt.Fprintf(&text, " from %q", c.ImportID())
		}
		text.WriteString("\n" + c.GeneratedConfig + "\n")
	}
	return text.String()
}
