package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// SensitivePaths lists, in order, the parts of an object that its schema calls sensitive, null ones too.
// A set cannot be marked in part, so one with a sensitive member is listed whole.
func SensitivePaths(block *tfproto.Block, value cty.Value) []cty.Path {
	return sorted(attributePaths(block, value, nil, func(a *tfproto.Attribute) bool { return a.Sensitive }))
}

// WriteOnlyPaths lists, in order, the write-only attributes of an object, null ones too.
func WriteOnlyPaths(block *tfproto.Block, value cty.Value) []cty.Path {
	return sorted(attributePaths(block, value, nil, func(a *tfproto.Attribute) bool { return a.WriteOnly }))
}

// NullWriteOnly gives the object with null for each write-only attribute.
func NullWriteOnly(block *tfproto.Block, value cty.Value) cty.Value {
	stripped, _ := replaceAttributes(block, value, func(attribute *tfproto.Attribute, value cty.Value) (cty.Value, bool) {
		return cty.NullVal(value.Type()), attribute.WriteOnly && !value.IsNull()
	})
	return stripped
}

func attributePaths(block *tfproto.Block, object cty.Value, path cty.Path, wanted func(*tfproto.Attribute) bool) []cty.Path {
	var paths []cty.Path
	descend := func(name string, nested *tfproto.NestedBlock) {
		at := path.GetAttr(name)
		for innerPath, inner := range objects(nested, member(object, name), at) {
			found := attributePaths(&nested.Block, inner, innerPath, wanted)
			if len(found) > 0 && nested.Nesting == tfproto.NestingSet {
				paths = append(paths, at)
				return
			}
			paths = append(paths, found...)
		}
	}
	for name, attribute := range block.Attributes {
		if wanted(attribute) {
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

func sorted(paths []cty.Path) []cty.Path {
	slices.SortFunc(paths, func(a, b cty.Path) int { return strings.Compare(FormatPath(a), FormatPath(b)) })
	return paths
}

// AttributeAt gives the innermost attribute that a path names or leads into.
// It is nil if the path ends at a block, or names something that the schema lacks.
func AttributeAt(block *tfproto.Block, path cty.Path) *tfproto.Attribute {
	var found *tfproto.Attribute
	for i := 0; i < len(path); i++ {
		step, ok := path[i].(cty.GetAttrStep)
		if !ok {
			return nil
		}
		nested := block.Blocks[step.Name]
		if nested == nil {
			found = block.Attributes[step.Name]
			if found == nil || found.Nested == nil {
				return found
			}
			nested = found.Nested
		}
		block = &nested.Block
		if !isSingle(nested) {
			i++ // The element's key.
		}
	}
	return found
}

// FormatPath writes a path as an expression would: rule[0].tags["a"].
// A set's element has no key but its own value, which is left out.
func FormatPath(path cty.Path) string {
	var b strings.Builder
	for i, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(step.Name)
		case cty.IndexStep:
			b.WriteString(formatKey(step.Key))
		}
	}
	return b.String()
}

func formatKey(key cty.Value) string {
	switch {
	case key.IsMarked() || !present(key):
	case key.Type() == cty.String:
		return fmt.Sprintf("[%q]", key.AsString())
	case key.Type() == cty.Number:
		return "[" + key.AsBigFloat().Text('f', -1) + "]"
	}
	return "[...]"
}
