package funcs

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func collectionFunctions() table {
	flags := parameters{{Name: "list", Type: cty.List(cty.Bool)}}
	lists := cty.Map(cty.List(cty.String))
	sequence := function.Parameter{Name: "list", Type: cty.DynamicPseudoType}
	return table{
		"alltrue":  define("Tells whether every element is true.", flags, cty.Bool, allTrue),
		"anytrue":  define("Tells whether some element is true.", flags, cty.Bool, anyTrue),
		"coalesce": coalesceFunc(),
		"distinct": distinctFunc(),
		"index": define("Gives the position of the first element that equals a value.",
			parameters{sequence, {Name: "value", Type: cty.DynamicPseudoType}}, cty.Number, index),
		"length":    lengthFunc(),
		"lookup":    lookupFunc(),
		"matchkeys": matchKeysFunc(),
		"one":       oneFunc(),
		"sum":       define("Adds up the numbers of a list or set.", parameters{sequence}, cty.Number, sum),
		"transpose": define("Swaps the keys and the values of a map of lists.", parameters{{Name: "values", Type: lists}}, lists, transpose),
	}
}

func isSequence(t cty.Type) bool { return t.IsListType() || t.IsSetType() || t.IsTupleType() }

func allTrue(args []cty.Value) (cty.Value, error) {
	for _, element := range args[0].Elements() {
		if !element.IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		if element.IsNull() || element.False() {
			return cty.False, nil
		}
	}
	return cty.True, nil
}

func anyTrue(args []cty.Value) (cty.Value, error) {
	result := cty.False
	for _, element := range args[0].Elements() {
		if !element.IsKnown() {
			result = cty.UnknownVal(cty.Bool)
		} else if !element.IsNull() && element.True() {
			return cty.True, nil
		}
	}
	return result, nil
}

func coalesceFunc() function.Function {
	return function.New(&function.Spec{
		Description:  "Gives the first argument that is neither null nor an empty string.",
		VarParam:     &function.Parameter{Name: "vals", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		RefineResult: notNull,
		Type: func(args []cty.Value) (cty.Type, error) {
			types := make([]cty.Type, len(args))
			for i, arg := range args {
				types[i] = arg.Type()
			}
			if common, _ := convert.UnifyUnsafe(types); common != cty.NilType {
				return common, nil
			}
			return cty.NilType, errors.New("all arguments must have the same type")
		},
		Impl: func(args []cty.Value, common cty.Type) (cty.Value, error) {
			for i, arg := range args {
				switch value, err := convert.Convert(arg, common); {
				case err != nil:
					return cty.NilVal, function.NewArgError(i, err)
				case !value.IsKnown():
					return cty.UnknownVal(common), nil
				case !value.IsNull() && (common != cty.String || value.AsString() != ""):
					return value, nil
				}
			}
			return cty.NilVal, errors.New("every argument is null or an empty string")
		},
	})
}

func index(args []cty.Value) (cty.Value, error) {
	if t := args[0].Type(); !t.IsListType() && !t.IsTupleType() {
		return cty.NilVal, function.NewArgErrorf(0, "a list or tuple is required")
	}
	for position, element := range args[0].Elements() {
		if equal := element.Equals(args[1]); !equal.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		} else if equal.True() {
			return position, nil
		}
	}
	return cty.NilVal, errors.New("no element equals the value")
}

func lengthFunc() function.Function {
	param := anything("value")
	param.AllowNull = false
	return define("Counts the elements of a collection or the characters of a string.",
		parameters{param}, cty.Number, func(args []cty.Value) (cty.Value, error) {
			value := args[0]
			switch t := value.Type(); {
			case t == cty.DynamicPseudoType:
				return cty.UnknownVal(cty.Number).WithSameMarks(value), nil
			case t == cty.String:
				return stdlib.Strlen(value)
			case t.IsObjectType():
				return cty.NumberIntVal(int64(len(t.AttributeTypes()))).WithSameMarks(value), nil
			case t.IsTupleType() || t.IsCollectionType():
				return value.Length(), nil
			default:
				return cty.NilVal, function.NewArgErrorf(0, "a string, a collection or an object is required")
			}
		})
}

func lookupFunc() function.Function {
	return function.New(&function.Spec{
		Description: "Gives the element of a map with a key, or a default if there is none.",
		Params: parameters{
			{Name: "inputMap", Type: cty.DynamicPseudoType, AllowMarked: true, AllowUnknown: true},
			{Name: "key", Type: cty.String, AllowMarked: true, AllowUnknown: true},
		},
		VarParam: new(anything("default")),
		Type:     lookupType,
		Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
			collection, known := plain(args[0])
			key, keyKnown := plain(args[1])
			var value cty.Value
			var err error
			switch t := collection.Type(); {
			case !known || !keyKnown:
				value = cty.UnknownVal(result)
			case t.IsObjectType() && t.HasAttribute(key.AsString()):
				value = collection.GetAttr(key.AsString())
			case t.IsMapType() && collection.HasIndex(key).True():
				value = collection.Index(key)
			case len(args) == 3:
				value, err = convert.Convert(args[2], result)
			default:
				err = missingKey(args[1])
			}
			if err != nil {
				return cty.NilVal, err
			}
			return value.WithSameMarks(args[0], args[1]), nil
		},
	})
}

