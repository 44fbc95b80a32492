package memo

import (
	"math/big"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// largeCollection is the length from which it pays to narrow.
const largeCollection = 16

// narrowed is a call of a function that seeks its second argument in its first. cty walks all of every argument for
// marks, so the function is given a small collection for which it has the same answer.
type narrowed struct {
	*hclsyntax.FunctionCallExpr
	catalog atomic.Pointer[catalog]
}

func narrow(call *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	if slices.Contains([]string{"lookup", "element", "contains", "index"}, functionName(call)) && len(call.Args) >= 2 && !call.ExpandFinal {
		return &narrowed{FunctionCallExpr: call}
	}
	return call
}

func (n *narrowed) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	args := make([]cty.Value, len(n.Args))
	for i, arg := range n.Args {
		var more hcl.Diagnostics
		args[i], more = arg.Value(scope)
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	value, more := n.evaluate(args, scope)
	return value, append(diags, more...)
}

func (n *narrowed) evaluate(args []cty.Value, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	collection, marks := args[0].Unmark()
	sought, _ := args[1].Unmark()
	ty := collection.Type()
	isKeyed, isOrdered := ty.IsMapType() || ty.IsObjectType(), ty.IsListType() || ty.IsTupleType()
	switch name := functionName(n.FunctionCallExpr); {
	case !collection.IsKnown() || collection.IsNull() || !collection.CanIterateElements() || collection.LengthInt() < largeCollection:
	case name == "lookup" && isKeyed:
		args[0] = onlyKey(collection, sought).WithMarks(marks)
	case name == "element" && isOrdered:
		args[0] = onlyElement(collection, sought).WithMarks(marks)
	case name == "contains" && !isKeyed && (!sought.IsKnown() || catalogKey(sought) != ""):
		args[0] = n.catalogOf(args[0]).candidates(sought)
	case name == "index" && isOrdered && catalogKey(sought) != "":
		if c := n.catalogOf(args[0]); len(c.others) == 0 {
			return n.position(c, args, scope)
		}
	}
	return n.call(args, scope)
}

func (n *narrowed) call(args []cty.Value, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	call := *n.FunctionCallExpr
	call.Args = make([]hclsyntax.Expression, len(args))
	for i, arg := range args {
		call.Args[i] = literal(arg, n.Args[i])
	}
	return call.Value(scope)
}

// position has the function say whether there is an answer and what marks it has, and takes the number from the catalog.
func (n *narrowed) position(c *catalog, args []cty.Value, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	sought, _ := args[1].Unmark()
	args[0] = c.candidates(sought)
	value, diags := n.call(args, scope)
	if diags.HasErrors() {
		return value, diags
	}
	return cty.NumberIntVal(c.positions[catalogKey(sought)]).WithSameMarks(value), diags
}

// onlyKey leaves of a map or an object the element with the key, if there is one.
func onlyKey(collection, key cty.Value) cty.Value {
	key, err := convert.Convert(key, cty.String)
	usable := err == nil && key.IsKnown() && !key.IsNull()
	switch ty := collection.Type(); {
	case ty.IsObjectType() && usable && ty.HasAttribute(key.AsString()):
		return cty.ObjectVal(map[string]cty.Value{key.AsString(): collection.GetAttr(key.AsString())})
	case ty.IsObjectType():
		return cty.EmptyObjectVal
	case usable && collection.HasIndex(key).True():
		return cty.MapVal(map[string]cty.Value{key.AsString(): collection.Index(key)})
	default:
		return cty.MapValEmpty(ty.ElementType())
	}
}

// onlyElement leaves of a list or a tuple the element that the index wraps around to, or any if it names none.
func onlyElement(sequence, index cty.Value) cty.Value {
	var position int64
	if index, err := convert.Convert(index, cty.Number); err == nil && index.IsKnown() && !index.IsNull() {
		length := int64(sequence.LengthInt())
		position, _ = index.AsBigFloat().Int64()
		position = (position%length + length) % length
	}
	element := []cty.Value{sequence.Index(cty.NumberIntVal(position))}
	if sequence.Type().IsListType() {
		return cty.ListVal(element)
	}
	return cty.TupleVal(element)
}

// catalog finds the strings and whole numbers of a list, tuple or set without a search.
type catalog struct {
	of cty.Value
	// marks are those at any depth.
	marks cty.ValueMarks
	// positions has the first place of each element with a catalogKey, and others the rest of the elements.
	positions map[string]int64
	others    []cty.Value
	first     cty.Value
}

func (n *narrowed) catalogOf(collection cty.Value) *catalog {
	if last := n.catalog.Load(); last != nil && Same(last.of, collection) {
		return last
	}
	plain, marks := collection.UnmarkDeep()
	elements := plain.AsValueSlice()
	c := &catalog{of: collection, marks: marks, positions: make(map[string]int64, len(elements)), first: elements[0]}
	for position, element := range slices.Backward(elements) {
		if key := catalogKey(element); key != "" {
			c.positions[key] = int64(position)
		} else {
			c.others = append(c.others, element)
		}
	}
	c.others = slices.CompactFunc(c.others, cty.Value.RawEquals)
	n.catalog.Store(c)
	return c
}

// catalogKey is the same for two values only if they are equal. It is empty for all but known strings and whole numbers.
func catalogKey(value cty.Value) string {
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		return `"` + value.AsString()
	case value.Type() == cty.Number:
		if whole, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact {
			return strconv.FormatInt(whole, 10)
		}
	}
	return ""
}

// candidates gives a tuple that is not empty, and has every element that the value may equal.
func (c *catalog) candidates(sought cty.Value) cty.Value {
	element := c.first
	if _, found := c.positions[catalogKey(sought)]; found {
		element = sought
	}
	return cty.TupleVal(append([]cty.Value{element}, c.others...)).WithMarks(c.marks)
}
