package configup

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// takeProviderBlocks removes from a module's provider blocks what belongs in required_providers:
// the version, and an empty block that only stands for a configuration that every caller passes.
func (m *module) takeProviderBlocks() {
	for b := range m.blocks("provider") {
		name := b.name()
		if alias := b.Body.TextOf("alias"); alias != "" {
			name += "." + alias
		}
		pinned := b.Body.Item("version")
		// An empty block in the root module, too, said nothing but its version.
		pointless := len(m.callers) == 0 && pinned != nil && name == b.name()
		switch alone := len(b.Item.Blocks(1)) == 1; {
		case alone && isEmptyProvider(b) && m.alwaysGets(name):
			b.file.Remove(b.Item)
			b.file.did("proxy provider blocks")
		case alone && isEmptyProvider(b) && pointless && !b.file.hasComments(b.Body):
			b.file.Remove(b.Item)
		case pinned != nil:
			b.file.Remove(pinned)
		}
		if pinned != nil {
			b.file.did("provider versions move to required_providers")
		}
	}
}

func isEmptyProvider(b block) bool {
	return !slices.ContainsFunc(b.Body.Items, func(item *syntax.Item) bool { return item.Name() != "alias" && item.Name() != "version" })
}

func (f *file) hasComments(body *syntax.Node) bool {
	comments, _ := syntax.Gap(f.Source(body.Span)).Split()
	return comments != nil
}

// alwaysGets reports whether every call passes a provider configuration.
func (m *module) alwaysGets(name string) bool {
	return len(m.callers) > 0 && !slices.ContainsFunc(m.callers, func(call block) bool { return passedProviders(call)[name] == "" })
}

// aliases lists the configurations of a provider that a module must be passed.
func (m *module) aliases(name string) (aliases []string) {
	for _, e := range m.entries() {
		if item := e.Value.Item("configuration_aliases"); e.Name() == name && item != nil {
			for _, alias := range item.Value.Elements {
				aliases = append(aliases, alias.Text)
			}
		}
	}
	if len(m.callers) == 0 {
		return aliases
	}
	for _, passed := range slices.Sorted(maps.Keys(passedProviders(m.callers[0]))) {
		alias, ok := strings.CutPrefix(passed, name+".")
		ownBlock := slices.ContainsFunc(m.index["provider."+name], func(b block) bool {
			return b.Body.TextOf("alias") == alias && (!isEmptyProvider(b) || len(b.Item.Blocks(1)) > 1)
		})
		if ok && !ownBlock && m.alwaysGets(passed) && !slices.Contains(aliases, passed) {
			aliases = append(aliases, passed)
		}
	}
	return aliases
}

// hasDatedRequirements reports whether a module's required_providers are in a form of 0.12, or lack a needed source.
func (t *Tree) hasDatedRequirements(m *module) bool {
	return len(m.ownProviderLists()) > 1 ||
		slices.ContainsFunc(m.entries(), func(e entry) bool { return e.Value.Kind != syntax.Object }) ||
		slices.ContainsFunc(m.providerNames(), func(name string) bool {
			_, declared := t.declaredIn(m, name)
			return !declared && m.isRoot && t.providerFor(m, name) != addrs.ImpliedProvider(t.Registry, name)
		})
}

// versionsFile is where required_providers is by custom.
const versionsFile = "versions.tf"

// ownProviderLists puts first the block that is to stay.
func (m *module) ownProviderLists() []entry {
	lists := slices.DeleteFunc(slices.Collect(m.providerLists()), func(e entry) bool { return e.file.isOverride() })
	if i := slices.IndexFunc(lists, func(e entry) bool { return path.Base(e.file.Name) == versionsFile }); i > 0 {
		lists[0], lists[i] = lists[i], lists[0]
	}
	return lists
}

// requirement is an entry of required_providers as it should be.
type requirement struct {
	name, source, version string
	aliases               []string
}

