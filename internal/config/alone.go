package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// loadAlone reads one module as if it were the root. It has no Children, and its Calls have their Source and Version.
func (l *loader) loadAlone() (*Config, hcl.Diagnostics) {
	dir := l.directory(l.Alone)
	root := &Config{Module: dir.module, Sources: l.sources}
	if dir.err != nil {
		return root, diag.Errorf("Cannot read the module", "The directory %s cannot be listed: %s.", l.Alone, dir.err)
	}
	l.takeOver(dir)
	calls := root.Module.Calls
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		if resolved := l.resolveCall(&Config{Path: root.Path.Child(name), Parent: root}, calls[name]); resolved != nil {
			calls[name] = resolved
		}
	}
	return root, distinct(l.diags)
}
