package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

// shortestPart is the length from which a secret is looked for inside other text. A shorter one would be found everywhere.
const shortestPart = 4

// secrets are the texts that a failed assertion must not show. Marks are not enough: a value
// loses its mark when a provider copies it to another attribute, and a test file's own variables have none.
type secrets []string

// secrets gives those of the run's variables, and those that are marked in a context.
func (x *execution) secrets(context *hcl.EvalContext) secrets {
	var found secrets
	for _, value := range context.Variables {
		found.add(value, false)
	}
	for name, variable := range x.run.Config.Module.Variables {
		found.add(cmp.Or(x.setup.inputs[name], variable.Default), variable.Sensitive || variable.Ephemeral)
	}
	x.file.mu.Lock()
	defer x.file.mu.Unlock()
	for name, value := range x.file.variables {
		declared := x.file.block.Declared[name]
		found.add(value, declared != nil && declared.Sensitive)
	}
	// The longest go first, so that none is left in part.
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return found
}

func (s *secrets) add(value cty.Value, isSecret bool) {
	if value == cty.NilVal {
		return
	}
	isSecret = isSecret || value.IsMarked()
	value, _ = value.Unmark()
	switch {
	case value.IsNull() || !value.IsKnown():
	case value.Type() == cty.String && isSecret && value.AsString() != "":
		*s = append(*s, value.AsString())
	case value.CanIterateElements():
		for _, element := range value.Elements() {
			s.add(element, isSecret)
		}
	}
}

func (s secrets) in(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool {
		return text == secret || len(secret) >= shortestPart && strings.Contains(text, secret)
	})
}

func (s secrets) scrub(text string) string {
	for _, secret := range s {
		if len(secret) >= shortestPart {
			text = strings.ReplaceAll(text, secret, "(sensitive value)")
		}
	}
	return text
}

// conceal marks each string that has a secret in it, and each map that has one in a key.
func (s secrets) conceal(value cty.Value) cty.Value {
	// The callback never fails.
	concealed, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		switch {
		case part.IsMarked() || part.IsNull() || !part.IsKnown():
		case part.Type() == cty.String && s.in(part.AsString()):
			return part.Mark(marks.Sensitive), nil
		case part.Type().IsMapType():
			for key := range part.Elements() {
				if s.in(key.AsString()) {
					return part.Mark(marks.Sensitive), nil
				}
			}
		}
		return part, nil
	})
	return concealed
}

// concealContext gives a copy of a context and its parents, for showing its values.
func (s secrets) concealContext(context *hcl.EvalContext) *hcl.EvalContext {
	if context == nil {
		return nil
	}
	shown := s.concealContext(context.Parent()).NewChild()
	shown.Functions = context.Functions
	if context.Variables != nil {
		shown.Variables = make(map[string]cty.Value, len(context.Variables))
	}
	for name, value := range context.Variables {
		shown.Variables[name] = s.conceal(value)
	}
	return shown
}
