package configup

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// Requirements gives the providers that the configuration uses, each with its version constraints as they are written.
func (t *Tree) Requirements() map[addrs.Provider][]string {
	all := map[addrs.Provider][]string{}
	for _, m := range t.modules {
		for _, name := range m.providerNames() {
			if provider := t.providerFor(m, name); !provider.IsBuiltin() {
				all[provider] = append(all[provider], m.constraints(name)...)
			}
		}
	}
	return all
}

// entry is an item of a required_providers block.
type entry struct {
	*syntax.Item
	list, settings syntax.Block
	file           *file
}

func (e entry) constraint() string {
	if e.Value.Kind == syntax.Object {
		return e.Value.TextOf("version")
	}
	return e.Value.Text
}

// providerLists yields the required_providers blocks, as entries without an item.
func (m *module) providerLists() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for _, b := range m.settings {
			for list := range b.Body.Blocks("required_providers", 0) {
				if !yield(entry{list: list, settings: b.Block, file: b.file}) {
					return
				}
			}
		}
	}
}

func (m *module) entries() (entries []entry) {
	for e := range m.providerLists() {
		for _, e.Item = range e.list.Body.Items {
			if e.Name() != "//" {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// passedProviders gives the provider configurations that a module block passes, by the child's name for each.
func passedProviders(call block) map[string]string {
	passed := map[string]string{}
	for providers := range call.Body.Blocks("providers", 0) {
		for _, item := range providers.Body.Items {
			passed[item.Name()] = item.Value.Text
		}
	}
	return passed
}

// providerNames lists the local names of the providers that a module uses, is passed or passes on.
func (m *module) providerNames() []string {
	var references []string
	for b := range m.blocks("resource", "data", "ephemeral", "provider") {
		references = append(references, providerName(b))
	}
	for _, e := range m.entries() {
		references = append(references, e.Name())
	}
	for call := range m.blocks("module") {
		references = slices.AppendSeq(references, maps.Values(passedProviders(call)))
	}
	for _, call := range m.callers {
		references = slices.AppendSeq(references, maps.Keys(passedProviders(call)))
	}
	for i, reference := range references {
		references[i], _, _ = strings.Cut(reference, ".")
	}
	slices.Sort(references)
	return slices.Compact(references)
}

// constraints gives a module's version constraints for a provider, wherever they are written.
func (m *module) constraints(name string) (constraints []string) {
	for _, e := range m.entries() {
		if e.Name() == name {
			constraints = append(constraints, e.constraint())
		}
	}
	for _, b := range m.index["provider."+name] {
		constraints = append(constraints, b.Body.TextOf("version"))
	}
	return slices.DeleteFunc(constraints, func(constraint string) bool { return constraint == "" })
}

// providerFor gives the provider that a local name stands for: by the module's own source,
// the user's word, another module's source, or the table of those that have moved.
func (t *Tree) providerFor(m *module, name string) addrs.Provider {
	if provider, ok := t.declaredIn(m, name); ok {
		return provider
	}
	if provider, ok := t.Sources[name]; ok {
		return provider
	}
	for _, other := range t.modules {
		if provider, ok := t.declaredIn(other, name); ok {
			return provider
		}
	}
	if provider, ok := changes.MovedProvider(t.Registry, name); ok {
		return provider
	}
	return addrs.ImpliedProvider(t.Registry, name)
}

func (t *Tree) declaredIn(m *module, name string) (addrs.Provider, bool) {
	for _, e := range m.entries() {
		if e.Name() == name && e.Value.Item("source") != nil {
			provider, err := addrs.ParseProviderIn(t.Registry, e.Value.TextOf("source"))
			return provider, err == nil && !provider.IsLegacy()
		}
	}
	return addrs.Provider{}, false
}

// excludes reports whether a constraint is valid and rules a release out.
func excludes(constraint, release string) bool {
	constraints, err := version.NewConstraint(constraint)
	parsed, versionErr := version.NewVersion(release)
	return err == nil && versionErr == nil && !constraints.Check(parsed)
}

// outgrown reports whether a constraint rules a release out for being too new.
func outgrown(constraint, release string) bool {
	return excludes(constraint, release) && !slices.ContainsFunc(strings.Split(constraint, ","), func(part string) bool {
		return excludes(">= "+strings.TrimLeft(part, "<>=~! "), release)
	})
}

// excludesRelease reports whether a provider's release cannot have been the one in use.
func (t *Tree) excludesRelease(name, release string) bool {
	return slices.ContainsFunc(t.modules, func(m *module) bool {
		return slices.ContainsFunc(m.constraints(name), func(constraint string) bool { return excludes(constraint, release) })
	})
}