func lookupType(args []cty.Value) (cty.Type, error) {
	key, known := plain(args[1])
	switch t := args[0].Type(); {
	case len(args) > 3:
		return cty.NilType, errors.New("there can be only one default")
	case t.IsMapType():
		if len(args) == 3 {
			if _, err := convert.Convert(args[2], t.ElementType()); err != nil {
				return cty.NilType, function.NewArgErrorf(2, "the default must have the type of the map's elements")
			}
		}
		return t.ElementType(), nil
	case !t.IsObjectType():
		return cty.NilType, function.NewArgErrorf(0, "a map or an object is required")
	case !known:
		return cty.DynamicPseudoType, nil
	case t.HasAttribute(key.AsString()):
		return t.AttributeType(key.AsString()), nil
	case len(args) == 3:
		return args[2].Type(), nil
	default:
		return cty.NilType, missingKey(args[1])
	}
}

func missingKey(key cty.Value) error {
	if isSecret(key) {
		return function.NewArgErrorf(1, "there is no element with this key, and no default")
	}
	return function.NewArgErrorf(1, "there is no element with the key %q, and no default", plainText(key))
}

func matchKeysFunc() function.Function {
	list := cty.List(cty.DynamicPseudoType)
	keyType := func(args []cty.Value) cty.Type {
		common, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
		return common
	}
	return function.New(&function.Spec{
		Description:  "Picks the values whose keys, in a list of the same length, are in a search set.",
		Params:       parameters{{Name: "values", Type: list}, {Name: "keys", Type: list}, {Name: "searchset", Type: list}},
		RefineResult: notNull,
		Type: func(args []cty.Value) (cty.Type, error) {
			if keyType(args) == cty.NilType {
				return cty.NilType, errors.New("the keys and the search set must have the same type")
			}
			return args[0].Type(), nil
		},
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			keys, keysErr := convert.Convert(args[1], keyType(args))
			wanted, wantedErr := convert.Convert(args[2], keyType(args))
			if err := errors.Join(keysErr, wantedErr); err != nil {
				return cty.NilVal, err
			}
			return matchKeys(args[0], keys, wanted.AsValueSlice())
		},
	})
}

func matchKeys(values, keys cty.Value, wanted []cty.Value) (cty.Value, error) {
	if values.LengthInt() != keys.LengthInt() {
		return cty.NilVal, errors.New("there must be as many keys as values")
	}
	none := cty.ListValEmpty(values.Type().ElementType())
	if len(wanted) == 0 {
		return none, nil
	}
	if !values.IsWhollyKnown() || !keys.IsWhollyKnown() {
		return cty.UnknownVal(values.Type()), nil
	}
	candidates := func(cty.Value) []cty.Value { return wanted }
	if cty.TupleVal(wanted).IsWhollyKnown() {
		known := valueSet{}
		for _, value := range wanted {
			known.add(value)
		}
		candidates = known.alike
	}
	var picked []cty.Value
	for position, key := range keys.Elements() {
		for _, candidate := range candidates(key) {
			if equal := key.Equals(candidate); !equal.IsKnown() {
				return none, nil
			} else if equal.True() {
				picked = append(picked, values.Index(position))
				break
			}
		}
	}
	if len(picked) == 0 {
		return none, nil
	}
	return cty.ListVal(picked), nil
}

func oneFunc() function.Function {
	tooMany := function.NewArgErrorf(0, "a list, set or tuple of at most one element is required")
	return function.New(&function.Spec{
		Description: "Gives the only element of a collection, or null if it is empty.",
		Params:      parameters{{Name: "list", Type: cty.DynamicPseudoType}},
		Type: func(args []cty.Value) (cty.Type, error) {
			switch t := args[0].Type(); {
			case t.IsListType() || t.IsSetType():
				return t.ElementType(), nil
			case !t.IsTupleType() || t.Length() > 1:
				return cty.NilType, tooMany
			case t.Length() == 1:
				return t.TupleElementType(0), nil
			default:
				return cty.DynamicPseudoType, nil
			}
		},
		Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
			switch elements := args[0].AsValueSlice(); {
			case !args[0].Length().IsKnown():
				return cty.UnknownVal(result), nil
			case len(elements) == 0:
				return cty.NullVal(result), nil
			case len(elements) == 1:
				return elements[0], nil
			default:
				return cty.NilVal, tooMany
			}
		},
	})
}

func sum(args []cty.Value) (cty.Value, error) {
	if !isSequence(args[0].Type()) || args[0].LengthInt() == 0 {
		return cty.NilVal, function.NewArgErrorf(0, "a list, set or tuple of at least one number is required")
	}
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(cty.Number), nil
	}
	var total cty.Value
	for _, element := range args[0].Elements() {
		switch n, err := convert.Convert(element, cty.Number); {
		case err != nil || n.IsNull():
			return cty.NilVal, function.NewArgErrorf(0, "every element must be a number")
		case total == cty.NilVal:
			total = n
		case n.AsBigFloat().IsInf() && total.Negate().RawEquals(n):
			return cty.NilVal, function.NewArgErrorf(0, "opposite infinities have no sum")
		default:
			total = total.Add(n)
		}
	}
	return total, nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	}
	keysOf := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, function.NewArgErrorf(0, "no list and no element can be null")
		}
		for _, element := range list.Elements() {
			keysOf[element.AsString()] = append(keysOf[element.AsString()], key)
		}
	}
	if len(keysOf) == 0 {
		return cty.MapValEmpty(cty.List(cty.String)), nil
	}
	result := make(map[string]cty.Value, len(keysOf))
	for element, keys := range keysOf {
		result[element] = cty.ListVal(keys)
	}
	return cty.MapVal(result), nil
}
