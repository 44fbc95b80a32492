package configup

import (
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// groups gives a body's items by name. 0.11 let a map be written as several blocks.
func groups(body *syntax.Node) (all [][]*syntax.Item) {
	at := map[string]int{}
	for _, item := range body.Items {
		if i, seen := at[item.Name()]; seen {
			all[i] = append(all[i], item)
		} else if item.Name() != "//" {
			at[item.Name()], all = len(all), append(all, []*syntax.Item{item})
		}
	}
	return all
}

func (p *pass) configurationFile(f *file) {
	p.layOut(f, f.Root)
	for _, item := range f.Root.Items {
		kind := item.Name()
		if kind == "atlas" {
			f.setAside(item, "The atlas block is gone with the push command. To keep the state in HCP Terraform, write a cloud block.")
			continue
		}
		p.eachBlock(f, item, labelCount(kind), func(b *syntax.Block) {
			p.topLevel(block{*b, f})
			if len(b.Labels) == 0 {
				return
			}
			b.Labels = slices.Clone(b.Labels)
			label := &b.Labels[len(b.Labels)-1]
			valid := changes.ValidName(label.Text)
			if kind == "variable" {
				valid = variableName(label.Text)
			}
			if valid != label.Text && kind != "provider" {
				f.did("%s %q is now %q, as the old name is no longer valid", kind, label.Text, valid)
				label.Text = valid
			}
		})
	}
}

func (p *pass) topLevel(b block) {
	switch b.Item.Name() {
	case "variable":
		p.variableBlock(b)
	case "locals":
		for _, items := range groups(b.Body) {
			a := p.argument(b, items...)
			a.assign(changes.ValidName(items[0].Name()), p.stored(a, cty.DynamicPseudoType))
		}
	case "output":
		p.outputBlock(b)
	case "module":
		p.moduleBlock(b)
	case "provider":
		p.providerBlock(b)
	case "resource", "data":
		p.resourceBlock(b)
	default:
		p.settings(b.file, b.Body)
	}
}

// eachBlock translates the blocks in an item, and writes them in the one form that is left: a name, labels and braces.
func (p *pass) eachBlock(f *file, item *syntax.Item, labels int, translate func(*syntax.Block)) {
	blocks := item.Blocks(labels)
	// An empty list is no blocks. Anything else that holds none is wrong, and stays for the loader to refuse.
	if blocks == nil && item.Value.Kind != syntax.List {
		return
	}
	for i := range blocks {
		p.layOut(f, blocks[i].Body)
		translate(&blocks[i])
	}
	var written []string
	for _, b := range blocks {
		header := item.Name()
		for _, label := range b.Labels {
			header += " " + interp.Quote(label.Text)
			if f.JSON && f.Source(label.Span) != syntax.QuoteJSON(label.Text) {
				f.Replace(label.Span, syntax.QuoteJSON(label.Text))
			}
		}
		switch {
		case f.JSON:
		case b.Body == item.Value:
			f.Replace(syntax.Span{Start: item.Start, End: b.Body.Start}, header+" ")
			return
		default:
			written = append(written, header+" "+f.Render(b.Body.Span))
		}
	}
	if !f.JSON {
		f.Replace(item.Span, strings.Join(slices.Concat(f.commentsBetween(item.Value), written), "\n"))
	}
}

// commentsBetween gives the comments among a list's elements, for when the list is not written as it was.
func (f *file) commentsBetween(list *syntax.Node) (all []string) {
	if list.Kind != syntax.List || f.JSON {
		return nil
	}
	at := list.Start + 1
	for _, element := range append(slices.Clip(list.Elements), &syntax.Node{Span: syntax.Span{Start: list.End - 1}}) {
		comments, _ := syntax.Gap(f.Text[at:element.Start]).Split()
		all, at = append(all, comments...), element.End
	}
	return all
}

// layOut puts a body's items on lines of their own, with no commas, unless it is one argument on one line.
func (p *pass) layOut(f *file, body *syntax.Node) {
	if f.JSON || len(body.Items) == 0 {
		return
	}
	inner := syntax.Span{Start: body.Start + 1, End: body.End - 1}
	if body == f.Root {
		inner = body.Span
	}
	only := body.Items[0]
	oneLine := len(body.Items) == 1 && only.Assigned && only.Name() != "type" &&
		len(only.Blocks(0)) == 0 && !strings.Contains(f.Source(inner), "\n")
	for i := 0; i <= len(body.Items); i++ {
		span := inner
		if i > 0 {
			span.Start = body.Items[i-1].End
		}
		if i < len(body.Items) {
			span.End = body.Items[i].Start
		}
		gap := syntax.Gap(f.Source(span))
		_, plain := gap.Split()
		atEdgeOfFile := body == f.Root && (i == 0 || i == len(body.Items))
		if !gap.EndsLine() && !oneLine && !atEdgeOfFile {
			plain += "\n"
		}
		f.Replace(span, plain)
	}
}

func (p *pass) outputBlock(b block) {
	for _, items := range groups(b.Body) {
		switch a := p.argument(b, items...); items[0].Name() {
		case "value":
			v := p.stored(a, cty.DynamicPseudoType)
			if b.file.module.isRoot {
				v = a.AsText(v)
			}
			a.assign("value", v)
		case "depends_on":
			a.renameReferences(dependency)
		case "sensitive":
			a.convert(cty.Bool)
		default:
			p.literalArgument(b.file, items).convert(cty.String)
		}
	}
}

func (p *pass) moduleBlock(b block) {
	child := b.file.module.children[b.name()]
	var flagged []string
	for _, items := range groups(b.Body) {
		switch a, name := p.argument(b, items...), items[0].Name(); {
		case name == "source" && child != nil && !strings.HasPrefix(items[0].Value.Text, "."):
			a.assign(name, interp.StringLiteral("./"+path.Clean(items[0].Value.Text)))
		case name == "providers":
			a.renameReferences(providerReference)
		case isModuleSetting(name):
			p.literalArgument(b.file, items).convert(cty.String)
		case child != nil:
			p.assignSource(a, child, name, variableName(name))
		default:
			if name != variableName(name) {
				a.Note("A module's variable cannot be named %s today. Use the name that the upgraded module gives it.", name)
			}
			v := a.translate(cty.DynamicPseudoType)
			a.assign(variableName(name), v)
			if v.HasFlag() {
				flagged = append(flagged, name)
			}
		}
	}
	if flagged != nil {
		b.file.note(b.Body.Item(flagged[0]), `In 0.11 module %s got "1" or "0" for each true or false in %s. `+
			"Where its upgraded form still compares with those, pass them so.", b.name(), strings.Join(flagged, ", "))
	}
}

func (p *pass) providerBlock(b block) {
	schema := p.blockSchema(b)
	for _, items := range groups(b.Body) {
		switch a := p.argument(b, items...); items[0].Name() {
		case "alias":
			a.assign("alias", interp.StringLiteral(changes.ValidName(items[0].Value.Text)))
		case "version":
			p.literalArgument(b.file, items).convert(cty.String)
		default:
			p.bySchema(a, schema)
		}
	}
}

// settings translates a terraform block, where nothing was interpolated.
func (p *pass) settings(f *file, body *syntax.Node) {
	for _, items := range groups(body) {
		if name := items[0].Name(); name != "backend" && name != "workspaces" {
			p.literalArgument(f, items).convert(cty.DynamicPseudoType)
			continue
		}
		for _, item := range items {
			labels := 0
			if item.Name() == "backend" {
				labels = 1
			}
			p.eachBlock(f, item, labels, func(b *syntax.Block) { p.settings(f, b.Body) })
		}
	}
}

// dependency gives an entry of depends_on today's names, without the index or splat that 0.11 ignored.
func dependency(text string) string {
	parts := strings.Split(text, ".")
	name := 1
	if parts[0] == "data" {
		name = 2
	}
	if len(parts) <= name {
		return text
	}
	return strings.Join(parts[:name], ".") + "." + changes.ValidName(parts[name])
}

func providerReference(text string) string {
	if name, alias, ok := strings.Cut(text, "."); ok {
		return name + "." + changes.ValidName(alias)
	}
	return text
}
