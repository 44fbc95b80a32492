package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// resolvePolicies has each policy follow the moved blocks, and refuses one that is about nothing.
func (p *planner) resolvePolicies() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, declared := range p.Policies {
		if declared.Pattern == nil {
			declared.Addresses = p.moves.Follow(declared.Addresses[0])
		}
		p.policies = append(p.policies, declared)
		var names []string
		var schemas []*tfproto.Schema
		for _, module := range p.outline.Graph {
			for _, resource := range module.Resources {
				block := addrs.ConfigResource{Module: module.Path, Resource: resource.Addr}
				names = append(names, block.String())
				if declared.Touches(block) {
					schemas = append(schemas, p.outline.Resource(block).Schema)
				}
			}
		}
		if len(schemas) > 0 {
			diags = append(diags, checkPolicyPaths(declared, schemas)...)
		} else if p.mustMatch(declared.String()) && !p.inState(declared) {
			diags = append(diags, matchesNothing(declared, diag.DidYouMean(declared.String(), names))...)
		}
	}
	return diags
}

// checkPolicyPaths refuses a path that none of the types which a policy is about has.
func checkPolicyPaths(declared policy.Policy, schemas []*tfproto.Schema) (diags hcl.Diagnostics) {
	check := func(setting, path string, fits func(*tfproto.Schema) bool) {
		if !slices.ContainsFunc(schemas, fits) {
			diags = append(diags, diag.ErrorAt(declared.Range, "Invalid "+setting+" path", "%s has nothing at %q.%s", declared, path,
				diag.DidYouMean(path, slices.Collect(maps.Keys(schemas[0].Type.AttributeTypes()))))...)
		}
	}
	for _, pattern := range declared.ReplaceOnChanges {
		check("replace_on_changes", pattern.String(), func(s *tfproto.Schema) bool { return pattern.Fits(s.Type) })
	}
	for _, path := range declared.IgnoreChanges {
		check("ignore_changes", path, func(s *tfproto.Schema) bool { return hasPath(s, path) })
	}
	return diags
}

func hasPath(schema *tfproto.Schema, path string) bool {
	traversal, _ := policy.IgnoredPath(path) // It has been checked.
	return traversal == nil || !body.CheckTraversal(schema.Block, traversal).HasErrors()
}

// ignoredByPolicies gives those of the policies' paths that an object's type has.
func (p *planner) ignoredByPolicies(change *plan.Change, schema *tfproto.Schema) []string {
	return slices.DeleteFunc(p.settingsOf(change).IgnoreChanges, func(path string) bool { return !hasPath(schema, path) })
}

// checkProtected is prevent_destroy as a policy has it, which needs no block.
func (p *planner) checkProtected(change *plan.Change) hcl.Diagnostics {
	origin, moved := p.origins[change.Addr]
	for _, declared := range p.policies {
		if declared.PreventDestroy && (declared.Covers(change.Addr) || moved && declared.Covers(origin.Addr)) {
			return diag.ErrorAt(declared.Range, "Instance cannot be destroyed",
				"The policy for %s has prevent_destroy, and the plan would destroy %s. "+
					"Change the policy, or leave the object out with -target or -exclude.", declared, change.Addr)
		}
	}
	return nil
}

func (p *planner) inState(declared policy.Policy) bool {
	for _, state := range []*statefile.State{p.previous, p.request.State} {
		for addr, resource := range state.Resources {
			for key := range resource.Objects {
				if declared.Covers(addr.Instance(key.Instance)) {
					return true
				}
			}
		}
	}
	return false
}

func matchesNothing(declared policy.Policy, hint string) hcl.Diagnostics {
	return diag.ErrorAt(declared.Range, "Policy matches nothing",
		"Neither the configuration nor the state has %s. Correct the address, or remove the policy.%s", declared, hint)
}

// checkPolicyKeys refuses a policy whose instance keys match nothing, which only a whole plan can tell.
func (p *planner) checkPolicyKeys() hcl.Diagnostics {
	if p.request.Mode != plan.Normal || !p.selection.IsEmpty() {
		return nil
	}
	var diags hcl.Diagnostics
	for _, declared := range p.policies {
		found := !declared.HasKeys() || !p.mustMatch(declared.String())
		for addr := range p.current {
			found = found || declared.Covers(addr)
		}
		switch {
		case found || p.inState(declared):
		case p.deferrals.has(declared.Touches):
			p.unverified = append(p.unverified, declared.String())
		default:
			diags = append(diags, matchesNothing(declared, "")...)
		}
	}
	return diags
}

