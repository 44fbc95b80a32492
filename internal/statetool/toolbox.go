package statetool

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// Providers has the fields that the library's StateProviders describes.
type Providers struct {
	PluginDirs []string
	Sources    map[string]string
}

// toolbox are the configuration and the providers that are at hand for working on states.
type toolbox struct {
	stateup.Options
	pool *providers.Pool
	// configIgnored says that there is a configuration, and that it does not load.
	configIgnored bool
}

func (t *toolbox) close() { t.pool.Close() }

func openToolbox(
	ctx context.Context, p *project.Project, given Providers, all ...*statefile.State,
) (tools *toolbox, diags hcl.Diagnostics) {
	tools = &toolbox{Options: stateup.Options{Registry: p.Registry()}}
	tools.Sources, diags = project.ParseSources(tools.Registry, given.Sources)
	if diags.HasErrors() {
		return nil, diags
	}
	if p.HasConfiguration() {
		tools.Config = p.ConfigIfLoadable(ctx)
		tools.configIgnored = tools.Config == nil
	}
	var wanted []addrs.Provider
	for _, state := range all {
		wanted = append(wanted, stateup.RequiredProviders(state, tools.Options)...)
	}
	tools.pool, tools.Versions, diags = p.OfflinePool(ctx, tools.Config, given.PluginDirs, wanted)
	if diags.HasErrors() {
		return nil, diags
	}
	tools.Providers, tools.Versions = tools.pool, project.VersionsIn(tools.pool, tools.Versions)
	return tools, diags
}

// homeOf gives the project whose configuration and providers go with a state file.
func (t *Tool) homeOf(file string, given Providers) (*project.Project, Providers) {
	home, _ := t.states.HomeOf(file)
	if home == t.project {
		return home, given
	}
	given.PluginDirs = slices.Clone(given.PluginDirs)
	for i, pluginDir := range given.PluginDirs {
		given.PluginDirs[i] = t.project.Path(pluginDir)
	}
	return home, given
}
