package body

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/conversion"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

// evaluation is one call of Decode.
type evaluation struct {
	diags hcl.Diagnostics
}

// frame is what one block's content is evaluated in.
type frame struct {
	scope *hcl.EvalContext
	// marks come from the for_each of the dynamic block, and go on each argument.
	marks cty.ValueMarks
	// unknown says that the block stands for an unknown number of blocks.
	unknown bool
}

// instance is one nested block, after dynamic blocks are expanded.
type instance struct {
	*item
	frame
}

func (e *evaluation) errorf(at hcl.Range, summary, detail string, args ...any) {
	e.diags = append(e.diags, diag.ErrorAt(at, summary, detail, args...)...)
}

// invalid reports a value that is wrong, so that the values which it was made from are shown.
func (e *evaluation) invalid(expr hcl.Expression, scope *hcl.EvalContext, summary, detail string, args ...any) {
	e.errorf(expr.Range(), summary, detail, args...)
	last := e.diags[len(e.diags)-1]
	last.Expression, last.EvalContext = expr, scope
}

func (e *evaluation) value(expr hcl.Expression, scope *hcl.EvalContext) (cty.Value, bool) {
	value, diags := expr.Value(scope)
	e.diags = append(e.diags, diags...)
	return value, !diags.HasErrors()
}

func (e *evaluation) object(f *form, in frame) cty.Value {
	for _, shared := range f.diags {
		own := *shared
		e.diags = append(e.diags, &own)
	}
	members := maps.Clone(f.layout.absent)
	for _, a := range f.arguments {
		members[a.name] = e.argument(a, in)
	}
	for _, g := range f.groups {
		members[g.name] = e.blocks(g, in, f.at)
	}
	return cty.ObjectVal(members)
}

func (e *evaluation) argument(a argument, in frame) cty.Value {
	if in.unknown {
		return cty.UnknownVal(a.exact).WithMarks(in.marks)
	}
	value, _ := e.value(a.shared, in.scope)
	if len(in.marks) > 0 {
		value = value.WithMarks(in.marks)
	}
	if a.exact == cty.DynamicPseudoType || value.Type().Equals(a.exact) {
		return value
	}
	converted, err := conversion.Convert(value, a.constraint)
	if err != nil {
		e.invalid(a.expr, in.scope, "Incorrect attribute value type", "Inappropriate value for attribute %q: %s.", a.name, err)
		return cty.UnknownVal(a.exact)
	}
	return converted
}

// blocks gives the value of all nested blocks of one type.
func (e *evaluation) blocks(g group, in frame, parent hcl.Range) cty.Value {
	instances, ok := e.expand(g.items, in)
	values := make([]cty.Value, len(instances))
	for i, block := range instances {
		values[i] = e.object(block.content, block.frame)
		if g.single() || g.isAttribute {
			continue
		}
		ok = ok && !block.unknown
		if g.takesMarks {
			values[i] = values[i].WithMarks(block.marks)
		}
	}
	switch {
	case !ok && g.nesting == tfproto.NestingMap:
		// The labels must be known even so.
		e.byLabel(g, instances, values)
		return g.unknown()
	case !ok || !e.checkCount(g, instances, parent):
		return g.unknown()
	case len(values) == 0:
		return g.empty()
	case g.single():
		return values[0]
	case g.nesting == tfproto.NestingMap:
		return e.byLabel(g, instances, values)
	case g.mixed():
		return cty.TupleVal(values)
	case !cty.CanListVal(values) && !unify(values):
		e.errorf(instances[0].at, "Inconsistent argument types", "Each argument must have the same type in all %q blocks.", g.name)
		return g.unknown()
	case g.nesting == tfproto.NestingSet:
		return cty.SetVal(values)
	default:
		return cty.ListVal(values)
	}
}

func (e *evaluation) checkCount(g group, instances []instance, parent hcl.Range) bool {
	switch n := len(instances); {
	case g.nesting == tfproto.NestingMap:
		return true
	case g.single() && n > 1:
		e.errorf(instances[1].at, "Duplicate "+g.name+" block", "Only one %q block is allowed here.", g.name)
	case n < g.minItems:
		e.errorf(parent, "Insufficient "+g.name+" blocks", "The number of %q blocks must be at least %d.", g.name, g.minItems)
	case g.maxItems > 0 && n > g.maxItems:
		e.errorf(instances[g.maxItems].at, "Too many "+g.name+" blocks", "The number of %q blocks must be at most %d.", g.name, g.maxItems)
	default:
		return true
	}
	return false
}

// unify converts the values to one type, if there is one.
func unify(values []cty.Value) bool {
	types := make([]cty.Type, len(values))
	for i, value := range values {
		types[i] = value.Type()
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return false
	}
	for i, value := range values {
		var err error
		values[i], err = convert.Convert(value, common)
		if err != nil {
			return false
		}
	}
	return cty.CanListVal(values)
}

func (e *evaluation) expand(items []item, in frame) ([]instance, bool) {
	instances, ok := make([]instance, 0, len(items)), true
	for i := range items {
		it := &items[i]
		if it.forEach == nil {
			instances = append(instances, instance{it, frame{scope: in.scope, unknown: in.unknown}})
			continue
		}
		collection, carried, valid := e.forEach(it.forEach, in.scope)
		switch {
		case !valid:
			ok = false
		case !collection.IsKnown():
			instances = append(instances, instance{it, frame{it.iterate(in, cty.DynamicVal, cty.DynamicVal), carried, true}})
		default:
			for key, value := range collection.Elements() {
				instances = append(instances, instance{it, frame{it.iterate(in, key, value), carried, in.unknown}})
			}
		}
	}
	return instances, ok
}

func (e *evaluation) forEach(expr hcl.Expression, scope *hcl.EvalContext) (cty.Value, cty.ValueMarks, bool) {
	marked, ok := e.value(expr, scope)
	collection, carried := marked.Unmark()
	switch {
	case !ok:
	case collection.IsNull():
		e.invalid(expr, scope, "Invalid dynamic for_each value", "It cannot be null. For no blocks, give an empty collection.")
	case !collection.CanIterateElements() && collection.Type() != cty.DynamicPseudoType:
		e.invalid(expr, scope, "Invalid dynamic for_each value", "It must be a collection, and is a %s.", collection.Type().FriendlyName())
	default:
		return collection, carried, true
	}
	return cty.NilVal, nil, false
}

func (it *item) iterate(outer frame, key, value cty.Value) *hcl.EvalContext {
	scope := outer.scope.NewChild()
	scope.Variables = map[string]cty.Value{it.iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
	return scope
}

func (e *evaluation) byLabel(g group, instances []instance, values []cty.Value) cty.Value {
	labelled := make(map[string]cty.Value, len(values))
	for i, block := range instances {
		label, ok := e.value(block.label, block.scope)
		if !ok {
			return g.unknown()
		}
		label, err := convert.Convert(label, cty.String)
		if err != nil || label.IsMarked() || label.IsNull() || !label.IsKnown() {
			e.invalid(block.label, block.scope, "Invalid dynamic block label",
				"A label must be a string that is known, and neither sensitive nor ephemeral.")
			return g.unknown()
		}
		if _, taken := labelled[label.AsString()]; taken {
			e.errorf(block.at, "Duplicate "+g.name+" block", "Another %q block has the label %q.", g.name, label.AsString())
		}
		labelled[label.AsString()] = values[i]
	}
	if g.mixed() || len(labelled) == 0 {
		return cty.ObjectVal(labelled)
	}
	return cty.MapVal(labelled)
}
