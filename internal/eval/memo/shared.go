package memo

import (
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// shared remembers its last value. That is enough, as the instances of one scope are evaluated one after another.
type shared struct {
	hclsyntax.Expression
	uses []hcl.Traversal
	last atomic.Pointer[result]
}

// result is a value with all that it depends on.
type result struct {
	value            cty.Value
	owner, functions *hcl.EvalContext
	inputs           []input
}

// input is as far as a traversal gets.
type input struct {
	steps int
	value cty.Value
}

func (s *shared) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	owner, last := s.ownerIn(scope), s.last.Load()
	if last != nil && last.owner == owner {
		return last.value, nil
	}
	next := &result{owner: owner, functions: functionsIn(owner), inputs: make([]input, len(s.uses))}
	for i, traversal := range s.uses {
		next.inputs[i] = follow(traversal, scope)
	}
	var diags hcl.Diagnostics
	if last != nil && last.functions == next.functions && slices.EqualFunc(last.inputs, next.inputs, input.same) {
		next.value = last.value
	} else {
		next.value, diags = s.Expression.Value(scope)
	}
	if len(diags) == 0 {
		s.last.Store(next)
	}
	return next.value, diags
}

// ownerIn gives the innermost context that has something which the expression uses. The value depends on that alone.
func (s *shared) ownerIn(scope *hcl.EvalContext) *hcl.EvalContext {
	for ; scope != nil && scope.Functions == nil; scope = scope.Parent() {
		for _, traversal := range s.uses {
			if _, ok := scope.Variables[traversal.RootName()]; ok {
				return scope
			}
		}
	}
	return scope
}

func functionsIn(scope *hcl.EvalContext) *hcl.EvalContext {
	for scope != nil && scope.Functions == nil {
		scope = scope.Parent()
	}
	return scope
}

func follow(traversal hcl.Traversal, scope *hcl.EvalContext) input {
	value, diags := traversal[:1].TraverseAbs(scope)
	if diags.HasErrors() {
		return input{}
	}
	reached := input{1, value}
	for _, step := range traversal[1:] {
		value, diags = step.TraversalStep(reached.value)
		if diags.HasErrors() {
			break
		}
		reached = input{reached.steps + 1, value}
	}
	return reached
}

func (a input) same(b input) bool { return a.steps == b.steps && Same(a.value, b.value) }

// Same reports whether two values are copies of one, without looking at their elements. Equal values that were built
// separately may be taken to differ. Either may be cty.NilVal.
func Same(a, b cty.Value) bool {
	if a == cty.NilVal || b == cty.NilVal {
		return a == cty.NilVal && b == cty.NilVal
	}
	if !a.HasSameMarks(b) {
		return false
	}
	a, _ = a.Unmark()
	b, _ = b.Unmark()
	first, second := storage(a), storage(b)
	if first.Kind() != second.Kind() {
		return false
	}
	switch first.Kind() {
	case reflect.Map, reflect.Slice:
		// All empty slices have one address.
		return first.Pointer() == second.Pointer() && first.Len() == second.Len() && (first.Len() > 0 || a.Type().Equals(b.Type()))
	case reflect.Pointer:
		return first.Pointer() == second.Pointer() && a.Type().Equals(b.Type())
	default:
		return a.RawEquals(b)
	}
}

// storage gives the Go value behind a cty value, which never changes. cty has no call that tells a copy from an equal.
func storage(value cty.Value) reflect.Value {
	const contentOfValue, bucketsOfSet = 1, 0
	content := reflect.ValueOf(value).Field(contentOfValue).Elem()
	if content.Kind() == reflect.Struct {
		return content.Field(bucketsOfSet)
	}
	return content
}
