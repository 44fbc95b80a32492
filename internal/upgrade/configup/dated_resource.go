package configup

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
	"github.com/tfhost/tfhost/tfproto"
)

func (t *Tree) fixResource(b block) {
	b.file.unquote(b.Body.Item("provider"))
	for lifecycle := range b.Body.Blocks("lifecycle", 0) {
		if item := lifecycle.Body.Item("ignore_changes"); item != nil {
			t.fixIgnoreChanges(b, item)
		}
	}
	for provisioner := range b.Body.Blocks("provisioner", 1) {
		t.fixProvisioner(b, provisioner)
	}
	t.followRules(b)
}

// stillTakes reports whether an argument can be set, as a deprecated one can.
func (t *Tree) stillTakes(b block, name string) bool { return t.sectionOf(b).takes(name) }

func settable(schema *tfproto.Block, name string) bool {
	attribute := schema.Attributes[name]
	return schema.Blocks[name] != nil || attribute != nil && (attribute.Required || attribute.Optional)
}

func (t *Tree) checkResource(b block) {
	schema, provider := t.schemaOf(b), t.providerFor(b.file.module, providerName(b))
	switch {
	case provider.IsBuiltin():
	case t.providers[provider].Schema == nil:
		b.file.note(b.Item, "The provider %s cannot be had, so this block is converted without a schema. "+
			"Give required_providers its source, or remove the block.", provider.ForDisplay())
	case schema == nil:
		b.file.note(b.Item, "The provider no longer has the type %s. %s", b.Labels[0].Text,
			t.advice(b, "", "Its arguments are converted without a schema."))
	default:
		t.checkArguments(t.sectionOf(b), "count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection")
	}
}

// checkArguments marks what a provider no longer takes or now requires, where no rule says what became of it.
func (t *Tree) checkArguments(s section, known ...string) {
	const seeGuide = "Its upgrade guide says what replaces it."
	f, given := s.block.file, map[string]bool{}
	for _, item := range s.body.Items {
		name := item.Name()
		rule, changed := t.applicableRule(s, item)
		given[name], given[rule.To] = true, true
		attribute := s.schema.Attributes[name]
		switch {
		case name == "//" || name == "dynamic" || changed || slices.Contains(known, name):
		case !s.takes(name):
			f.note(item, "The provider no longer takes %s here. %s", name, t.advice(s.block, s.prefix+name, seeGuide))
		case attribute != nil && attribute.Type.IsPrimitiveType() && item.Value.Kind == syntax.Object:
			f.note(item, "%s is no longer a block. %s", name, t.advice(s.block, s.prefix+name, seeGuide))
		}
		for _, inner := range s.within(item) {
			t.checkArguments(inner)
		}
	}
	// A provider's arguments may come from the environment, and an override file has only some.
	if s.prefix != "" || len(f.module.index[resourceName(s.block)]) != 1 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.schema.Attributes)) {
		if s.schema.Attributes[name].Required && !given[name] {
			f.note(s.block.Item, "The provider now requires %s in %s. Give it the value that the object has.", name, resourceName(s.block))
		}
	}
}

// target gives the resource block that a reference is to.
func target(from block, r reference) (block, bool) {
	blocks := from.file.module.index[r.subject]
	if r.subject == "self" {
		blocks = []block{from}
	}
	if len(blocks) == 0 || resourceName(blocks[0]) == "" {
		return block{}, false
	}
	return blocks[0], true
}

// lacks reports whether a resource's schema has no such attribute.
func (t *Tree) lacks(resource block, attribute string) bool {
	schema := t.schemaOf(resource)
	return schema != nil && !schema.Type.HasAttribute(attribute)
}

func (t *Tree) fixReferences(b block, e expression) {
	for _, r := range e.references() {
		if r.subject == "terraform.env" {
			e.Replace(syntax.SpanOf(r.expr.Range()), "terraform.workspace")
			e.file.did("terraform.env is now terraform.workspace")
		}
		resource, ok := target(b, r)
		if !ok {
			continue
		}
		if rule, retyped := t.retyping(resource); retyped && r.subject != "self" {
			e.Replace(syntax.SpanOf(r.expr.Traversal[1].SourceRange()), "."+rule.To)
		}
		if r.attribute == nil || !t.lacks(resource, r.attribute.Name) {
			continue
		}
		if rule, known := t.findRule(resource, r.attribute.Name, changes.Removed, changes.Renamed); known && rule.To != "" {
			e.follow(r, resource, rule)
		}
	}
}