func (t *Tree) requirement(m *module, name string) (r requirement, outdated string) {
	provider := t.providerFor(m, name)
	r = requirement{name: name, source: strings.TrimPrefix(provider.String(), t.Registry+"/"), aliases: m.aliases(name)}
	r.version = strings.Join(slices.Compact(m.constraints(name)), ", ")
	if release := t.providers[provider].Version; outgrown(r.version, release) {
		parts := strings.Split(release, ".")
		outdated, r.version = r.version, "~> "+strings.Join(parts[:min(2, len(parts))], ".")
	}
	return r, outdated
}

func (r requirement) write(f *file) string {
	members := []string{f.argument("source", syntax.QuoteJSON(r.source))}
	if r.version != "" {
		members = append(members, f.argument("version", syntax.QuoteJSON(r.version)))
	}
	if r.aliases != nil {
		var aliases []string
		for _, alias := range r.aliases {
			aliases = append(aliases, f.keyword(alias))
		}
		members = append(members, f.argument("configuration_aliases", "["+strings.Join(aliases, ", ")+"]"))
	}
	if f.JSON {
		return "{" + strings.Join(members, ", ") + "}"
	}
	return "{\n" + strings.Join(members, "\n") + "\n}"
}

func (t *Tree) satisfies(m *module, e entry, r requirement) bool {
	_, declared := t.declaredIn(m, r.name)
	listed := 0
	if item := e.Value.Item("configuration_aliases"); item != nil {
		listed = len(item.Value.Elements)
	}
	return declared && e.constraint() == r.version && listed == len(r.aliases)
}

// writeRequirements gives a module one required_providers block, with a source for every provider.
func (t *Tree) writeRequirements(m *module) {
	names := slices.DeleteFunc(m.providerNames(), func(name string) bool { return t.providerFor(m, name).IsBuiltin() })
	lists := m.ownProviderLists()
	if len(names) == 0 {
		return
	}
	f, body := t.homeOfRequirements(m, lists)
	var added []string
	for _, name := range names {
		r, outdated := t.requirement(m, name)
		if outdated != "" {
			f.did("provider %s: %q is now %q, as no release that the old constraint allows is at hand and still runs", name, outdated, r.version)
		}
		if len(lists) == 0 || body.Item(name) == nil {
			added = append(added, f.argument(name, r.write(f)))
			f.did("required_providers")
		} else if item := body.Item(name); !t.satisfies(m, entry{Item: item}, r) {
			f.Replace(item.Value.Span, r.write(f))
			f.did("required_providers")
		}
	}
	if len(lists) == 0 {
		text := "required_providers {\n" + strings.Join(added, "\n") + "\n}"
		if body == f.Root {
			text = "terraform {\n" + text + "\n}"
		} else if len(body.Items) > 0 {
			text = "\n" + text
		}
		f.Append(body, text)
		return
	}
	for _, text := range added {
		f.Append(body, text)
	}
	for _, extra := range lists[1:] {
		if len(extra.settings.Body.Items) == 1 && len(extra.settings.Item.Blocks(0)) == 1 {
			extra.file.Remove(extra.settings.Item)
		} else {
			extra.file.Remove(extra.list.Item)
		}
		extra.file.did("required_providers moves to %s, as a module may have only one", f.Name)
	}
}

// homeOfRequirements gives the required_providers block; or else the terraform block of a file that changes anyway,
// or of versions.tf; or else versions.tf itself, which is made if need be.
func (t *Tree) homeOfRequirements(m *module, lists []entry) (*file, *syntax.Node) {
	if len(lists) > 0 {
		return lists[0].file, lists[0].list.Body
	}
	name := path.Join(m.dir, versionsFile)
	for _, b := range m.settings {
		if f := b.file; !f.JSON && !f.isOverride() && (f.changed || f.Edited() || f.Name == name) {
			return f, b.Body
		}
	}
	for _, f := range m.files {
		if f.Name == name {
			return f, f.Root
		}
	}
	empty, _ := syntax.Parse(name, "") // No text is valid.
	m.files = append(m.files, &file{File: empty, module: m})
	return m.files[len(m.files)-1], empty.Root
}
