package stateup

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
)

// markSensitive adds the paths that the schema calls sensitive. Without them Terraform plans an update that changes no value.
func (o *objectRepair) markSensitive(object *statefile.Object) bool {
	if !o.schema.Block.HasSensitive() {
		return false
	}
	var added []cty.Path
	for _, path := range rules.SensitivePaths(o.schema.Block, o.lenientValue()) {
		if !slices.ContainsFunc(object.SensitivePaths, path.Equals) {
			object.SensitivePaths = append(slices.Clip(object.SensitivePaths), path)
			added = append(added, path)
		}
	}
	if len(added) > 0 {
		o.Add(Repaired, o.name, "%s marked as sensitive, as the schema says", formatPaths(added))
	}
	return len(added) > 0
}

// lenientValue decodes an object that may have an older shape: what does not fit is null.
func (o *objectRepair) lenientValue() cty.Value {
	values := map[string]cty.Value{}
	for name, ty := range o.schema.Type.AttributeTypes() {
		values[name] = cty.NullVal(ty)
		if !ty.HasDynamicTypes() {
			if value, err := ctyjson.Unmarshal(o.attributes[name], ty); err == nil {
				values[name] = value
			}
		}
	}
	return cty.ObjectVal(values)
}

func formatPaths(paths []cty.Path) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = strings.TrimPrefix(rules.FormatPath(path), ".")
	}
	return strings.Join(texts, ", ")
}
