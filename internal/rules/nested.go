package rules

import (
	"iter"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// present reports whether a value can be looked into.
func present(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

func isSingle(nested *tfproto.NestedBlock) bool {
	return nested.Nesting == tfproto.NestingSingle || nested.Nesting == tfproto.NestingGroup
}

// member gives an attribute of an object, or null if there is no object to look into.
func member(object cty.Value, name string) cty.Value {
	if !present(object) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return object.GetAttr(name)
}

// element gives what a list, tuple, map or object has under a key, or else null and false.
func element(collection, key cty.Value) (cty.Value, bool) {
	switch t := collection.Type(); {
	case !present(collection):
	case t.IsObjectType():
		if key.Type() == cty.String && t.HasAttribute(key.AsString()) {
			return collection.GetAttr(key.AsString()), true
		}
	case t.IsListType() || t.IsTupleType() || t.IsMapType():
		if collection.HasIndex(key).True() {
			return collection.Index(key), true
		}
	}
	return cty.NullVal(cty.DynamicPseudoType), false
}

// elementPath extends the path of a collection to one of its elements.
func elementPath(path cty.Path, collection, key cty.Value) cty.Path {
	if collection.Type().IsObjectType() {
		return path.GetAttr(key.AsString())
	}
	return path.Index(key)
}

// objects yields the objects of a nested block or attribute, with their paths.
func objects(nested *tfproto.NestedBlock, value cty.Value, path cty.Path) iter.Seq2[cty.Path, cty.Value] {
	return func(yield func(cty.Path, cty.Value) bool) {
		if !present(value) {
			return
		}
		if isSingle(nested) {
			yield(path, value)
			return
		}
		for key, object := range value.Elements() {
			if present(object) && !yield(elementPath(path, value, key), object) {
				return
			}
		}
	}
}

// rewrite gives a new value, and whether it differs from the old, so that what is unchanged is not rebuilt.
type rewrite func(key, object cty.Value) (cty.Value, bool)

// rewriteObjects applies a rewrite to each object of a nested block or attribute. A single object's key is cty.NilVal.
func rewriteObjects(nested *tfproto.NestedBlock, value cty.Value, change rewrite) (cty.Value, bool) {
	if !present(value) {
		return value, false
	}
	if isSingle(nested) {
		return change(cty.NilVal, value)
	}
	var keys, elements []cty.Value
	changed := false
	for key, object := range value.Elements() {
		if present(object) {
			var differs bool
			object, differs = change(key, object)
			changed = changed || differs
		}
		keys, elements = append(keys, key), append(elements, object)
	}
	if !changed {
		return value, false
	}
	return collect(value, keys, elements), true
}

// collect builds a collection of the same kind as like. Where dynamic members have left the
// elements with types that no such collection can hold, like stands.
func collect(like cty.Value, keys, elements []cty.Value) cty.Value {
	t := like.Type()
	switch {
	case t.IsTupleType():
		return cty.TupleVal(elements)
	case !t.IsObjectType() && !cty.CanListVal(elements):
		return like
	case t.IsListType():
		return cty.ListVal(elements)
	case t.IsSetType():
		return cty.SetVal(elements)
	}
	named := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		named[key.AsString()] = elements[i]
	}
	if t.IsObjectType() {
		return cty.ObjectVal(named)
	}
	return cty.MapVal(named)
}

// edit is an object with some members replaced. It copies the object only when one is.
type edit struct {
	object  cty.Value
	members map[string]cty.Value
}

func (e *edit) set(name string, value cty.Value) {
	if e.members == nil {
		e.members = e.object.AsValueMap()
	}
	e.members[name] = value
}

// rewrite applies a rewrite to the objects of one nested member.
func (e *edit) rewrite(name string, nested *tfproto.NestedBlock, change rewrite) {
	if value, changed := rewriteObjects(nested, e.object.GetAttr(name), change); changed {
		e.set(name, value)
	}
}

func (e *edit) result() (cty.Value, bool) {
	if e.members == nil {
		return e.object, false
	}
	return cty.ObjectVal(e.members), true
}

// replaceAttributes gives each attribute, at any depth, the value that replace has for it, if it has one.
func replaceAttributes(
	block *tfproto.Block, object cty.Value, replace func(*tfproto.Attribute, cty.Value) (cty.Value, bool),
) (cty.Value, bool) {
	if !present(object) {
		return object, false
	}
	e := edit{object: object}
	descend := func(name string, nested *tfproto.NestedBlock) {
		e.rewrite(name, nested, func(_, inner cty.Value) (cty.Value, bool) {
			return replaceAttributes(&nested.Block, inner, replace)
		})
	}
	for name, attribute := range block.Attributes {
		if value, ok := replace(attribute, object.GetAttr(name)); ok {
			e.set(name, value)
		} else if attribute.Nested != nil {
			descend(name, attribute.Nested)
		}
	}
	for name, nested := range block.Blocks {
		descend(name, nested)
	}
	return e.result()
}
