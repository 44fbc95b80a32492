package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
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
	if len(s.Patterns()) == 0 {
		return s.Targets, s.Excludes
	}
	blocks, byBlock := p.blocksOf(state), resourcesByBlock(state)
	withTouched := func(named []addrs.Target, patterns []glob.Address) []addrs.Target {
		named = slices.Clip(named)
		for _, pattern := range patterns {
			for _, block := range blocks {
				if !pattern.Touches(block) ||
					pattern.HasKeys() && (slices.Contains(s.matchless, block) || !p.mayMatch(pattern, block, state, byBlock[block])) {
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
	targets = withTouched(s.Targets, s.TargetPatterns)
	if len(targets) == 0 && s.HasTargets() {
		// Without any target the graph would keep everything. No block has this name.
		targets = []addrs.Target{{Resource: addrs.Resource{Type: "*", Name: "*"}}}
	}
	return targets, withTouched(s.Excludes, s.ExcludePatterns)
}

// mayMatch reports whether a block has a stored object that matches, or count or for_each wherever the pattern has a key.
func (p *prepared) mayMatch(pattern glob.Address, block addrs.ConfigResource, state *statefile.State, stored []addrs.AbsResource) bool {
	keyIf := func(repetition config.Repetition) (key addrs.InstanceKey) {
		if repetition.KeyKind() != addrs.KindNone {
			key = addrs.IntKey(0)
		}
		return key
	}
	if resource := p.Config.Resource(block); resource != nil {
		shape, module := addrs.AbsResourceInstance{Resource: block.Resource, Key: keyIf(resource.Repetition)}, p.Config
		for _, call := range block.Module.Calls() {
			module = module.Children[call]
			shape.Module = shape.Module.Child(call, keyIf(module.Call.Repetition))
		}
		if pattern.MatchesShape(shape) {
			return true
		}
	}
	for _, addr := range stored {
		for key := range state.Resources[addr].Objects {
			if pattern.Matches(addr.Instance(key.Instance)) {
				return true
			}
		}
	}
	return false
}

// newlyMatchless gives the blocks that the graph was cut to for a pattern's sake, and in which the walk has found no matching instance.
// What they depend on, or what depends on them, was selected wrongly.
func (p *planner) newlyMatchless(g *graph.Graph, failed bool) (blocks []addrs.ConfigResource) {
	patterns := p.selection.Patterns()
	if !slices.ContainsFunc(patterns, glob.Address.HasKeys) {
		return nil
	}
	matched, expanded := map[addrs.ConfigResource]bool{}, map[addrs.ConfigResource]int{}
	for addr := range p.instances {
		if slices.ContainsFunc(patterns, func(pattern glob.Address) bool { return pattern.Matches(addr) }) {
			matched[addr.Config()] = true
		}
	}
	for key := range p.expansions {
		expanded[addrs.ConfigResource{Module: key.module.Module(), Resource: key.resource}]++
	}
	for _, node := range g.Nodes() {
		block := node.Addr()
		if node.Kind != graph.Block || matched[block] || slices.Contains(p.selection.matchless, block) {
			continue
		}
		selected := slices.ContainsFunc(patterns, func(pattern glob.Address) bool {
			return pattern.HasKeys() && pattern.Touches(block) && p.mayMatch(pattern, block, p.previous, p.byBlock[block])
		})
		allKnown := expanded[block] > 0 && expanded[block] == len(p.modules[block.Module]) ||
			!failed && !p.deferrals.has(func(waiting addrs.ConfigResource) bool { return waiting == block })
		if selected && allKnown {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func matchesNoInstance(pattern glob.Address) hcl.Diagnostics {
	return diag.Errorf("Pattern matches nothing",
		"Neither the configuration nor the state has anything that matches %s. A * within quotes is part of the key: write [prod-*].", pattern)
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
	patterns := p.selection.Patterns()
	if len(patterns) == 0 {
		return diags
	}
	blocks := p.blocksOf(p.previous)
	for _, pattern := range patterns {
		if p.mustMatch(pattern.String()) && !slices.ContainsFunc(blocks, pattern.Touches) {
			diags = append(diags, matchesNoInstance(pattern)...)
		}
	}
	return diags
}

// mustMatch reports whether a pattern or a policy has yet to match something. An earlier round may have removed all that it matched.
func (p *planner) mustMatch(text string) bool {
	return p.request.After == nil || slices.Contains(p.request.After.Unverified, text)
}

// checkPatternKeys refuses a pattern whose keys match nothing, which only the walk can tell.
func (p *planner) checkPatternKeys() (diags hcl.Diagnostics) {
	for _, pattern := range p.selection.Patterns() {
		switch {
		case !pattern.HasKeys() || !p.mustMatch(pattern.String()) || p.hasInstance(pattern.Matches):
		case p.deferrals.has(pattern.Touches):
			p.unverified = append(p.unverified, pattern.String())
		default:
			diags = append(diags, matchesNoInstance(pattern)...)
		}
	}
	return diags
}

// adviseOnStars speaks of each address with a star in a key that no instance has, which may have been meant as a pattern.
func (p *planner) adviseOnStars() (diags hcl.Diagnostics) {
	for _, target := range slices.Concat(p.request.Targets, p.request.Excludes) {
		if strings.Contains(target.String(), "*") && !p.hasInstance(target.Contains) {
			diags = append(diags, diag.Warningf("No instance has this key",
				"%s selects nothing, as a * within quotes is part of the key. For a pattern, leave the quotes out.", target)...)
		}
	}
	return diags
}

// instances gives those of the state, and those that the walk has found.
func (p *planner) instances(yield func(addrs.AbsResourceInstance) bool) {
	for entry := range p.previous.Entries() {
		if !yield(entry.Addr) {
			return
		}
	}
	for block, keys := range p.expansions {
		for _, key := range keys {
			if block.call == "" && !yield(addrs.AbsResourceInstance{Module: block.module, Resource: block.resource, Key: key}) {
				return
			}
		}
	}
}

func (p *planner) hasInstance(matches func(addrs.AbsResourceInstance) bool) bool {
	for addr := range p.instances {
		if matches(addr) {
			return true
		}
	}
	return false
}
