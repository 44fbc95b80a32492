package stateup

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/statefile"
)

const renameReason = "becomes %s, as the old name is no longer valid; the configuration must use the same name"

// Rename is the first step of Upgrade alone, for a state on its way to Terraform 0.12.
func Rename(state *statefile.State) (*Report, error) {
	u := &upgrader{state: state, report: &Report{}, old: IsOld(state)}
	u.report.AddOmissions(state)
	err := u.rename()
	u.report.Sort()
	return u.report, err
}

// rename gives valid names to all that Terraform 0.11 let have others.
func (u *upgrader) rename() error {
	if !u.old {
		return nil
	}
	for _, addr := range slices.Collect(maps.Keys(u.state.Resources)) {
		if err := u.renameResource(addr); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(u.state.Outputs)) {
		if valid := changes.ValidName(name); valid != name {
			if _, taken := u.state.Outputs[valid]; taken {
				return fmt.Errorf("the output %q needs a valid name, but %q is taken. Rename one of them with the old release first", name, valid)
			}
			u.state.Outputs[valid] = u.state.Outputs[name]
			delete(u.state.Outputs, name)
			u.report.change(Renamed, "output."+name, renameReason, "output."+valid)
		}
	}
	return nil
}

func (u *upgrader) renameResource(addr addrs.AbsResource) error {
	resource := u.state.Resources[addr]
	provider := resource.Provider
	resource.Provider.Module, resource.Provider.Alias = renameModule(provider.Module), changes.ValidName(provider.Alias)
	if resource.Provider != provider {
		u.report.change(Renamed, provider.LegacyString(), renameReason, resource.Provider.LegacyString())
	}
	mapDependencies(resource, renameBlocks)

	steps := addr.Module.Steps()
	for i := range steps {
		steps[i].Call = changes.ValidName(steps[i].Call)
	}
	valid := addrs.AbsResource{Module: addrs.NewModuleInstance(steps...), Resource: renameBlock(addr.Config()).Resource}
	if valid == addr {
		return nil
	}
	if u.state.Resources[valid] != nil {
		return fmt.Errorf("%s needs a valid name, but %s is taken. Give it another with \"state mv\" first", addr, valid)
	}
	u.state.Resources[valid] = resource
	delete(u.state.Resources, addr)
	u.report.change(Renamed, addr.String(), renameReason, valid)
	if u.loaded(valid.Module.Module()) && valid.Resource.Mode == addrs.Managed && u.resourceBlock(valid.Config()) == nil {
		u.report.Add(Todo, valid.String(),
			"is not in the configuration, so a plan will destroy it. If it has another name there, use \"state mv\"")
	}
	return nil
}

func renameBlocks(blocks []addrs.ConfigResource) []addrs.ConfigResource {
	renamed := make([]addrs.ConfigResource, len(blocks))
	for i, block := range blocks {
		renamed[i] = renameBlock(block)
	}
	return renamed
}

func renameBlock(block addrs.ConfigResource) addrs.ConfigResource {
	block.Module, block.Resource.Name = renameModule(block.Module), changes.ValidName(block.Resource.Name)
	return block
}

func renameModule(module addrs.Module) addrs.Module {
	if module.IsRoot() {
		return module
	}
	parent, call := renameModule(module.Parent()), changes.ValidName(module.Call())
	if parent == module.Parent() && call == module.Call() {
		return module
	}
	return parent.Child(call)
}