// forceCreateFirst notes the blocks that must be replaced create-first, because a dependent's
// create_before_replace keeps its old object, which uses theirs, until the end.
func (p *planner) forceCreateFirst(g *graph.Graph) {
	p.createFirst = map[addrs.ConfigResource]addrs.ConfigResource{}
	for _, node := range g.Nodes() {
		if node.Kind == graph.Block && slices.ContainsFunc(p.policies, func(l policy.Policy) bool {
			return l.CreateBeforeReplace && l.Touches(node.Addr())
		}) {
			for _, dependency := range node.Plan.Dependencies {
				p.createFirst[dependency] = node.Addr()
			}
		}
	}
}

func (p *planner) settingsOf(change *plan.Change) policy.Settings {
	// A destroy's changes do not say that they have moved.
	if origin, moved := p.origins[change.Addr]; moved {
		return p.policies.For(change.Addr, origin.Addr)
	}
	return p.policies.For(change.Addr, change.PrevAddr)
}

// createsFirst reports whether a policy has the object replaced create-first.
func (p *planner) createsFirst(change *plan.Change) bool {
	_, forced := p.createFirst[change.Addr.Config()]
	return forced || p.settingsOf(change).CreateBeforeReplace
}

// replaceOnChanges adds the paths at which a policy makes a replacement of an update.
func (p *planner) replaceOnChanges(change *plan.Change, prior *object, planned *proposal) {
	for _, pattern := range p.settingsOf(change).ReplaceOnChanges {
		for _, path := range pattern.Changed(prior.Value, planned.Value) {
			if slices.ContainsFunc(planned.replacePaths, path.HasPrefix) {
				continue
			}
			// The keys of a sensitive map are hidden too.
			for _, hidden := range slices.Concat(prior.sensitive, planned.sensitive) {
				if path.HasPrefix(hidden) {
					path = hidden
				}
			}
			planned.replacePaths = append(planned.replacePaths, path)
			change.Policies = append(change.Policies,
				fmt.Sprintf("replace_on_changes: %s changes, so the object is replaced.", rules.FormatPath(path)))
		}
	}
}

// orderReplacement gives a replacement its operations.
func (p *planner) orderReplacement(change *plan.Change, prior *object, createBeforeDestroy bool) {
	settings := p.settingsOf(change)
	change.Ops = []plan.Op{plan.Create, plan.Delete}
	switch dependent, forced := p.createFirst[change.Addr.Config()]; {
	case settings.RetainOnDelete || prior.skipDestroy:
		change.Ops[1] = plan.Forget
		change.Policies = append(change.Policies, "retain_on_delete: the old object is forgotten, and not deleted.")
	case settings.CreateBeforeReplace:
		change.DeleteLast = true
		change.Policies = append(change.Policies, "create_before_replace: the new object is made first. "+deletedLast)
	case createBeforeDestroy:
	case forced:
		change.Policies = append(change.Policies,
			fmt.Sprintf("create_before_replace of %s, which depends on this: the new object is made first, and the old one outlives that one's.",
				dependent))
	default:
		change.Ops = []plan.Op{plan.Delete, plan.Create}
	}
}

const deletedLast = "The old object is deleted last, and only if the whole run has had no error."

func (p *planner) removedBlockForgets(change *plan.Change) bool {
	removed, _ := p.outline.RemovedBlock(change.Addr.Config())
	return removed != nil && removed.Config.Forgets(change.Provider.Provider)
}

// goesUnread reports whether an object is removed without a refresh. As in Terraform, that also holds for one that
// only a destroy deletes, and any other plan forgets.
func (p *planner) goesUnread(removal *plan.Change) bool {
	return removal.Has(plan.Forget) || p.removedBlockForgets(removal)
}

// orderRemoval says whether an object that is to go is deleted or only forgotten.
func (p *planner) orderRemoval(change *plan.Change, stored *statefile.Object) {
	settings := p.settingsOf(change)
	change.Ops = []plan.Op{plan.Delete}
	switch {
	case settings.RetainOnDelete:
		change.Ops[0], change.Policies = plan.Forget, []string{"retain_on_delete: the object is forgotten, and not deleted."}
	case p.removedBlockForgets(change) && p.request.Mode != plan.Destroy || stored.SkipDestroy:
		// As in Terraform, a destroy does not look at removed blocks.
		change.Ops[0] = plan.Forget
	case settings.CreateBeforeReplace && change.Deposed != "" && p.request.Mode == plan.Normal:
		change.DeleteLast, change.Policies = true, []string{"create_before_replace: an earlier run has replaced this. " + deletedLast}
	}
}
