package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/moves"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/plan"
)

// selection narrows the blocks that the graph has kept to single objects.
type selection struct {
	plan.Selection
	matchless []addrs.ConfigResource
}

func (r PlanRequest) selection() selection {
	given := plan.Selection{Targets: r.Targets, Excludes: r.Excludes, TargetPatterns: r.TargetPatterns, ExcludePatterns: r.ExcludePatterns}
	return selection{given, r.matchless}
}

func selectionOf(p *plan.Plan) selection { return selection{p.Selection(), p.Matchless} }

// admits reports whether an object of a node in the plan graph is planned. A block that a target
// depends on has all its instances planned.
func (s selection) admits(node *graph.Node, c plan.Candidate) bool {
	return s.Names(c) || node.Plan != nil && node.Plan.Needed
}

// admitsOrphan is admits for an object that no instance claims. It admits no more than that does.
func (s selection) admitsOrphan(node *graph.Node, c plan.Candidate) bool {
	return s.Names(c) || !c.Deposed && s.admits(node, c) && !s.sparesModule(c.Addr.Module)
}

// sparesModule reports whether a module instance that has left the configuration is left
// alone: a target in another instance of the same call needs nothing of it.
func (s selection) sparesModule(gone addrs.ModuleInstance) bool {
	if !gone.IsRoot() && slices.ContainsFunc(s.TargetPatterns, glob.Address.HasKeys) {
		return true
	}
	return slices.ContainsFunc(s.Targets, func(t addrs.Target) bool {
		steps := gone.Steps()
		for i, step := range t.Module.Steps() {
			if i == len(steps) || step.Call != steps[i].Call {
				break
			}
			if step.Key != steps[i].Key {
				return step.Key.Kind() != addrs.KindNone
			}
		}
		return false
	})
}

// checkMoves refuses a selection that leaves out an end of a move, since the state would record the move all the same.
func (s selection) checkMoves(origins map[addrs.AbsResourceInstance]moves.Origin) hcl.Diagnostics {
	if s.IsEmpty() {
		return nil
	}
	leftOut := map[string]bool{}
	for addr, origin := range origins {
		for _, end := range []addrs.AbsResourceInstance{origin.Addr, addr} {
			if !s.Names(plan.Candidate{Addr: end}) {
				leftOut[end.Abs().String()] = true
			}
		}
	}
	if len(leftOut) == 0 {
		return nil
	}
	return diag.Errorf("Moved resource instances excluded by targeting",
		"Objects have moved, and the plan must cover both their old and their new addresses. "+
			"Plan without -target and -exclude, or let them cover:\n  %s",
		strings.Join(slices.Sorted(maps.Keys(leftOut)), "\n  "))
}

func (s selection) warning() hcl.Diagnostics {
	if s.IsEmpty() {
		return nil
	}
	return diag.Warningf("Resource targeting is in effect",
		"This plan may leave out changes that the configuration asks for. Afterwards, plan without -target and -exclude to see them.")
}
