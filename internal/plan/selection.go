package plan

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/statefile"
)

// Selection is what -target and -exclude ask for.
type Selection struct {
	Targets, Excludes               []addrs.Target
	TargetPatterns, ExcludePatterns []glob.Address
}

// Selection gives what the plan was narrowed to.
func (p *Plan) Selection() Selection {
	return Selection{p.Targets, p.Excludes, p.TargetPatterns, p.ExcludePatterns}
}

// Candidate is an object, or the place for one.
type Candidate struct {
	Addr             addrs.AbsResourceInstance
	Deposed, Tainted bool
}

// CandidateOf is the candidate for a stored object.
func CandidateOf(entry statefile.Entry) Candidate {
	return Candidate{entry.Addr, entry.Deposed != "", entry.Object.Tainted}
}

func (c Candidate) in(target addrs.Target) bool {
	switch target.Only {
	case addrs.OnlyDeposed:
		return c.Deposed && target.Contains(c.Addr)
	case addrs.OnlyTainted:
		return c.Tainted && !c.Deposed && target.Contains(c.Addr)
	default:
		return target.Contains(c.Addr)
	}
}

func (c Candidate) matches(pattern glob.Address) bool { return pattern.Matches(c.Addr) }

// Patterns gives those of the targets and of the exclusions.
func (s Selection) Patterns() []glob.Address {
	return slices.Concat(s.TargetPatterns, s.ExcludePatterns)
}

// HasTargets reports whether only what is asked for by address is selected.
func (s Selection) HasTargets() bool { return len(s.Targets)+len(s.TargetPatterns) > 0 }

// IsEmpty reports whether nothing narrows the plan.
func (s Selection) IsEmpty() bool {
	return !s.HasTargets() && len(s.Excludes)+len(s.ExcludePatterns) == 0
}

// Names reports whether the object is asked for by its own address.
func (s Selection) Names(c Candidate) bool {
	targeted := !s.HasTargets() || slices.ContainsFunc(s.Targets, c.in) || slices.ContainsFunc(s.TargetPatterns, c.matches)
	return targeted && !slices.ContainsFunc(s.Excludes, c.in) && !slices.ContainsFunc(s.ExcludePatterns, c.matches)
}

// Doomed gives the objects that a destroy removes: those selected, with all that depends
// on them, and without what an excluded one depends on.
func (s Selection) Doomed(state *statefile.State) []statefile.Entry {
	entries := slices.Collect(state.Entries())
	if s.IsEmpty() {
		return entries
	}
	spread := s.HasTargets()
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
		if s.Names(CandidateOf(entry)) == spread {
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
