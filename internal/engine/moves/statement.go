// Package moves applies moved blocks to a state, and the moves that adding or removing count implies.
package moves

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

// step is one module call or, last, the resource of an address.
type step struct {
	call     string
	resource addrs.Resource
	key      addrs.InstanceKey
	// anyKey matches every instance, and a move keeps the instance's key.
	anyKey bool
}

type path []step

func (s step) sameName(o step) bool { return s.call == o.call && s.resource == o.resource }

func pathOf(target addrs.Target) path {
	var p path
	for _, s := range target.Module.Steps() {
		p = append(p, step{call: s.Call, key: s.Key})
	}
	if !target.IsModule() {
		p = append(p, step{resource: target.Resource, key: target.Key})
	}
	return p
}

func instancePath(addr addrs.AbsResourceInstance) path {
	return pathOf(addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: addr.Key})
}

func (p path) target() addrs.Target {
	var target addrs.Target
	for _, s := range p {
		if s.call != "" {
			target.Module = target.Module.Child(s.call, s.key)
		} else {
			target.Resource, target.Key = s.resource, s.key
		}
	}
	return target
}

// covers reports whether some address that o stands for is, or lies in, one that p stands for.
func (p path) covers(o path) bool {
	return len(p) <= len(o) && slices.EqualFunc(p, o[:len(p)], func(a, b step) bool {
		return a.sameName(b) && (a.anyKey || b.anyKey || a.key == b.key)
	})
}

// statement is a moved block with absolute addresses.
type statement struct {
	from, to path
	// depth is the number of steps that lead to the module with the block.
	depth int
	at    hcl.Range
}

func statementsOf(cfg *config.Config) []*statement {
	var statements []*statement
	for c := range cfg.All() {
		if len(c.Module.Moved) == 0 {
			continue
		}
		var prefix path
		for _, call := range c.Path.Calls() {
			prefix = append(prefix, step{call: call, anyKey: true})
		}
		for _, moved := range c.Module.Moved {
			s := &statement{
				from: slices.Concat(prefix, pathOf(moved.From)), to: slices.Concat(prefix, pathOf(moved.To)), depth: len(prefix), at: moved.Range,
			}
			// With a key at neither end, it moves the whole resource or call.
			if from, to := &s.from[len(s.from)-1], &s.to[len(s.to)-1]; from.key.Kind() == addrs.KindNone && to.key.Kind() == addrs.KindNone {
				from.anyKey, to.anyKey = true, true
			}
			statements = append(statements, s)
		}
	}
	return statements
}

// destination gives where the statement moves an address that it covers.
func (s *statement) destination(source path) path {
	moved := slices.Concat(source[:s.depth], s.to[s.depth:], source[len(s.from):])
	if last := len(s.to) - 1; s.to[last].anyKey {
		moved[last].key, moved[last].anyKey = source[len(s.from)-1].key, source[len(s.from)-1].anyKey
	}
	return moved
}

// holds reports whether o is a part of p, and not all of it: something in a module, or one instance of a block.
func (p path) holds(o path) bool {
	last := len(p) - 1
	return p.covers(o) && (len(o) > len(p) || p[last].anyKey && !o[last].anyKey)
}

// feeds reports whether s must run before o: o moves on what s has moved, s works inside
// what o is about to carry off, or o works inside what s has brought.
func (s *statement) feeds(o *statement) bool {
	chained := len(s.to) == len(o.from) && s.to.covers(o.from)
	return s != o && (chained || o.from.holds(s.from) || o.from.holds(s.to) || s.to.holds(o.from) || s.to.holds(o.to))
}

// rekeys reports whether s only changes the key of a module call, so that the moves in that module can come before or after it.
func (s *statement) rekeys() bool {
	return s.from[len(s.from)-1].call != "" && slices.EqualFunc(s.from, s.to, step.sameName)
}

// mustPrecede is feeds, less the orders that may be broken.
func (s *statement) mustPrecede(o *statement) bool {
	inside := func(inner, outer *statement) bool { return outer.rekeys() && len(inner.from) > len(outer.from) }
	return s.feeds(o) && !inside(s, o) && !inside(o, s)
}
