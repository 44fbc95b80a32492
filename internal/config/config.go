// Package config reads HCL files into an immutable tree of modules.
package config

import (
	"iter"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// Config is one module at one path of the tree.
type Config struct {
	Path addrs.Module
	// Parent and Call are nil for the root.
	Parent   *Config
	Call     *ModuleCall
	Children map[string]*Config
	// Module is shared by all calls of the same directory.
	Module *Module
	// Version is the installed version of a module from a registry.
	Version string
	// Sources has every file of the tree by its path, for showing diagnostics. Only the root has it.
	Sources map[string]*hcl.File
}

// Descendant gives the module at a path below c, or nil.
func (c *Config) Descendant(path addrs.Module) *Config {
	for _, call := range path.Calls() {
		c = c.Children[call]
		if c == nil {
			return nil
		}
	}
	return c
}

// All yields c and every module below it, parents first and siblings by name.
func (c *Config) All() iter.Seq[*Config] {
	return func(yield func(*Config) bool) { c.walk(yield) }
}

func (c *Config) walk(yield func(*Config) bool) bool {
	if !yield(c) {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(c.Children)) {
		if !c.Children[name].walk(yield) {
			return false
		}
	}
	return true
}

// Resource gives a resource block by its address from c, or nil.
func (c *Config) Resource(addr addrs.ConfigResource) *Resource {
	if module := c.Descendant(addr.Module); module != nil {
		return module.Module.Resources[addr.Resource]
	}
	return nil
}
