package suite

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// step is a run, or else a variable of the file's variables block.
type step struct {
	run      *run
	variable *hcl.Attribute
}

func (s step) String() string {
	if s.run != nil {
		return "run." + s.run.Name
	}
	return "var." + s.variable.Name
}

func (s step) place() hcl.Range {
	if s.run != nil {
		return s.run.Range
	}
	return s.variable.NameRange
}

// schedule gives each run those that it awaits, or reports a cycle.
func (f *file) schedule(ctx context.Context) hcl.Diagnostics {
	// awaited has, for each step, the runs that it needs directly or through variables.
	awaited := map[step][]*run{}
	var trail []step
	var visit func(step) hcl.Diagnostics
	visit = func(s step) hcl.Diagnostics {
		if start := slices.Index(trail, s); start >= 0 {
			return cycle(trail[start:])
		}
		if _, isDone := awaited[s]; isDone {
			return nil
		}
		trail = append(trail, s)
		var runs []*run
		for _, needed := range f.needs(ctx, s) {
			if diags := visit(needed); diags != nil {
				return diags
			}
			if needed.run != nil {
				runs = append(runs, needed.run)
			} else {
				runs = append(runs, awaited[needed]...)
			}
		}
		trail, awaited[s] = trail[:len(trail)-1], distinct(runs)
		return nil
	}
	for _, r := range f.runs {
		if diags := visit(step{run: r}); diags != nil {
			return diags
		}
		r.awaits = awaited[step{run: r}]
	}
	for _, name := range slices.Sorted(maps.Keys(f.block.Variables)) {
		if diags := visit(step{variable: f.block.Variables[name]}); diags != nil && !f.isOpenTofu() {
			return diags
		}
	}
	return nil
}

func distinct(runs []*run) []*run {
	seen := map[*run]bool{}
	return slices.DeleteFunc(runs, func(r *run) bool {
		repeat := seen[r]
		seen[r] = true
		return repeat
	})
}

func cycle(steps []step) hcl.Diagnostics {
	var names []string
	for _, s := range append(steps, steps[0]) {
		names = append(names, s.String())
	}
	return diag.ErrorAt(steps[0].place(), "Cycle in a test file",
		"Each of these needs the next: %s.\n\nA run needs what it and its providers refer to, each variable of the file that its module "+
			"declares, and the runs before it unless both are parallel.", strings.Join(names, ", "))
}

func (f *file) needs(ctx context.Context, s step) []step {
	if s.run == nil {
		needed := f.referredTo(s.variable.Expr.Variables(), nil)
		if f.isOpenTofu() {
			// There a variable's own name means the value from outside.
			return slices.DeleteFunc(needed, func(other step) bool { return other == s })
		}
		return needed
	}
	r := s.run
	var needed []step
	for _, earlier := range slices.Backward(f.runs[:slices.Index(f.runs, r)]) {
		if !r.Parallel || !earlier.Parallel || earlier.StateKey == r.StateKey {
			needed = append(needed, step{run: earlier})
		}
		if !earlier.Parallel {
			// It awaits all before it.
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Config.Module.Variables)) {
		if variable := f.block.Variables[name]; variable != nil && r.Variables[name] == nil {
			needed = append(needed, step{variable: variable})
		}
	}
	var outer []hcl.Traversal
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		outer = append(outer, r.Variables[name].Expr.Variables()...)
	}
	uses, _ := f.providersOf(r) // The run reports these errors.
	for _, use := range uses {
		outer = append(outer, f.providerTraversals(ctx, use)...)
	}
	return slices.Concat(needed, f.referredTo(outer, nil), f.referredTo(f.innerTraversals(r), r.Variables))
}

// innerTraversals are those of a run's assertions and overrides, which see the run's own variables.
func (f *file) innerTraversals(r *run) []hcl.Traversal {
	traversals := slices.Concat(overrideTraversals(f.block.Overrides), overrideTraversals(r.Overrides))
	for _, assert := range r.Asserts {
		traversals = slices.Concat(traversals, assert.Condition.Variables(), assert.Message.Variables())
	}
	return traversals
}

func overrideTraversals[K comparable](overrides map[K]*config.Override) []hcl.Traversal {
	var traversals []hcl.Traversal
	for _, override := range overrides {
		if override.Values != nil {
			traversals = append(traversals, override.Values.Variables()...)
		}
	}
	return traversals
}

// referredTo gives the steps that traversals name, but for the variables that hide those of the file.
func (f *file) referredTo(traversals []hcl.Traversal, hiding hcl.Attributes) []step {
	var steps []step
	for _, traversal := range traversals {
		switch name := nameIn(traversal); traversal.RootName() {
		case "run":
			if r := f.runNamed(name); r != nil {
				steps = append(steps, step{run: r})
			}
		case "var":
			if variable := f.block.Variables[name]; variable != nil && hiding[name] == nil {
				steps = append(steps, step{variable: variable})
			}
		}
	}
	return steps
}

func (f *file) runNamed(name string) *run {
	for _, r := range f.runs {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// nameIn gives what follows the first dot of a traversal, or nothing.
func nameIn(traversal hcl.Traversal) string {
	if len(traversal) < 2 {
		return ""
	}
	attribute, _ := traversal[1].(hcl.TraverseAttr)
	return attribute.Name
}

func variablesIn(traversals []hcl.Traversal) []string {
	var names []string
	for _, traversal := range traversals {
		if traversal.RootName() == "var" {
			names = append(names, nameIn(traversal))
		}
	}
	return names
}

// follows reports whether a run awaits another, directly or not.
func (r *run) follows(other *run) bool {
	seen := map[*run]bool{}
	for queue := []*run{r}; len(queue) > 0; queue = queue[1:] {
		for _, earlier := range queue[0].awaits {
			if !seen[earlier] {
				seen[earlier], queue = true, append(queue, earlier)
			}
		}
	}
	return seen[other]
}
