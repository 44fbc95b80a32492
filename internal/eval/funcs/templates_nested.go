package funcs

import (
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// In OpenTofu a template can render further ones. Both branches of a condition are evaluated, so one that calls itself
// twice would take for ever to reach the greatest depth: their number has a limit too.
const (
	depthVariable        = "TF_TEMPLATE_RECURSION_DEPTH"
	defaultTemplateDepth = 1024
	maxTemplateDepth     = 10_000
	maxNestedTemplates   = 100_000
)

// nesting is shared by a template and all that it renders, which is done by one goroutine.
type nesting struct {
	rendered int
	exceeded error
}

func isTemplateFunction(name string) bool { return name == "templatefile" || name == "templatestring" }

// inner gives the renderer for the calls in a template that t is about to render.
func (t *templates) inner() (*templates, error) {
	inner := *t
	inner.depth++
	if t.nesting == nil {
		inner.nesting = &nesting{}
		return &inner, nil
	}
	limit, err := t.depthLimit()
	t.nesting.rendered++
	switch {
	case err != nil:
	case t.depth > limit:
		err = fmt.Errorf("templates are nested past the limit of %d levels, which %s sets", limit, depthVariable)
	case t.nesting.rendered > maxNestedTemplates:
		err = fmt.Errorf("one template renders more than the limit of %d others", maxNestedTemplates)
	default:
		return &inner, nil
	}
	t.nesting.exceeded = err
	return nil, err
}

func (t *templates) depthLimit() (int, error) {
	text := t.Env.Get(depthVariable)
	if text == "" {
		return defaultTemplateDepth, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit > maxTemplateDepth {
		return 0, fmt.Errorf("%s must be a whole number of at most %d, not %q", depthVariable, maxTemplateDepth, text)
	}
	return limit, nil
}

// anyStringFunction is OpenTofu's templatestring. It takes any expression, and a template that is one
// interpolation gives that value unconverted. Only the variables that the template uses mark the result.
func (t *templates) anyStringFunction() function.Function {
	return function.New(&function.Spec{
		Description: "Renders the template in a string with the given variables.",
		Params: parameters{
			{Name: "template", Type: cty.String, AllowMarked: true}, {Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: true},
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			vars, varMarks := args[1].Unmark()
			result, err := t.render(templateSource{"<template>", plainText(args[0])}, vars, true)
			if err != nil {
				return cty.NilVal, err
			}
			return result.WithSameMarks(args[0]).WithMarks(varMarks), nil
		},
	})
}
