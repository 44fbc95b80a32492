package configup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
	"github.com/tfhost/tfhost/tfproto"
)

const (
	remoteState  = "terraform_remote_state"
	templateFile = "template_file"
)

// blockSchema gives an empty schema where there is none, so that every argument is found missing.
func (p *pass) blockSchema(b block) *tfproto.Block {
	if b.Labels[0].Text == remoteState {
		return schemaOfTypes(map[string]cty.Type{
			"backend": cty.String, "workspace": cty.String, "environment": cty.String,
			"config": cty.Map(cty.DynamicPseudoType), "defaults": cty.Map(cty.String),
		})
	}
	if schema := p.schemaOf(b); schema != nil {
		return schema.Block
	}
	if b.Labels[0].Text == templateFile {
		// Its provider was never built for today's newer machines.
		return schemaOfTypes(map[string]cty.Type{"vars": cty.Map(cty.String)})
	}
	return &tfproto.Block{}
}

func (p *pass) resourceBlock(b block) {
	schema := p.blockSchema(b)
	for _, items := range groups(b.Body) {
		switch a, name := p.argument(b, items...), items[0].Name(); {
		case name == "count":
			a.assign(name, a.AsCount(a.translate(cty.DynamicPseudoType)))
		case name == "depends_on":
			a.renameReferences(dependency)
		case name == "provider":
			a.renameReferences(providerReference)
		case name == "lifecycle" || name == "connection":
			p.blocksBySchema(a, 0, builtinSchema(name))
		case name == "provisioner":
			p.blocksBySchema(a, 1, builtinSchema(name))
		case name == "template" && b.Labels[0].Text == templateFile:
			p.templateArgument(a)
		case name == "environment" && b.Labels[0].Text == remoteState:
			a.assign("workspace", a.translate(cty.String))
		default:
			p.bySchema(a, schema)
		}
	}
}

// builtinSchema has the arguments of Terraform's own blocks that are not strings.
func builtinSchema(name string) *tfproto.Block {
	schema := schemaOfTypes(map[string]cty.Type{
		"create_before_destroy": cty.Bool, "prevent_destroy": cty.Bool,
		"environment": cty.Map(cty.String),
		"inline":      cty.List(cty.String), "scripts": cty.List(cty.String), "interpreter": cty.List(cty.String),
		"port": cty.Number, "bastion_port": cty.Number,
		"agent": cty.Bool, "https": cty.Bool, "insecure": cty.Bool, "use_ntlm": cty.Bool,
	})
	schema.Attributes[anyOther] = &tfproto.Attribute{Type: cty.String}
	if name == "provisioner" {
		schema.Blocks = map[string]*tfproto.NestedBlock{"connection": {Block: *builtinSchema("connection")}}
	}
	return schema
}

// anyOther is the name of the attribute that stands for all that a schema does not list.
const anyOther = "*"

// bySchema writes the items of one name as an argument or as blocks. In 0.11 either spelling did for both.
func (p *pass) bySchema(a *argument, schema *tfproto.Block) {
	name, first := a.items[0].Name(), a.items[0]
	// The second stage renames it, but its form is that of what it becomes.
	if rule, renamed := p.findRule(a.block, name, changes.Renamed); renamed && !settable(schema, name) && settable(schema, rule.To) {
		name = rule.To
	}
	if nested := nestedSchema(schema, name); nested != nil {
		// No blocks leave the provider's value, where an empty list clears it.
		if schema.Attributes[name] != nil && first.Value.Kind == syntax.List && len(first.Value.Elements) == 0 {
			a.convert(cty.DynamicPseudoType)
			return
		}
		p.blocksBySchema(a, 0, nested)
		return
	}
	attribute := schema.Attributes[name]
	if attribute == nil {
		attribute = schema.Attributes[anyOther]
	}
	switch {
	case attribute != nil:
		a.assign(first.Name(), a.forAttribute(attribute.Type))
	// The second stage says that the provider no longer has it, or rewrites it. A bool stays as it is written.
	case first.Assigned && first.Value.Kind != syntax.List:
		a.convert(cty.DynamicPseudoType)
	case first.Assigned:
		a.convert(cty.String)
	default:
		p.blocksBySchema(a, 0, &tfproto.Block{})
	}
}

