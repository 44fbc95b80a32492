package stateup

import (
	"github.com/hashicorp/go-version"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/statefile"
)

// followConfig settles what an old state leaves open and only the configuration can tell.
func (u *upgrader) followConfig() error {
	if u.Config == nil || !u.old {
		return nil
	}
	written, err := version.NewVersion(u.state.TerraformVersion)
	inheritanceUnrecorded := err == nil && written.LessThan(version.Must(version.NewVersion("0.11.0-a")))
	for addr, resource := range u.state.Resources {
		if !u.loaded(addr.Module.Module()) {
			continue
		}
		if u.isRetiredTemplate(addr) {
			delete(u.state.Resources, addr)
			u.report.change(Dropped, addr.String(), "the whole object: the configuration no longer has it, and its provider may not be at hand")
			continue
		}
		block := u.resourceBlock(addr.Config())
		if block != nil && block.KeyKind() == addrs.KindInt {
			u.indexOnlyInstance(addr, resource)
		}
		if inheritanceUnrecorded {
			u.inheritProvider(addr, resource)
		}
		if block == nil && addr.Resource.Mode == addrs.Managed && len(resource.Objects) > 0 && !u.declares(resource.Provider) {
			u.report.Add(Todo, addr.String(), "has left the configuration, and so has its provider configuration %s. "+
				"Put that back until the object is destroyed, or forget the object with \"state rm\"", resource.Provider)
		}
	}
	return nil
}

// isRetiredTemplate reports whether a resource is a template_file that a function has taken the place of.
func (o Options) isRetiredTemplate(addr addrs.AbsResource) bool {
	renamed := addr.Config()
	renamed.Resource.Name = changes.ValidName(renamed.Resource.Name)
	return addr.Resource.Mode == addrs.Data && addr.Resource.Type == "template_file" &&
		o.loaded(renamed.Module) && o.resourceBlock(renamed) == nil
}

// indexOnlyInstance gives the index that old formats leave out when the count is 1.
func (u *upgrader) indexOnlyInstance(addr addrs.AbsResource, resource *statefile.Resource) {
	first := addrs.IntKey(0)
	for key := range resource.Objects {
		if key.Instance == first {
			return
		}
	}
	for _, key := range resource.Keys() {
		if key.Instance.Kind() == addrs.KindNone {
			resource.Objects[statefile.ObjectKey{Instance: first, Deposed: key.Deposed}] = resource.Objects[key]
			delete(resource.Objects, key)
			u.report.change(Renamed, addr.String(), "becomes %s, as the configuration gives it a count", addr.Instance(first))
		}
	}
}

// inheritProvider finds the module that configures a provider, which releases before 0.11 did not record.
func (u *upgrader) inheritProvider(addr addrs.AbsResource, resource *statefile.Resource) {
	provider := resource.Provider
	for !provider.Module.IsRoot() && !u.declares(provider) {
		provider.Module = provider.Module.Parent()
	}
	if provider != resource.Provider {
		resource.Provider = provider
		u.report.change(Resolved, addr.String(), "inherits %s, as its own module has no block for that provider", provider)
	}
}

func (u *upgrader) declares(provider addrs.AbsProviderConfig) bool {
	if provider.Module.IsRoot() && provider.Alias == "" {
		return true
	}
	if module := u.module(provider.Module); module != nil {
		for local := range module.Providers {
			if local.Alias == provider.Alias && module.ProviderFor(local.LocalName) == provider.Provider {
				return true
			}
		}
	}
	return false
}
