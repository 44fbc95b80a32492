package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/engine/ignore"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// proposal is what a provider would make of an object.
type proposal struct {
	*object
	// replacePaths are the changes that it cannot make in place.
	replacePaths []cty.Path
	// config is the configuration that was sent, after ignore_changes.
	config cty.Value
}

// ignored is the block's ignore_changes, with what policies have added for a change.
func (i *instance) ignored(change *plan.Change) ignore.Rule {
	rule := ignore.Rule{All: i.block.Config.IgnoreAllChanges, Traversals: slices.Clip(i.block.Config.IgnoreChanges)}
	for _, path := range change.Ignored {
		if traversal, ok := policy.IgnoredPath(path); traversal != nil {
			rule.Traversals = append(rule.Traversals, traversal)
		} else if ok {
			rule.All = true
		}
	}
	return rule
}

// propose asks the provider for its plan, and holds it to the protocol's rules.
// With a null prior value it plans a create, and ignores no changes.
func (k *kind) propose(ctx context.Context, i *instance, prior *object, c configuration, ignored ignore.Rule) (*proposal, hcl.Diagnostics) {
	config, sensitive := c.value, c.sensitive()
	ignoring := !prior.Value.IsNull() && !ignored.IsEmpty()
	if ignoring {
		config, sensitive = marks.Split(ignored.InConfig(k.schema.Block, prior.marked(), marks.Sensitive.Apply(config, sensitive)))
	}
	response, diags := k.provider.Plan(ctx, tfproto.PlanRequest{
		TypeName: k.name, Prior: prior.Object, Config: config, Meta: k.meta,
		Proposed: rules.NullWriteOnly(k.schema.Block, rules.ProposedNew(k.schema.Block, prior.Value, config)),
	})
	if diags.HasErrors() {
		return nil, i.locate(diags)
	}
	planned := &proposal{object: &object{Object: response.Planned}, config: config}
	var problems []error
	switch {
	case planned.Value.IsNull() || !planned.Value.IsKnown():
		problems = []error{errors.New("it plans no object, though the configuration asks for one")}
	case !response.LegacyTypeSystem:
		problems = rules.CheckPlan(k.schema.Block, prior.Value, config, planned.Value)
	case ignoring:
		planned.Value = ignored.InPlan(prior.Value, planned.Value)
	}
	if problems == nil && !prior.Value.IsNull() {
		planned.replacePaths, problems = k.effective(response.RequiresReplace, prior.Value, planned.Value)
	}
	if problems != nil {
		return nil, i.locate(append(diags, k.blame("Provider produced invalid plan", i.addr, problems...)...))
	}
	planned.markSensitive(k.schema, sensitive)
	return planned, i.locate(diags)
}

// effective keeps the paths that force a replacement and at which something changes, or may.
func (k *kind) effective(paths []cty.Path, prior, planned cty.Value) ([]cty.Path, []error) {
	var kept []cty.Path
	for _, path := range paths {
		before, missingBefore := hcl.ApplyPath(prior, path, nil)
		after, missingAfter := hcl.ApplyPath(planned, path, nil)
		switch {
		case missingBefore.HasErrors() && missingAfter.HasErrors():
			return nil, []error{fmt.Errorf("it asks for a replacement because of %s, which the object does not have", rules.FormatPath(path))}
		case missingBefore.HasErrors():
			before = cty.NullVal(after.Type())
		case missingAfter.HasErrors():
			after = cty.NullVal(before.Type())
		}
		attribute := rules.AttributeAt(k.schema.Block, path)
		if (!sameValue(before, after) || attribute != nil && attribute.WriteOnly) && !slices.ContainsFunc(kept, path.Equals) {
			kept = append(kept, path)
		}
	}
	slices.SortFunc(kept, comparePaths)
	return kept, nil
}

// changes reports whether the proposal differs from the object, if only in what is sensitive.
func (p *proposal) changes(prior *object) bool {
	return !sameValue(p.Value, prior.Value) || !samePaths(p.sensitive, prior.sensitive)
}
