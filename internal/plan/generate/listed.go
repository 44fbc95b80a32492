package generate

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto"
)

// Blocks are the two that adopt an object that a query has found. Neither has a final newline.
type Blocks struct {
	Resource, Import string
}

// Listed gives the blocks for an object's arguments and identity.
func Listed(addr addrs.Resource, provider addrs.LocalProviderConfig, schema *tfproto.Schema, arguments, identity cty.Value) Blocks {
	var resource writer
	resource.printf("resource %s %s {\nprovider = %s\n", quoted(addr.Type), quoted(addr.Name), provider)
	resource.body(schema.Block, arguments)
	resource.printf("}")

	var imp writer
	imp.printf("import {\nto = %s\nprovider = %s\nidentity = {\n", addr, provider)
	for _, name := range slices.Sorted(maps.Keys(schema.Identity.Block.Attributes)) {
		imp.printf("%s = %s\n", objectKey(name), identityPart(identity.GetAttr(name)))
	}
	imp.printf("}\n}")
	return Blocks{string(hclwrite.Format(resource.Bytes())), string(hclwrite.Format(imp.Bytes()))}
}

func identityPart(value cty.Value) []byte {
	if value.IsNull() {
		return []byte("null")
	}
	return literal(value).Bytes()
}

// ListedFile gives the text of the file for the blocks of several lists, or nothing if they are all empty.
func ListedFile(lists [][]Blocks) string {
	var text strings.Builder
	for _, list := range lists {
		if len(list) == 0 {
			continue
		}
		if text.Len() == 0 {
			text.WriteString(fileHeader)
		}
		text.WriteString("\n# __generated__ by tfhost\n")
		for _, blocks := range list {
			text.WriteString(blocks.Resource + "\n\n" + blocks.Import + "\n\n")
		}
		text.WriteString("\n")
	}
	return text.String()
}
