package ui

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

// FormatValue spells a value as output and console show it: much as HCL, with conversions
// that tell a list or a set from a tuple.
func FormatValue(value cty.Value) string {
	var b strings.Builder
	writeValue(&b, value, "")
	return b.String()
}

func writeValue(b *strings.Builder, value cty.Value, indent string) {
	kind := value.Type()
	switch {
	case value.HasMark(marks.Sensitive):
		b.WriteString("(sensitive value)")
	case value.IsMarked():
		b.WriteString("(ephemeral value)")
	case !value.IsKnown():
		b.WriteString("(known after apply)")
	case value.IsNull():
		b.WriteString(formatNull(kind))
	case kind == cty.String:
		b.WriteString(formatString(value.AsString(), indent))
	case kind == cty.Number:
		b.WriteString(value.AsBigFloat().Text('f', -1))
	case kind == cty.Bool:
		b.WriteString(strconv.FormatBool(value.True()))
	case kind.IsCollectionType():
		b.WriteString(conversion(kind) + "(")
		writeElements(b, value, indent)
		b.WriteString(")")
	case kind.IsCapsuleType():
		b.WriteString("(" + kind.FriendlyName() + ")")
	default:
		writeElements(b, value, indent)
	}
}

func writeElements(b *strings.Builder, value cty.Value, indent string) {
	keyed := value.Type().IsMapType() || value.Type().IsObjectType()
	opening, closing, separator := "[", "]", ","
	if keyed {
		opening, closing, separator = "{", "}", ""
	}
	b.WriteString(opening)
	inner := indent + "  "
	for key, element := range value.Elements() {
		b.WriteString("\n" + inner)
		if keyed {
			b.WriteString(strconv.Quote(key.AsString()) + " = ")
		}
		writeValue(b, element, inner)
		b.WriteString(separator)
	}
	if value.LengthInt() > 0 {
		b.WriteString("\n" + indent)
	}
	b.WriteString(closing)
}

// conversion names the function that converts to a primitive or collection type.
func conversion(kind cty.Type) string {
	switch {
	case kind.IsListType():
		return "tolist"
	case kind.IsSetType():
		return "toset"
	case kind.IsMapType():
		return "tomap"
	}
	return "to" + kind.FriendlyName()
}

func formatNull(kind cty.Type) string {
	switch {
	case kind == cty.DynamicPseudoType:
		return "null"
	case kind.IsPrimitiveType():
		return conversion(kind) + "(null)"
	case kind.IsCollectionType():
		return conversion(kind) + "(null) /* of " + kind.ElementType().FriendlyName() + " */"
	}
	return "null /* " + kind.FriendlyName() + " */"
}

func formatString(text, indent string) string {
	if !strings.Contains(text, "\n") {
		return strconv.Quote(text)
	}
	lines, taken := strings.Split(text, "\n"), map[string]bool{}
	for _, line := range lines {
		taken[strings.TrimSpace(line)] = true
	}
	opening, delimiter := "<<", "EOT"
	for taken[delimiter] {
		delimiter += "_"
	}
	if indent != "" {
		opening = "<<-"
	}
	return opening + delimiter + "\n" + indent + strings.Join(append(lines, delimiter), "\n"+indent)
}

// FormatType spells a type as the console's type function shows it.
func FormatType(kind cty.Type) string { return formatType(kind, "") }

func formatType(kind cty.Type, indent string) string {
	inner, members := indent+"    ", ""
	switch {
	case kind.IsCollectionType():
		return strings.TrimPrefix(conversion(kind), "to") + "(" + formatType(kind.ElementType(), indent) + ")"
	case kind.IsTupleType():
		for _, element := range kind.TupleElementTypes() {
			members += "\n" + inner + formatType(element, inner) + ","
		}
		return enclose("tuple([", members, indent, "])")
	case kind.IsObjectType():
		for _, name := range sortedKeys(kind.AttributeTypes()) {
			members += "\n" + inner + name + ": " + formatType(kind.AttributeType(name), inner) + ","
		}
		return enclose("object({", members, indent, "})")
	}
	return kind.FriendlyName()
}

func enclose(opening, members, indent, closing string) string {
	if members == "" {
		return opening + closing
	}
	return opening + members + "\n" + indent + closing
}
