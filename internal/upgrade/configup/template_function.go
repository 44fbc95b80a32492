package configup

import (
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// templateCall is a data source template_file that a local value with a call of templatefile can stand for.
type templateCall struct {
	block
	path hclsyntax.Expression
	// computed has the variables that the template does more with than to put them in its text.
	computed map[string]bool
}

func (c templateCall) local() string { return c.name() + "_rendered" }

// replaceTemplateFiles frees 0.11's modules of the template provider, which is archived. What a function
// might render in another way stays with the provider.
func (t *Tree) replaceTemplateFiles() {
	stillUsed, replaced := false, false
	for _, m := range t.modules {
		calls := map[string]templateCall{}
		for b := range m.blocks("data", "resource") {
			if call, ok := t.asTemplateCall(b); ok {
				calls[resourceName(b)] = call
			}
		}
		m.eachReference(func(_ expression, r reference) {
			if r.attribute == nil || r.attribute.Name != "rendered" {
				delete(calls, r.subject)
			}
		})
		m.eachReference(func(e expression, r reference) {
			if call, ok := calls[r.subject]; ok {
				e.referTo(call, r)
			}
		})
		for b := range m.blocks("data", "resource") {
			if call, ok := calls[resourceName(b)]; ok {
				call.write()
				replaced = true
			} else {
				stillUsed = stillUsed || providerName(b) == "template"
			}
		}
		for call := range m.blocks("module") {
			stillUsed = stillUsed || m.children[call.name()] == nil || call.Body.Item("providers") != nil
		}
	}
	for _, m := range t.modules {
		for _, b := range m.index["provider.template"] {
			if replaced && !stillUsed && b.file.wasOld && len(b.Item.Blocks(1)) == 1 {
				b.file.Remove(b.Item)
				b.file.did("the template provider is no longer needed")
			}
		}
	}
}

func (m *module) eachReference(visit func(expression, reference)) {
	for _, f := range m.files {
		for b := range f.blocks() {
			for _, item := range evaluatedItems(b) {
				f.eachExpression(item, func(e expression) {
					for _, r := range e.references() {
						visit(e, r)
					}
				})
				// Its references are still in quotes.
				if item.Name() == "depends_on" {
					for _, element := range item.Value.Elements {
						visit(expression{}, reference{subject: element.Text})
					}
				}
			}
		}
	}
}

func (t *Tree) asTemplateCall(b block) (templateCall, bool) {
	call, m := templateCall{block: b}, b.file.module
	if b.Item.Name() != "data" || b.Labels[0].Text != templateFile || !b.file.wasOld || b.file.JSON ||
		len(m.index[resourceName(b)]) > 1 || m.index["local."+call.local()] != nil {
		return call, false
	}
	for _, item := range b.Body.Items {
		switch item.Name() {
		case "count":
		case "vars":
			if item.Value.Kind != syntax.Object ||
				slices.ContainsFunc(item.Value.Items, func(entry *syntax.Item) bool { return !hclsyntax.ValidIdentifier(entry.Name()) }) {
				return call, false
			}
		case "template":
			if read, ok := item.Value.Expr.(*hclsyntax.FunctionCallExpr); ok && read.Name == "file" && len(read.Args) == 1 {
				call.path = read.Args[0]
			}
		default:
			return call, false
		}
	}
	text, found := t.templateAt(m, call.path)
	if !found {
		return call, false
	}
	var fits bool
	call.computed, fits = computedVariables(text)
	return call, fits
}

// templateAt gives the present text of the template at a path that is known.
func (t *Tree) templateAt(m *module, at hclsyntax.Expression) (string, bool) {
	if at == nil {
		return "", false
	}
	root := m.nearestRoot().dir
	known, diags := at.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"path": cty.ObjectVal(map[string]cty.Value{
		"module": cty.StringVal(fromTop + m.dir), "root": cty.StringVal(fromTop + root),
	})}})
	if diags.HasErrors() || known.Type() != cty.String || known.IsNull() {
		return "", false
	}
	name := m.fileName(known.AsString())
	if upgraded := t.templates[name]; upgraded != nil {
		return upgraded.Text, true
	}
	text, err := t.Dir.Read(name, config.MaxFileSize)
	return string(text), err == nil && !path.IsAbs(name)
}

// computedVariables reports false for a template that templatefile refuses, or need not make a string of.
func computedVariables(text string) (computed map[string]bool, fits bool) {
	parsed, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
	template, fits := parsed.(*hclsyntax.TemplateExpr)
	if diags.HasErrors() || !fits {
		return nil, false
	}
	each(template, func(call *hclsyntax.FunctionCallExpr) {
		fits = fits && call.Name != "list" && call.Name != "map"
	})
	computed = map[string]bool{}
	for _, part := range template.Parts {
		if _, isName := part.(*hclsyntax.ScopeTraversalExpr); !isName {
			for _, traversal := range part.Variables() {
				computed[traversal.RootName()] = true
			}
		}
	}
	return computed, fits
}

func (e expression) referTo(call templateCall, r reference) {
	const subjectSteps = 3
	subject := hcl.RangeBetween(r.expr.Traversal[0].SourceRange(), r.expr.Traversal[subjectSteps-1].SourceRange())
	e.Replace(syntax.SpanOf(subject), "local."+call.local())
	attribute := syntax.Span{Start: r.attribute.SrcRange.End.Byte - len(".rendered"), End: r.attribute.SrcRange.End.Byte}
	if call.Body.Item("count") != nil && e.Source(syntax.Span{Start: subject.End.Byte, End: attribute.Start}) == "[*]" {
		attribute.Start = subject.End.Byte
	}
	e.Replace(attribute, "")
}

func (c templateCall) write() {
	f, variables, comments := c.file, "{}", ""
	at := c.Body.Start + 1
	for _, item := range append(slices.Clip(c.Body.Items), &syntax.Item{Span: syntax.Span{Start: c.Body.End - 1}}) {
		found, _ := syntax.Gap(f.Text[at:item.Start]).Split()
		for _, comment := range found {
			comments += comment + "\n"
		}
		at = item.End
	}
	for _, item := range c.Body.Items {
		f.eachExpression(item, func(e expression) {
			for _, r := range e.references() {
				if r.subject == "count.index" {
					e.Replace(syntax.SpanOf(r.expr.Range()), "index")
				}
			}
		})
	}
	if vars := c.Body.Item("vars"); vars != nil {
		// The provider made a string of each.
		for _, entry := range vars.Value.Items {
			if _, isText := entry.Value.Expr.(*hclsyntax.TemplateExpr); c.computed[entry.Name()] && !isText {
				f.Insert(entry.Value.Start, "tostring(")
				f.Insert(entry.Value.End, ")")
			}
		}
		variables = f.Render(vars.Value.Span)
	}
	code := "templatefile(" + f.Render(syntax.SpanOf(c.path.Range())) + ", " + variables + ")"
	if count := c.Body.Item("count"); count != nil {
		code = "[for index in range(" + f.Render(count.Value.Span) + ") : " + code + "]"
	}
	f.Replace(c.Item.Span, "locals {\n"+comments+c.local()+" = "+code+"\n}")
	f.did("%s is now local.%s: the template provider is archived", resourceName(c.block), c.local())
}
