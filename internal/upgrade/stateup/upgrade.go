// Package stateup brings an old state up to date, and says what it did. It has what reading a
// state lacks: the configuration, and the providers' schemas.
package stateup

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Providers starts providers. An upgrade never configures one.
type Providers interface {
	Schema(ctx context.Context, provider addrs.Provider) (*tfproto.ProviderSchema, hcl.Diagnostics)
	Unconfigured(ctx context.Context, provider addrs.Provider) (tfproto.Provider, hcl.Diagnostics)
}

// Options are what an upgrade may go by. Every field is optional.
type Options struct {
	Config *config.Config
	// Registry is the host of providers that name none. By default it is the configuration's, or Terraform's.
	Registry string
	// Sources gives the provider for a legacy name, ahead of the configuration.
	Sources   map[string]addrs.Provider
	Providers Providers
	Rules     changes.Catalog
	// Versions has an entry for each provider that Providers can start. An empty version counts as the newest.
	Versions map[addrs.Provider]string
}

// Upgrade makes state current, in place; its objects are replaced, never changed. It leaves the
// serial alone. After an error the state is of no use.
func Upgrade(ctx context.Context, state *statefile.State, options Options) (*Report, error) {
	u := &upgrader{Options: options, state: state, report: &Report{}, old: IsOld(state)}
	u.report.Changed = state.IsLegacy()
	u.report.AddOmissions(state)
	before := managedObjects(state)
	for _, step := range []func() error{u.rename, u.resolveProviders, u.followConfig, u.breakCycles, func() error {
		return u.upgradeObjects(ctx)
	}} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if after := managedObjects(state); after != before {
		return nil, fmt.Errorf("the upgrade left %d objects of %d", after, before)
	}
	u.report.Sort()
	return u.report, nil
}

// Normalize is Upgrade for a plan or an apply. A state that today's releases wrote gets only what
// they would do to it themselves, at the cost of a look at each object.
func Normalize(ctx context.Context, state *statefile.State, options Options) (*Report, error) {
	if IsOld(state) || hasFlat(state) {
		return Upgrade(ctx, state, options)
	}
	u := &upgrader{Options: options, state: state, report: &Report{}}
	return u.report, u.resolveProviders()
}

// IsOld reports whether a release from before Terraform 0.14 wrote the state.
func IsOld(state *statefile.State) bool {
	return state.IsLegacy() || strings.HasPrefix(state.TerraformVersion, "0.13.")
}

func hasFlat(state *statefile.State) bool {
	for _, resource := range state.Resources {
		for _, object := range resource.Objects {
			if object.Flat != nil {
				return true
			}
		}
	}
	return false
}

type upgrader struct {
	Options
	state  *statefile.State
	report *Report
	// old is IsOld of the state as it was given.
	old bool
}

func (o Options) resourceBlock(addr addrs.ConfigResource) *config.Resource {
	if o.Config == nil {
		return nil
	}
	return o.Config.Resource(addr)
}

func (o Options) module(path addrs.Module) *config.Module {
	if o.Config != nil {
		if found := o.Config.Descendant(path); found != nil {
			return found.Module
		}
	}
	return nil
}

// loaded reports whether the configuration tells if it has a module. It does not if the module is not installed.
func (o Options) loaded(path addrs.Module) bool {
	if o.Config == nil {
		return false
	}
	if o.module(path) != nil {
		return true
	}
	caller := o.module(path.Parent())
	return o.loaded(path.Parent()) && (caller == nil || caller.Calls[path.Call()] == nil)
}
