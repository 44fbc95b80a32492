package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/statefile"
)

// blocksOf lists the blocks of the configuration, and those that only a state has.
func (p *prepared) blocksOf(state *statefile.State) []addrs.ConfigResource {
	blocks := map[addrs.ConfigResource]bool{}
	for _, module := range p.outline.Graph {
		for _, resource := range module.Resources {
			blocks[addrs.ConfigResource{Module: module.Path, Resource: resource.Addr}] = true
		}
	}
	for addr := range state.Resources {
		blocks[addr.Config()] = true
	}
	return slices.SortedFunc(maps.Keys(blocks), addrs.ConfigResource.Compare)
}

// forGraph gives the selection as a graph takes it, which tells only blocks apart.
func (p *prepared) forGraph(s selection, state *statefile.State) (targets, excludes []addrs.Target) {
	if len(s.targetPatterns)+len(s.excludePatterns) == 0 {
		return s.targets, s.excludes
	}
	blocks := p.blocksOf(state)
	withTouched := func(named []addrs.Target, patterns []glob.Address) []addrs.Target {
		named = slices.Clip(named)
		for _, pattern := range patterns {
			for _, block := range blocks {
				if !pattern.Touches(block) {
					continue
				}
				target := addrs.Target{Module: block.Module.Unkeyed(), Resource: block.Resource}
				if pattern.HasKeys() {
					// Any key says that not all of the block is meant.
					target.Key = addrs.IntKey(0)
				}
				named = append(named, target)
			}
		}
		return named
	}
	return withTouched(s.targets, s.targetPatterns), withTouched(s.excludes, s.excludePatterns)
}

func matchesNoInstance(pattern glob.Address) hcl.Diagnostics {
	return diag.Errorf("Pattern matches nothing", "Neither the configuration nor the state has anything that matches %s.", pattern)
}

// resolvePatterns finds the objects to replace, and refuses a pattern that fits no block.
func (p *planner) resolvePatterns() (diags hcl.Diagnostics) {
	p.replace = map[addrs.AbsResourceInstance]bool{}
	for _, addr := range p.request.Replace {
		p.replace[addr] = true
	}
	for _, pattern := range p.request.ReplacePatterns {
		found := false
		for entry := range p.previous.Entries() {
			if entry.Addr.Resource.Mode == addrs.Managed && entry.Deposed == "" && pattern.Matches(entry.Addr) {
				p.replace[entry.Addr], found = true, true
			}
		}
		if !found {
			diags = append(diags, diag.Errorf("Pattern matches nothing", "The state has no object to replace that matches %s.", pattern)...)
		}
	}
	patterns := slices.Concat(p.selection.targetPatterns, p.selection.excludePatterns)
	if len(patterns) == 0 {
		return diags
	}
	blocks := p.blocksOf(p.previous)
	for _, pattern := range patterns {
		if !slices.ContainsFunc(blocks, pattern.Touches) {
			diags = append(diags, matchesNoInstance(pattern)...)
		}
	}
	return diags
}

// checkPatternKeys refuses a pattern whose keys match nothing, which only the walk can tell.
func (p *planner) checkPatternKeys() (diags hcl.Diagnostics) {
	for _, pattern := range slices.Concat(p.selection.targetPatterns, p.selection.excludePatterns) {
		if pattern.HasKeys() && !p.hasInstance(pattern.Matches) && !p.deferrals.has(pattern.Touches) {
			diags = append(diags, matchesNoInstance(pattern)...)
		}
	}
	return diags
}

// hasInstance looks at the state, and at the instances that the walk has found.
func (p *planner) hasInstance(matches func(addrs.AbsResourceInstance) bool) bool {
	for entry := range p.previous.Entries() {
		if matches(entry.Addr) {
			return true
		}
	}
	for block, keys := range p.expansions {
		for _, key := range keys {
			if block.call == "" && matches(addrs.AbsResourceInstance{Module: block.module, Resource: block.resource, Key: key}) {
				return true
			}
		}
	}
	return false
}

// withStarsAsPatterns gives the request again if one of its addresses has a * in a key, and the walk has found no instance with that very key.
func (p *planner) withStarsAsPatterns() (request PlanRequest, differs bool) {
	request = p.request
	asPattern := func(target addrs.Target, patterns *[]glob.Address) bool {
		if !strings.Contains(target.String(), "*") || p.hasInstance(target.Contains) {
			return false
		}
		pattern, err := glob.Parse(target.String(), true)
		if err != nil || p.deferrals.has(pattern.Touches) {
			return false
		}
		*patterns, differs = append(slices.Clip(*patterns), pattern), true
		return true
	}
	request.Targets = slices.DeleteFunc(slices.Clone(request.Targets), func(t addrs.Target) bool { return asPattern(t, &request.TargetPatterns) })
	request.Excludes = slices.DeleteFunc(slices.Clone(request.Excludes), func(t addrs.Target) bool { return asPattern(t, &request.ExcludePatterns) })
	request.Replace = slices.DeleteFunc(slices.Clone(request.Replace), func(addr addrs.AbsResourceInstance) bool {
		return asPattern(addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: addr.Key}, &request.ReplacePatterns)
	})
	return request, differs
}
