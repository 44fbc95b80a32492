package eval

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/marks"
)

// MaxInstances is the most instances that one block may have, over all instances of its module.
const MaxInstances = 100_000

// Iteration is one instance of a block, as count and each see it.
// With a kind and no key it stands for any instance, while those are not known.
type Iteration struct {
	Kind  addrs.KeyKind
	Key   addrs.InstanceKey
	Value cty.Value
	// Uncertain says that the instance stands in for one that enabled may take away.
	Uncertain bool
}

// Scope adds count or each to a block's scope.
func (i Iteration) Scope(block *hcl.EvalContext) *hcl.EvalContext {
	if i.Kind == addrs.KindNone {
		return block
	}
	key := func(unknown cty.Type) cty.Value {
		if i.Key.Kind() == addrs.KindNone {
			return cty.UnknownVal(unknown).RefineNotNull()
		}
		return i.Key.Value()
	}
	scope := block.NewChild()
	if i.Kind == addrs.KindInt {
		scope.Variables = map[string]cty.Value{"count": cty.ObjectVal(map[string]cty.Value{"index": key(cty.Number)})}
	} else {
		scope.Variables = map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": key(cty.String), "value": orUnknown(i.Value)})}
	}
	return scope
}

var errUnknown = errors.New("not known")

// UnknownInstances is the Extra of the error for a count, for_each or enabled that is not known yet.
type UnknownInstances struct {
	Expr  hcl.Expression
	Scope *hcl.EvalContext
}

// Expand evaluates a block's count, for_each or enabled. Where that is not known yet it is an error,
// or else, if tolerateUnknown is set, the list is nil. One that is known to be empty is not.
func Expand(repetition config.Repetition, scope *hcl.EvalContext, tolerateUnknown bool) ([]Iteration, hcl.Diagnostics) {
	name, expr, iterate := "count", repetition.Count, countIterations
	if expr == nil {
		name, expr, iterate = "for_each", repetition.ForEach, forEachIterations
	}
	if expr == nil {
		name, expr, iterate = "enabled", repetition.Enabled, enabledIterations
	}
	if expr == nil {
		return []Iteration{{}}, nil
	}
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		return nil, diags
	}
	if repetition.Count != nil && repetition.EphemeralCount {
		value, _ = value.Unmark()
	}
	iterations, err := iterate(value)
	isUnknown := errors.Is(err, errUnknown)
	if isUnknown {
		if tolerateUnknown {
			return nil, diags
		}
		err = errors.New("depends on values that are known only after the apply, so the instances cannot be planned. " +
			"Take the number or the keys from the configuration itself, or first apply what they depend on with -target")
	}
	if err != nil {
		diags = append(diags, &hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: fmt.Sprintf("Invalid %s argument", name),
			Detail:  fmt.Sprintf("The value of %q %s.", name, err),
			Subject: expr.Range().Ptr(), Expression: expr, EvalContext: scope,
		})
	}
	if isUnknown {
		diags[len(diags)-1].Extra = UnknownInstances{expr, scope}
	}
	return iterations, diags
}

var errEphemeral = errors.New("is ephemeral, and the instances must be the same in the plan and the apply")

func countIterations(value cty.Value) ([]Iteration, error) {
	if value.HasMark(marks.Ephemeral) {
		return nil, errEphemeral
	}
	value, _ = value.UnmarkDeep()
	if value.IsNull() {
		return nil, errors.New("is null, and must be a whole number")
	}
	number, err := convert.Convert(value, cty.Number)
	if err != nil {
		return nil, fmt.Errorf("must be a whole number, not a %s", value.Type().FriendlyName())
	}
	if !number.IsKnown() {
		return nil, errUnknown
	}
	switch count := number.AsBigFloat(); {
	case count.Sign() < 0:
		return nil, errors.New("is negative, and must be zero or more")
	case count.Cmp(big.NewFloat(MaxInstances)) > 0:
		return nil, fmt.Errorf("is past the limit of %d instances for one block", MaxInstances)
	case !count.IsInt():
		return nil, errors.New("must be a whole number")
	}
	count, _ := number.AsBigFloat().Int64()
	iterations := make([]Iteration, count)
	for i := range iterations {
		iterations[i] = Iteration{Kind: addrs.KindInt, Key: addrs.IntKey(i)}
	}
	return iterations, nil
}

func enabledIterations(value cty.Value) ([]Iteration, error) {
	if value.HasMark(marks.Sensitive) {
		return nil, errors.New("is sensitive, or derived from a sensitive value, and the plan would show it by having the instance or not")
	}
	if value.HasMark(marks.Ephemeral) {
		return nil, errEphemeral
	}
	value, _ = value.UnmarkDeep()
	switch enabled, err := convert.Convert(value, cty.Bool); {
	case value.IsNull():
		return nil, errors.New("is null, and must be true or false")
	case err != nil:
		return nil, fmt.Errorf("must be true or false, and this %s is neither", value.Type().FriendlyName())
	case !enabled.IsKnown():
		return nil, errUnknown
	case enabled.True():
		return []Iteration{{}}, nil
	default:
		return []Iteration{}, nil
	}
}

// IsDisabled reports whether what Expand gave says that enabled is false.
func IsDisabled(repetition config.Repetition, iterations []Iteration) bool {
	return repetition.Enabled != nil && iterations != nil && len(iterations) == 0
}

func forEachIterations(value cty.Value) ([]Iteration, error) {
	if value.HasMark(marks.Sensitive) {
		return nil, errors.New("is sensitive, or derived from a sensitive value, and its keys would show in the instances' addresses")
	}
	if value.HasMark(marks.Ephemeral) {
		return nil, errEphemeral
	}
	value, inherited := value.Unmark()
	ty := value.Type()
	switch {
	case value.IsNull():
		return nil, errors.New("is null, and must be a map or a set of strings")
	case ty == cty.DynamicPseudoType:
		return nil, errUnknown
	case !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType():
		return nil, fmt.Errorf("must be a map or a set of strings, not a %s; toset() makes a set of a list", ty.FriendlyName())
	case !value.IsKnown() || ty.IsSetType() && !value.IsWhollyKnown():
		return nil, errUnknown
	case value.LengthInt() > MaxInstances:
		return nil, fmt.Errorf("is past the limit of %d instances for one block", MaxInstances)
	case ty.IsSetType() && value.LengthInt() > 0 && ty.ElementType() != cty.String:
		return nil, fmt.Errorf("must be a map or a set of strings, not a %s", ty.FriendlyName())
	}
	iterations := make([]Iteration, 0, value.LengthInt())
	for key, element := range value.Elements() {
		if key.IsNull() {
			return nil, errors.New("is a set with a null element")
		}
		iterations = append(iterations,
			Iteration{Kind: addrs.KindString, Key: addrs.StringKey(key.AsString()), Value: element.WithMarks(inherited)})
	}
	return iterations, nil
}