func (e expression) follow(r reference, resource block, rule changes.Rule) {
	end := r.attribute.SrcRange.End.Byte
	e.Replace(syntax.Span{Start: end - len(r.attribute.Name), End: end}, rule.To)
	e.file.did("%s.%s is now %s: %s", resource.Labels[0].Text, r.attribute.Name, rule.To, rule.Reason)
}

func (t *Tree) checkReferences(b block, e expression) {
	for _, r := range e.references() {
		resource, ok := target(b, r)
		if !ok || r.attribute == nil {
			continue
		}
		typeName, name := resource.Labels[0].Text, r.attribute.Name
		successor, _ := t.findRule(resource, name, changes.Removed, changes.Renamed)
		switch rule, redefined := t.findRule(resource, name, changes.Redefined); {
		case redefined && rule.To == "":
			e.file.note(e.item, "%s.%s has changed its meaning: %s.", typeName, name, rule.Reason)
		case redefined && e.file.wasOld:
			e.follow(r, resource, rule)
		case redefined:
			// Only 0.11 is sure to have run a provider from before the change.
			e.file.note(e.item, "%s.%s has changed its meaning: %s. For the old value, write %s.", typeName, name, rule.Reason, rule.To)
		case t.lacks(resource, name) && successor.To == "":
			e.file.note(e.item, "%s no longer has the attribute %s. %s", typeName, name, t.advice(resource, name, ""))
		}
	}
}

// fixIgnoreChanges turns flatmap keys and prefixes into references.
func (t *Tree) fixIgnoreChanges(b block, item *syntax.Item) {
	f := b.file
	if slices.ContainsFunc(item.Value.Elements, func(n *syntax.Node) bool { return n.Text == "*" }) {
		f.Replace(item.Value.Span, f.keyword("all"))
		f.did(quotedReferences)
		return
	}
	var all []string
	dropped := false
	for _, n := range item.Value.Elements {
		paths := t.ignoredPaths(b, item, n.Text)
		for i, path := range paths {
			paths[i] = f.keyword(path)
		}
		all, dropped = append(all, paths...), dropped || len(paths) == 0
		if code := strings.Join(paths, ", "); n.Kind == syntax.String && code != f.Source(n.Span) {
			f.Replace(n.Span, code)
			f.did(quotedReferences)
		}
	}
	if dropped {
		f.Replace(item.Value.Span, "["+strings.Join(all, ", ")+"]")
		f.did("ignore_changes no longer names an argument that is gone")
	}
}

func (t *Tree) ignoredPaths(b block, item *syntax.Item, key string) []string {
	schema, parts := t.schemaOf(b), strings.Split(strings.TrimSuffix(key, "."), ".")
	if schema == nil || strings.Contains(key, "[") {
		return []string{key}
	}
	if rule, changed := t.ruleFor(b, parts[0]); changed && !t.stillTakes(b, parts[0]) {
		if rule.Action != changes.Renamed && rule.Action != changes.Replaced {
			return nil
		}
		parts[0] = rule.To
	}
	if _, rewritten := t.findRule(b, parts[0], changes.Rewritten, changes.Repointed); rewritten && !t.stillTakes(b, parts[0]) {
		b.file.note(item, "%s is written in another way today. Name here what has taken its place.", parts[0])
		return []string{parts[0]}
	}
	if !schema.Type.HasAttribute(parts[0]) {
		return ignoredByPrefix(b.file, item, schema.Block, key)
	}
	// A key that is valid as it is stays, unless it goes on past a map's key.
	path := readPath(parts, schema.Type)
	if traversal, diags := hclsyntax.ParseTraversalAbs([]byte(key), "",
		hcl.InitialPos); !diags.HasErrors() && len(traversal) == len(path.steps) {
		return []string{strings.Join(parts, ".")}
	}
	// A count, or a member of a set, stands for the whole collection.
	if end := slices.IndexFunc(path.steps, func(step string) bool { return step == intoSet || step == counted || step == `["*"]` }); end >= 0 {
		if path.steps[end] == counted {
			b.file.note(item, "In 0.11 %q ignored entries that were added or removed. Today only the whole collection can be ignored.", key)
		}
		path.steps = path.steps[:end]
	}
	return []string{strings.TrimPrefix(path.after(""), ".")}
}

// ignoredByPrefix gives the arguments whose names start with a key, as 0.11 matched them.
func ignoredByPrefix(f *file, item *syntax.Item, schema *tfproto.Block, key string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(schema.ImpliedType().AttributeTypes())) {
		if strings.HasPrefix(name, key) && settable(schema, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		f.note(item, "%q is taken out of ignore_changes, as the resource has no such argument.", key)
	}
	return names
}
