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
	"github.com/tfhost/tfhost/statefile"
)

// selection narrows the blocks that the graph has kept to single objects.
type selection struct {
	targets, excludes               []addrs.Target
	targetPatterns, excludePatterns []glob.Address
	matchless                       []addrs.ConfigResource
}

func (r PlanRequest) selection() selection {
	return selection{r.Targets, r.Excludes, r.TargetPatterns, r.ExcludePatterns, r.matchless}
}

func selectionOf(p *plan.Plan) selection {
	return selection{p.Targets, p.Excludes, p.TargetPatterns, p.ExcludePatterns, p.Matchless}
}

// candidate is an object, or the place for one.
type candidate struct {
	addr             addrs.AbsResourceInstance
	deposed, tainted bool
}

func candidateOf(entry statefile.Entry) candidate {
	return candidate{entry.Addr, entry.Deposed != "", entry.Object.Tainted}
}

func (c candidate) in(target addrs.Target) bool {
	switch target.Only {
	case addrs.OnlyDeposed:
		return c.deposed && target.Contains(c.addr)
	case addrs.OnlyTainted:
		return c.tainted && !c.deposed && target.Contains(c.addr)
	default:
		return target.Contains(c.addr)
	}
}

func (c candidate) matches(pattern glob.Address) bool { return pattern.Matches(c.addr) }

func (s selection) hasTargets() bool { return len(s.targets)+len(s.targetPatterns) > 0 }

func (s selection) isEmpty() bool {
	return !s.hasTargets() && len(s.excludes)+len(s.excludePatterns) == 0
}

// names reports whether the object is asked for by its own address.
func (s selection) names(c candidate) bool {
	targeted := !s.hasTargets() || slices.ContainsFunc(s.targets, c.in) || slices.ContainsFunc(s.targetPatterns, c.matches)
	return targeted && !slices.ContainsFunc(s.excludes, c.in) && !slices.ContainsFunc(s.excludePatterns, c.matches)
}

// admits reports whether an object of a node in the plan graph is planned. A block that a target
// depends on has all its instances planned.
func (s selection) admits(node *graph.Node, c candidate) bool {
	return s.names(c) || node.Plan != nil && node.Plan.Needed
}

// admitsOrphan is admits for an object that no instance claims. It admits no more than that does.
func (s selection) admitsOrphan(node *graph.Node, c candidate) bool {
	return s.names(c) || !c.deposed && s.admits(node, c) && !s.sparesModule(c.addr.Module)
}

// sparesModule reports whether a module instance that has left the configuration is left
// alone: a target in another instance of the same call needs nothing of it.
func (s selection) sparesModule(gone addrs.ModuleInstance) bool {
	if !gone.IsRoot() && slices.ContainsFunc(s.targetPatterns, glob.Address.HasKeys) {
		return true
	}
	return slices.ContainsFunc(s.targets, func(t addrs.Target) bool {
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
	if s.isEmpty() {
		return nil
	}
	leftOut := map[string]bool{}
	for addr, origin := range origins {
		for _, end := range []addrs.AbsResourceInstance{origin.Addr, addr} {
			if !s.names(candidate{addr: end}) {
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
	if s.isEmpty() {
		return nil
	}
	return diag.Warningf("Resource targeting is in effect",
		"This plan may leave out changes that the configuration asks for. Afterwards, plan without -target and -exclude to see them.")
}

// doomed gives the objects that a destroy removes: those selected, with all that depends
// on them, and without what an excluded one depends on.
func (s selection) doomed(state *statefile.State) []statefile.Entry {
	entries := slices.Collect(state.Entries())
	if s.isEmpty() {
		return entries
	}
	spread := s.hasTargets()
	reached := make([]bool, len(entries))
	var queue []int
	// An object is linked to a dependency in its own module instance or, for another module, in all.
	type link struct {
		block      addrs.ConfigResource
		within     addrs.ModuleInstance
		everywhere bool
	}
	ownLinks := func(e statefile.Entry) []link {
		return []link{{block: e.Addr.Config(), within: e.Addr.Module}, {block: e.Addr.Config(), everywhere: true}}
	}
	dependencyLinks := func(e statefile.Entry) (links []link) {
		for _, block := range e.Object.Dependencies {
			if block.Module == e.Addr.Module.Module() {
				links = append(links, link{block: block, within: e.Addr.Module})
			} else {
				links = append(links, link{block: block, everywhere: true})
			}
		}
		return links
	}
	outward, inward := ownLinks, dependencyLinks
	if !spread {
		outward, inward = inward, outward
	}
	linked := map[link][]int{}
	for i, entry := range entries {
		for _, l := range inward(entry) {
			linked[l] = append(linked[l], i)
		}
		if s.names(candidateOf(entry)) == spread {
			// Nothing depends on a deposed object.
			reached[i] = true
			if entry.Deposed == "" || !spread {
				queue = append(queue, i)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, l := range outward(entries[queue[0]]) {
			for _, i := range linked[l] {
				if !reached[i] {
					reached[i], queue = true, append(queue, i)
				}
			}
			delete(linked, l)
		}
	}
	var doomed []statefile.Entry
	for i, entry := range entries {
		if reached[i] == spread {
			doomed = append(doomed, entry)
		}
	}
	return doomed
}