// forAttribute is the argument's value for an attribute of today's schema.
func (a *argument) forAttribute(ty cty.Type) interp.Value {
	name := a.items[0].Name()
	if _, isWord := a.pass.findRule(a.block, name, changes.BoolWord); isWord && ty == cty.String {
		return a.AsBoolWord(a.translate(cty.DynamicPseudoType))
	}
	v := a.translate(ty)
	if (ty.IsListType() || ty.IsSetType()) && v.Forms != 0 && !v.IsCollection() && !v.Opaque && v.Code != "null" {
		v = interp.Code("["+v.Code+"]", interp.ListOf(v.Type)).Filled()
	}
	if _, conflicts := a.pass.findRule(a.block, name, changes.NullIfEmpty); conflicts && a.block.Body.Item(name) == a.items[len(a.items)-1] {
		return interp.NullIfEmpty(v)
	}
	return v
}

func (p *pass) blocksBySchema(a *argument, labels int, schema *tfproto.Block) {
	for _, item := range a.items {
		if len(item.Blocks(labels)) < max(len(item.Value.Elements), 1) && (item.Value.Kind == syntax.String || len(item.Value.Elements) > 0) {
			p.argument(a.block, item).dynamicBlock(schema)
			continue
		}
		p.eachBlock(a.file, item, labels, func(b *syntax.Block) {
			for _, items := range groups(b.Body) {
				inner := p.argument(a.block, items...)
				inner.inProvisioner = a.inProvisioner || item.Name() == "provisioner" || item.Name() == "connection"
				p.bySchema(inner, schema)
			}
		})
	}
}

// dynamicBlock rewrites blocks that were given as a value, such as rule = ["${var.rules}"].
func (a *argument) dynamicBlock(schema *tfproto.Block) {
	item := a.items[0]
	v := a.translate(cty.String)
	for _, rule := range a.pass.rulesOf(a.block) {
		if old, within := strings.CutPrefix(rule.Attribute, item.Name()+"."); within && !strings.Contains(old, ".") && !settable(schema, old) {
			a.Note("The provider no longer takes %s in %s, so this block leaves it out. See whether the values have it.", old, item.Name())
		}
	}
	if v.Map != nil && v.List == nil {
		v.Code = "[" + v.Code + "]"
	}
	if !a.file.JSON {
		a.file.Replace(item.Span, dynamicBlock(item.Name(), v.Code, schema))
		return
	}
	a.file.Replace(item.Span, `"dynamic": `+dynamicBlockJSON(item.Name(), v.Code, schema))
}

// dynamicContent gives the expression for each argument of a generated block, and for each kind of block in it.
func dynamicContent(iterator string, schema *tfproto.Block) (arguments, blocks [][2]string) {
	lookup := func(name, otherwise string) [2]string {
		return [2]string{name, fmt.Sprintf("lookup(%s.value, %s, %s)", iterator, interp.Quote(name), otherwise)}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Attributes)) {
		switch attribute := schema.Attributes[name]; {
		case attribute.Required:
			arguments = append(arguments, [2]string{name, iterator + ".value." + name})
		case attribute.Optional && name != anyOther:
			arguments = append(arguments, lookup(name, "null"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Blocks)) {
		blocks = append(blocks, lookup(name, "[]"))
	}
	return arguments, blocks
}

func dynamicBlock(name, forEach string, schema *tfproto.Block) string {
	var content strings.Builder
	arguments, blocks := dynamicContent(name, schema)
	for _, argument := range arguments {
		content.WriteString(argument[0] + " = " + argument[1] + "\n")
	}
	for _, nested := range blocks {
		content.WriteString("\n" + dynamicBlock(nested[0], nested[1], &schema.Blocks[nested[0]].Block) + "\n")
	}
	return fmt.Sprintf("dynamic %q {\nfor_each = %s\n\ncontent {\n%s}\n}", name, forEach, &content)
}

func dynamicBlockJSON(name, forEach string, schema *tfproto.Block) string {
	var content []string
	arguments, blocks := dynamicContent(name, schema)
	for _, argument := range arguments {
		content = append(content, syntax.QuoteJSON(argument[0])+": "+syntax.QuoteJSON("${"+argument[1]+"}"))
	}
	for _, nested := range blocks {
		content = append(content, `"dynamic": `+dynamicBlockJSON(nested[0], nested[1], &schema.Blocks[nested[0]].Block))
	}
	return fmt.Sprintf(`{%q: {"for_each": %s, "content": {%s}}}`, name, syntax.QuoteJSON("${"+forEach+"}"), strings.Join(content, ", "))
}
