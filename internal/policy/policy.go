// Package policy holds the replacement policies: what tfhost.hcl and the library's options
// say about how objects are replaced and deleted.
package policy

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/glob"
)

// Settings are what holds for one object.
type Settings struct {
	RetainOnDelete      bool
	ReplaceOnChanges    []Pattern
	CreateBeforeReplace bool
	DetachBeforeReplace bool
	PreventDestroy      bool
	// IgnoreChanges are paths that IgnoredPath reads.
	IgnoreChanges []string
}

// Policy is settings for all that lies in an address.
type Policy struct {
	// Addresses has the address as written, and then those that moved blocks take it to.
	// A step without a key stands for every instance.
	Addresses []addrs.Target
	// Pattern, if set, takes the place of the addresses.
	Pattern *glob.Address
	Settings
	// Range is zero for a policy given in Go.
	Range hcl.Range
}

// Covers reports whether the policy is about the instance.
func (p Policy) Covers(addr addrs.AbsResourceInstance) bool {
	if p.Pattern != nil {
		return addr.Resource.Mode == addrs.Managed && p.Pattern.Matches(addr)
	}
	return slices.ContainsFunc(p.Addresses, func(target addrs.Target) bool {
		if addr.Resource.Mode != addrs.Managed || !target.Touches(addr.Config()) || !keyMatches(target.Key, addr.Key) {
			return false
		}
		steps := addr.Module.Steps()
		for i, step := range target.Module.Steps() {
			if !keyMatches(step.Key, steps[i].Key) {
				return false
			}
		}
		return true
	})
}

func keyMatches(written, actual addrs.InstanceKey) bool {
	return written.Kind() == addrs.KindNone || written == actual
}

// Touches reports whether the policy may be about an instance of the block.
func (p Policy) Touches(block addrs.ConfigResource) bool {
	if p.Pattern != nil {
		return block.Resource.Mode == addrs.Managed && p.Pattern.Touches(block)
	}
	return block.Resource.Mode == addrs.Managed && slices.ContainsFunc(p.Addresses, func(t addrs.Target) bool { return t.Touches(block) })
}

// String is the address as it is written.
func (p Policy) String() string {
	if p.Pattern != nil {
		return p.Pattern.String()
	}
	return p.Addresses[0].String()
}

// HasKeys reports whether the policy may be about some instances of a block and not others.
func (p Policy) HasKeys() bool {
	if p.Pattern != nil {
		return p.Pattern.HasKeys()
	}
	written := p.Addresses[0]
	return written.Key.Kind() != addrs.KindNone || written.Module != written.Module.Module().Unkeyed()
}

// List is all the policies of a configuration.
type List []Policy

// For gives the settings of an object that has, or had, any of the addresses. Policies add up.
func (l List) For(addresses ...addrs.AbsResourceInstance) Settings {
	var all Settings
	for _, p := range l {
		if slices.ContainsFunc(addresses, p.Covers) {
			all.RetainOnDelete = all.RetainOnDelete || p.RetainOnDelete
			all.CreateBeforeReplace = all.CreateBeforeReplace || p.CreateBeforeReplace
			all.DetachBeforeReplace = all.DetachBeforeReplace || p.DetachBeforeReplace
			all.PreventDestroy = all.PreventDestroy || p.PreventDestroy
			all.IgnoreChanges = append(all.IgnoreChanges, p.IgnoreChanges...)
			all.ReplaceOnChanges = append(all.ReplaceOnChanges, p.ReplaceOnChanges...)
		}
	}
	return all
}
