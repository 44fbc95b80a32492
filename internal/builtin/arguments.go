package builtin

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// text gives a string argument, or nothing if it is null or unknown.
func text(object cty.Value, name string) string {
	if value := object.GetAttr(name); value.IsKnown() && !value.IsNull() {
		return value.AsString()
	}
	return ""
}

// texts gives the strings of a known list argument.
func texts(object cty.Value, name string) ([]string, error) {
	list := object.GetAttr(name)
	if list.IsNull() {
		return nil, nil
	}
	var items []string
	for _, item := range list.Elements() {
		if item.IsNull() {
			return nil, fmt.Errorf("%s has a null element", name)
		}
		items = append(items, item.AsString())
	}
	return items, nil
}
