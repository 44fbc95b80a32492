package lockstep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

const dialectSetting = "TFHOST_DIALECT=opentofu"

// markOpenTofu tells the tool whose directory it is, if OpenTofu's init has left no lock file to say so.
func (r *runner) markOpenTofu() error {
	lock, err := readLock(r.work)
	if lock == "" {
		r.tool.env = r.tool.env.With(dialectSetting)
	}
	return err
}

// excuseOpenTofu takes out of a plan's JSON what the tool keeps as Terraform has it, in a directory of OpenTofu's too.
func excuseOpenTofu(document map[string]any, s step) {
	delete(document, "terraform_version")
	delete(document, "applyable")
	delete(document, "complete")
	if prior, ok := document["prior_state"].(map[string]any); ok {
		delete(prior, "terraform_version")
	}
	selects := func(arg string) bool { return strings.HasPrefix(arg, "-target") || strings.HasPrefix(arg, "-exclude") }
	if s.borrowed || slices.ContainsFunc(s.args, selects) {
		delete(document, "relevant_attributes")
	}
	if s.borrowed {
		eachObject(document, dropIdentity)
		eachObject(document["configuration"], dropFunctionReferences)
	}
}

func eachObject(value tree, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, child := range value {
			eachObject(child, visit)
		}
	case []any:
		for _, child := range value {
			eachObject(child, visit)
		}
	}
}

// dropIdentity takes from a resource or a change what OpenTofu does not know of.
func dropIdentity(object map[string]any) {
	if object["provider_name"] != nil || object["actions"] != nil {
		for _, key := range []string{"identity", "identity_schema_version", "before_identity", "after_identity"} {
			delete(object, key)
		}
	}
}

// dropFunctionReferences takes from an expression the calls of providers' functions, which OpenTofu lists as references.
func dropFunctionReferences(object map[string]any) {
	references, ok := object["references"].([]any)
	if !ok {
		return
	}
	references = slices.DeleteFunc(references, func(reference any) bool { return strings.HasPrefix(fmt.Sprint(reference), "provider::") })
	object["references"] = references
	if len(references) == 0 {
		delete(object, "references")
	}
}

// diffsUnderOpenTofu gives what can be compared of a plan's text, which the tool writes as Terraform does. OpenTofu has other
// words for forgetting, and other ways with lists and nulls, which only a scenario that was written for it can avoid.
func diffsUnderOpenTofu(diffs []string, plan planJSON, s step) []string {
	switch {
	case plan.forgets():
		return nil
	case s.borrowed:
		return slices.DeleteFunc(diffs, func(line string) bool { return !strings.HasPrefix(line, "Plan: ") })
	}
	return diffs
}

func (p planJSON) forgets() bool {
	return slices.ContainsFunc(p.ResourceChanges, func(c resourceChangeJSON) bool { return slices.Contains(c.Change.Actions, "forget") })
}

// JudgedByOpenTofu gives a scenario that was written for Terraform to OpenTofu. What it says of failures and of output is
// then asked of the tool only where OpenTofu does so too. Its Run goes on after a difference, and gives Differences.
func (s *Scenario) JudgedByOpenTofu() *Scenario {
	borrowed := &Scenario{files: s.files}
	for _, step := range s.steps {
		step.tofu, step.borrowed, step.mayFail = true, true, true
		borrowed.steps = append(borrowed.steps, step)
	}
	return borrowed
}

// Differences has the fault of each step that has one, by the step's number.
type Differences map[int]error

func (d Differences) Error() string { return fmt.Sprintf("%d steps differ", len(d)) }

func (r *runner) runBorrowed(ctx context.Context) error {
	r.terraform.program, r.tool.env = r.opts.Tofu, r.tool.env.With(dialectSetting)
	differences := Differences{}
	for i, s := range r.scenario.steps {
		err := r.run(ctx, s)
		if err == nil || errors.Is(err, ErrBroken) && (s.expects() || errors.Is(err, ErrKnownFault)) {
			continue
		}
		differences[i+1] = fmt.Errorf("step %d `%s`: %w", i+1, s.line, err)
		if err := r.keepPeersFiles(); err != nil {
			return err
		}
	}
	if len(differences) > 0 {
		return differences
	}
	return nil
}

// keepPeersFiles does what a step that differed has left undone.
func (r *runner) keepPeersFiles() error {
	if _, err := os.Stat(r.after); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return errors.Join(os.RemoveAll(r.work), os.Rename(r.after, r.work))
}
