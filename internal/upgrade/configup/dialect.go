package configup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// Dialect is one of the two languages. Much is valid in both, and not always with one meaning: "${7 / 2}" is 3 or 3.5.
type Dialect uint8

// The languages: that of Terraform 0.11 and before, and that of 0.12 and since.
const (
	Unknown Dialect = iota
	Old
	Modern
)

// evidence is what some files say about their language.
type evidence struct {
	old, modern bool
	// oldStyle is set by what is valid in both, but what only 0.11 needed.
	oldStyle bool
}

func (e evidence) and(o evidence) evidence {
	return evidence{e.old || o.old, e.modern || o.modern, e.oldStyle || o.oldStyle}
}

// NoteState tells of a root's state: the release that wrote it, and whether it holds the directory's absolute path.
func (t *Tree) NoteState(root, release string, hasPath bool) {
	m := t.root(root)
	m.absolutePaths = m.absolutePaths || hasPath
	if written, err := version.NewVersion(cmp.Or(release, "0.6")); err == nil {
		m.stateRelease = newer(m.stateRelease, written.Core())
	}
}

// newer takes nil for no release.
func newer(a, b *version.Version) *version.Version {
	if a == nil || b != nil && b.GreaterThan(a) {
		return b
	}
	return a
}

func isBefore(written *version.Version, release string) bool {
	return written != nil && written.LessThan(version.Must(version.NewVersion(release)))
}

// chooseDialects settles each file's language: by itself if it can be, else by its module, the state or the tree.
func (t *Tree) chooseDialects() (diags hcl.Diagnostics) {
	ofFile, ofModule := map[*file]evidence{}, map[*module]evidence{}
	var ofTree evidence
	for _, m := range t.modules {
		for _, f := range m.files {
			ofFile[f] = t.examine(f)
			ofModule[m], ofTree = ofModule[m].and(ofFile[f]), ofTree.and(ofFile[f])
		}
	}
	for _, m := range t.modules {
		isOld, guessed := t.isOld(m, ofModule, ofTree)
		if guessed && diags == nil {
			diags = diag.Warningf("Read as Terraform 0.11", "The files are valid in 0.11 and in 0.12, and no state tells which "+
				"they were used with. They have 0.11's style, so they get its meaning. If that is wrong, say -from=0.12.")
		}
		for _, f := range m.files {
			f.setOld(f.onlyOld || !ofFile[f].modern && (isOld || ofFile[f].old))
		}
	}
	for _, f := range t.varFiles {
		rootIsOld := slices.ContainsFunc(f.module.files, func(f *file) bool { return f.isOld })
		hasBlock := slices.ContainsFunc(f.Root.Items, func(item *syntax.Item) bool { return !item.Assigned })
		f.setOld(f.onlyOld || f.asOld != nil && (rootIsOld || hasBlock))
	}
	t.link()
	return diags
}

func (f *file) setOld(isOld bool) {
	f.isOld, f.wasOld = isOld, isOld
	if isOld {
		f.File = f.asOld
	}
}

func (t *Tree) isOld(m *module, ofModule map[*module]evidence, tree evidence) (isOld, guessed bool) {
	module := ofModule[m]
	var callers evidence
	var written *version.Version
	for caller := range m.withCallers() {
		callers, written = callers.and(ofModule[caller]), newer(written, caller.stateRelease)
	}
	from := t.From
	switch {
	case from != Unknown:
	case isBefore(written, "0.12"):
		from = Old
	case isBefore(written, "0.15"):
		from = Modern
	}
	switch {
	case from == Modern:
		return false, false
	case module.old || module.modern:
		return module.old, false
	case from == Old || tree.old:
		// An upgraded module has no old style left, so a second run leaves it alone.
		return module.oldStyle || tree.old || !tree.modern, false
	}
	// A called module says nothing of its caller: it may have been upgraded together with another one.
	guessed = tree.oldStyle && !tree.modern || callers.oldStyle && !callers.modern && written == nil
	return guessed, guessed
}

func (t *Tree) examine(f *file) evidence {
	if f.asOld == nil || f.onlyOld {
		return evidence{old: f.onlyOld, modern: !f.onlyOld}
	}
	var e evidence
	for _, item := range f.asOld.Root.Items {
		for _, b := range item.Blocks(labelCount(item.Name())) {
			e = e.and(t.examineBlock(block{b, f}))
		}
	}
	// JSON has no other style.
	e.oldStyle = e.oldStyle && !f.JSON
	return e
}

func (t *Tree) examineBlock(b block) (e evidence) {
	kind := b.Item.Name()
	e.modern = !slices.Contains([]string{
		"resource", "data", "module", "variable", "output", "locals", "provider", "terraform", "atlas", "//",
	}, kind)
	e.old = slices.ContainsFunc(b.Labels, func(label syntax.Key) bool { return changes.ValidName(label.Text) != label.Text }) ||
		kind == "atlas" || kind == "variable" && variableName(b.name()) != b.name()
	for _, item := range b.Body.Items {
		switch name := item.Name(); {
		case kind == "variable" && name == "type":
			e.oldStyle = true
			e.modern = e.modern || !slices.Contains([]string{"string", "list", "map"}, item.Value.Text)
		case kind != "locals" && slices.Contains([]string{"for_each", "dynamic", "required_providers", "validation"}, name):
			e.modern = true
		case !item.Assigned && t.isArgument(b, name):
			e.old = true
		}
		if kind != "variable" {
			e = e.and(examineStrings(item.Value))
		}
	}
	return e
}

// isArgument reports whether a name in a block can only be an argument today.
func (t *Tree) isArgument(b block, name string) bool {
	switch b.Item.Name() {
	case "resource", "data":
		schema := t.schemaOf(b)
		return schema != nil && schema.Block.Attributes[name] != nil && !takesBlocks(schema.Block.Attributes[name])
	case "variable", "output":
		return name == "default" || name == "value"
	}
	return b.Item.Name() == "locals" || b.Item.Name() == "module" && name != "lifecycle"
}

func examineStrings(value *syntax.Node) (e evidence) {
	value.Walk(func(n *syntax.Node) bool {
		if n.Kind != syntax.String || !strings.Contains(n.Text, "${") {
			return true
		}
		_, err := interp.Parse(n.Text)
		expr, diags := hclsyntax.ParseTemplate([]byte(n.Text), "", hcl.InitialPos)
		_, wrapped := expr.(*hclsyntax.TemplateWrapExpr)
		e = e.and(evidence{old: err == nil && diags.HasErrors(), modern: err != nil, oldStyle: wrapped})
		return true
	})
	return e
}
