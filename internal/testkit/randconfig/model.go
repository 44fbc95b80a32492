// Package randconfig makes random configurations, and random edits of them, for property tests.
package randconfig

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// Repetition is a block's count or for_each.
type Repetition struct {
	Kind addrs.KeyKind
	Keys []addrs.InstanceKey
}

// Module is a call of a module of its own. The root module is the one with no name.
type Module struct {
	Name string
	Repetition
	Removed bool
	// After is the block that the call's depends_on names, if that comes before all of the module's.
	After *Block
}

// Block is one resource block.
type Block struct {
	Name   string
	Module *Module
	Repetition
	CreateBeforeDestroy bool
	// A new Value updates the objects, and a new Force replaces them.
	Value, Force int
	Uses         []Use
}

// Use is one block's dependency on an earlier one.
type Use struct {
	On    *Block
	Style Style
	// Replaces says that a change of the other's IDs replaces the user.
	Replaces bool
}

// Style is how a dependency is written.
type Style uint8

// The styles.
const (
	Whole Style = iota
	FirstInstance
	ThroughLocal
	DependsOn
)

// Config is a configuration that changes from round to round.
type Config struct {
	// Type is the resource type: "test_object" or "terraform_data".
	Type string
	// Blocks come after all that they use.
	Blocks  []*Block
	Modules []*Module

	random *rand.Rand
	named  int
}

// New gives the first configuration of a seed.
func New(seed uint64, resourceType string) *Config {
	c := &Config{Type: resourceType, random: rand.New(rand.NewPCG(seed, 0))}
	c.Modules = []*Module{{Repetition: single()}, {Name: "m", Repetition: c.repetition()}, {Name: "n", Repetition: c.repetition()}}
	for range 2 + c.random.IntN(4) {
		c.addBlock()
	}
	return c
}

func single() Repetition { return Repetition{Keys: []addrs.InstanceKey{{}}} }

func (c *Config) chance(percent int) bool { return c.random.IntN(100) < percent }

func pick[T any](c *Config, among []T) T { return among[c.random.IntN(len(among))] }

func (c *Config) repetition() Repetition {
	r := Repetition{Kind: pick(c, []addrs.KeyKind{addrs.KindNone, addrs.KindNone, addrs.KindInt, addrs.KindString})}
	switch r.Kind {
	case addrs.KindInt:
		for i := range pick(c, []int{0, 1, 1, 2, 2, 3}) {
			r.Keys = append(r.Keys, addrs.IntKey(i))
		}
	case addrs.KindString:
		for _, key := range []string{"a", "b", "c"} {
			if c.chance(50) {
				r.Keys = append(r.Keys, addrs.StringKey(key))
			}
		}
	default:
		return single()
	}
	return r
}

func (c *Config) addBlock() {
	c.named++
	block := &Block{Name: fmt.Sprint("b", c.named), Module: c.Modules[0], Repetition: c.repetition(), CreateBeforeDestroy: c.chance(25)}
	if c.chance(40) {
		block.Module = pick(c, c.Modules)
	}
	c.Blocks = append(c.Blocks, block)
	c.drawUses(len(c.Blocks) - 1)
}

func (c *Config) drawUses(index int) {
	block := c.Blocks[index]
	block.Uses = nil
	for _, earlier := range c.Blocks[:index] {
		if c.chance(45) {
			block.Uses = append(block.Uses, Use{On: earlier, Style: Style(c.random.IntN(4)), Replaces: c.chance(50)})
		}
	}
}

// Edit makes a few changes.
func (c *Config) Edit() {
	for range 1 + c.random.IntN(4) {
		if len(c.Blocks) == 0 {
			c.addBlock()
		}
		index := c.random.IntN(len(c.Blocks))
		block, module := c.Blocks[index], pick(c, c.Modules[1:])
		pick(c, []func(){
			func() { block.Value++ },
			func() { block.Force++ },
			func() { block.Force++ },
			func() { block.CreateBeforeDestroy = !block.CreateBeforeDestroy },
			func() { block.Repetition = c.repetition() },
			func() { c.drawUses(index) },
			func() { c.Blocks = slices.Delete(c.Blocks, index, index+1) },
			c.addBlock,
			c.reverse,
			func() { module.Repetition = c.repetition() },
			func() { module.Removed = c.chance(40) },
			func() { module.After = block },
		})()
	}
}

// reverse turns the order of the blocks round, and with it their dependencies.
func (c *Config) reverse() {
	slices.Reverse(c.Blocks)
	for i := range c.Blocks {
		c.drawUses(i)
	}
}

// Live gives the blocks that are in the configuration now.
func (c *Config) Live() []*Block {
	return slices.DeleteFunc(slices.Clone(c.Blocks), func(b *Block) bool { return b.Module.Removed })
}

// UsesOf gives the dependencies of a block that can be written now.
func (c *Config) UsesOf(block *Block) []Use {
	return slices.DeleteFunc(slices.Clone(block.Uses), func(u Use) bool {
		unreachable := u.On.Module != block.Module && len(u.On.Module.Keys) == 0
		return unreachable || u.On.Module.Removed || !slices.Contains(c.Blocks, u.On)
	})
}

// Addr gives the address of an instance of the block.
func (c *Config) Addr(block *Block, moduleKey, key addrs.InstanceKey) addrs.AbsResourceInstance {
	addr := addrs.AbsResourceInstance{Resource: addrs.Resource{Type: c.Type, Name: block.Name}, Key: key}
	if block.Module.Name != "" {
		addr.Module = addr.Module.Child(block.Module.Name, moduleKey)
	}
	return addr
}

// Instances gives the addresses of a block's instances.
func (c *Config) Instances(block *Block) []addrs.AbsResourceInstance {
	var instances []addrs.AbsResourceInstance
	for _, moduleKey := range block.Module.Keys {
		for _, key := range block.Keys {
			instances = append(instances, c.Addr(block, moduleKey, key))
		}
	}
	return instances
}

// Round is how one configuration is applied.
type Round struct {
	Destroy bool
	Targets []addrs.Target
	Replace []addrs.AbsResourceInstance
	// Failing names the blocks whose operations fail.
	Failing []string
}

// Round draws the options of the next apply.
func (c *Config) Round() Round {
	round := Round{Destroy: c.chance(10)}
	var instances []addrs.AbsResourceInstance
	for _, block := range c.Live() {
		instances = append(instances, c.Instances(block)...)
	}
	if len(instances) > 0 && c.chance(25) {
		addr := pick(c, instances)
		targets := []addrs.Target{{Module: addr.Module, Resource: addr.Resource, Key: addr.Key}, {Module: addr.Module, Resource: addr.Resource}}
		if !addr.Module.IsRoot() {
			targets = append(targets, addrs.Target{Module: addr.Module}, addrs.Target{Module: addr.Module.Module().Unkeyed()})
		}
		round.Targets = []addrs.Target{pick(c, targets)}
	}
	if len(instances) > 0 && !round.Destroy && c.chance(10) {
		round.Replace = []addrs.AbsResourceInstance{pick(c, instances)}
	}
	if c.chance(30) {
		round.Failing = []string{fmt.Sprint("b", 1+c.random.IntN(c.named))}
	}
	return round
}
