// Package statedown writes a state for another tool or an older release, and proves by a
// round trip that converting a file loses nothing.
package statedown

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// Target is what a state is written for.
type Target string

// The targets.
const (
	Terraform    Target = "terraform"
	OpenTofu     Target = "opentofu"
	Terraform012 Target = "0.12"
	Terraform011 Target = "0.11"
)

// ParseTarget checks the name of a target.
func ParseTarget(name string) (Target, error) {
	if !slices.Contains([]Target{Terraform, OpenTofu, Terraform012, Terraform011}, Target(name)) {
		return "", fmt.Errorf("the target, -to, is %s, %s, %s or %s, and not %q", Terraform, OpenTofu, Terraform012, Terraform011, name)
	}
	return Target(name), nil
}

// conversion collects what a target drops, and what it must refuse.
type conversion struct {
	state    *statefile.State
	report   stateup.Report
	refusals []string
	// wayOut, if set, is better advice than the usual.
	wayOut string
}

// Convert writes a state, which it may change, for a target. For 0.12 its names must be valid,
// and for today's tools it must be upgraded.
//
// What tells the target about a real object is written, or else refused. What the target has no
// use for, and works out again or never reads, is dropped and noted.
func Convert(state *statefile.State, target Target) ([]byte, []stateup.Note, error) {
	c := &conversion{state: state}
	var data []byte
	var err error
	switch target {
	case Terraform:
		c.refuseOpenTofuOnly()
		data, err = c.current(addrs.OpenTofuRegistry, addrs.TerraformRegistry)
	case OpenTofu:
		data, err = c.current(addrs.TerraformRegistry, addrs.OpenTofuRegistry)
	case Terraform012:
		state.TerraformVersion = "0.12.0"
		data, err = c.bare()
	case Terraform011:
		state.TerraformVersion = "0.11.0"
		data, err = c.legacy(3)
	}
	err = errors.Join(err, c.refusal("the target "+string(target)))
	if err != nil {
		return nil, nil, err
	}
	c.report.Sort()
	return data, c.report.Notes, nil
}

func (c *conversion) refuse(address fmt.Stringer, what string) {
	c.refusals = append(c.refusals, address.String()+": "+what)
}

func (c *conversion) refusal(target string) error {
	const maxListed = 20
	if len(c.refusals) == 0 {
		return nil
	}
	slices.Sort(c.refusals)
	listed := slices.Compact(c.refusals)
	if len(listed) > maxListed {
		listed = append(listed[:maxListed], fmt.Sprintf("and %d more", len(listed)-maxListed))
	}
	return fmt.Errorf("%s cannot hold these:\n\n  %s\n\n%s", target, strings.Join(listed, "\n  "),
		cmp.Or(c.wayOut, `Move them with "state mv", or forget them with "state rm"`))
}

func (c *conversion) current(fromHost, toHost string) ([]byte, error) {
	c.state.TerraformVersion = compat.TerraformVersion
	for _, resource := range c.state.Resources {
		if provider := &resource.Provider.Provider; provider.Hostname == fromHost {
			before := provider.String()
			provider.Hostname = toHost
			c.report.Add(stateup.Resolved, before, "is %s, on the target's registry", provider)
		}
	}
	return statefile.Encode(c.state)
}

func (c *conversion) refuseOpenTofuOnly() {
	for entry := range c.state.Entries() {
		if entry.Object.SkipDestroy {
			c.refuse(entry, "OpenTofu's mark that the object must never be destroyed")
		}
		// Terraform would pass over the resource in silence, and plan to create it again.
		if entry.Provider.Key.Kind() != addrs.KindNone {
			c.refuse(entry, "it belongs to "+entry.Provider.String()+", an instance of a provider block with for_each")
			c.wayOut = "First give each instance a provider block of its own, with moved blocks for any resource that is split, and apply that"
		}
	}
}

// checkOld finds what neither 0.11 nor 0.12 can hold.
func (c *conversion) checkOld() {
	c.refuseOpenTofuOnly()
	byName := map[string]addrs.Provider{}
	for _, provider := range c.state.Providers() {
		if other, taken := byName[provider.Type]; taken && !other.IsLegacy() && !provider.IsLegacy() {
			c.refuse(provider, "it would have the same name as "+other.String())
		} else if !provider.IsLegacy() && !provider.IsBuiltin() {
			byName[provider.Type] = provider
			c.report.Add(stateup.Resolved, provider.String(), "is known to the target only by its name, %s", provider.Type)
		}
	}
	if len(c.state.Checks) > 0 {
		c.report.Add(stateup.Dropped, "", "the results of checks: the target has no conditions")
	}
	for entry := range c.state.Entries() {
		if entry.Addr.Module != entry.Addr.Module.Module().Unkeyed() {
			c.refuse(entry.Addr.Module, "a module with count or for_each")
		}
		if entry.Provider.Provider.IsBuiltin() && entry.Addr.Resource.Mode == addrs.Managed {
			c.refuse(entry.Addr.Abs(), "the type "+entry.Addr.Resource.Type+", which came with Terraform 1.4")
		}
		if len(entry.Object.SensitivePaths) > 0 {
			c.report.Add(stateup.Dropped, entry.String(), "the list of sensitive attributes: the target goes by the schema alone")
		}
		if len(entry.Object.Identity) > 0 {
			c.report.Add(stateup.Dropped, entry.String(), "the identity: the target knows an object by its id")
		}
	}
}
