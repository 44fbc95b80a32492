package tree

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// stepKey gives the name or the key that one step of a path selects.
func stepKey(step cty.PathStep) *Value {
	if attribute, ok := step.(cty.GetAttrStep); ok {
		return &Value{Kind: String, Text: attribute.Name}
	}
	return From(step.(cty.IndexStep).Key)
}

// FromPath gives a path as a List of names and keys.
func FromPath(path cty.Path) *Value {
	v := &Value{Kind: List, Items: make([]Value, len(path))}
	for i, step := range path {
		v.Items[i] = *stepKey(step)
	}
	return v
}

// Index gives the value as a position in a list, or -1.
func (v *Value) Index() int {
	index, err := strconv.Atoi(v.Text)
	if err != nil {
		return -1
	}
	return index
}
