package configup

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

func (t *Tree) fixProvisioner(resource block, provisioner syntax.Block) {
	f := resource.file
	f.unquote(provisioner.Body.Item("when"))
	f.unquote(provisioner.Body.Item("on_failure"))
	connections := slices.Concat(itemsNamed(resource.Body, "connection"), itemsNamed(provisioner.Body, "connection"))
	switch name := provisioner.Labels[0].Text; name {
	case "local-exec":
	case "file", "remote-exec":
		if connections == nil {
			f.note(provisioner.Item, "Providers no longer supply a connection. Add a connection block with a host.")
		}
	default:
		f.note(provisioner.Item, "The %s provisioner is gone. Run its client with remote-exec.", name)
	}
	for _, item := range connections {
		for _, connection := range item.Blocks(0) {
			t.supplyHost(resource, connection)
		}
	}
	if provisioner.Body.TextOf("when") == "destroy" {
		for _, item := range slices.Concat(provisioner.Body.Items, itemsNamed(resource.Body, "connection")) {
			if item.Name() != "when" && item.Name() != "on_failure" {
				f.eachExpression(item, func(e expression) { t.confineToSelf(resource, e) })
			}
		}
	}
}

// supplyHost gives a connection the host that it now needs, and that the provider used to supply.
func (t *Tree) supplyHost(resource block, connection syntax.Block) {
	f := resource.file
	const message = "A connection now needs a host, which the provider used to supply. Check that it has the right one."
	if connection.Body.Item("host") != nil || f.notes[note{connection.Item, Marker + message}] {
		return
	}
	for shared := range resource.Body.Blocks("connection", 0) {
		if host := shared.Body.Item("host"); host != nil {
			f.Append(connection.Body, f.argument("host", f.Source(host.Value.Span)))
			f.did("a provisioner's connection repeats the resource's host")
			return
		}
	}
	f.note(connection.Item, message)
	var addresses []string
	for _, name := range []string{"public_ip", "private_ip", "ipv4_address", "access_ip_v4", "ip_address"} {
		if t.schemaOf(resource) != nil && !t.lacks(resource, name) {
			addresses = append(addresses, "self."+name)
		}
	}
	code := strings.Join(addresses, ", ")
	if len(addresses) > 1 {
		code = "coalesce(" + code + ")"
	}
	if f.JSON {
		code = syntax.QuoteJSON("${" + code + "}")
	}
	if addresses != nil {
		f.Append(connection.Body, f.argument("host", code))
	}
}

// confineToSelf rewrites the references of a destroy provisioner, which may now refer to its own object only.
func (t *Tree) confineToSelf(resource block, e expression) {
	for _, r := range e.references() {
		span := syntax.SpanOf(r.expr.Range())
		source := e.Source(span)
		root, _, _ := strings.Cut(r.subject, ".")
		if slices.Contains([]string{"self", "path", "terraform", "count"}, root) || r.subject == "each.key" {
			continue
		}
		if own := ownCopy(resource, source); own != "" {
			e.Replace(span, own)
			e.file.did("destroy provisioners refer to self")
		} else if constant := t.constant(resource.file.module, source, 0); constant != nil {
			e.inline(span, constant)
			e.file.note(e.item,
				"A destroy provisioner can no longer refer to %s, so its present value is written out. Keep the two in step.", source)
		} else {
			e.file.note(e.item,
				"A destroy provisioner can no longer refer to %s. Keep the value in the resource, as in triggers, and use self.", source)
		}
	}
}

// ownCopy gives the reference to an argument or a map entry of the resource that is set to the same expression.
func ownCopy(resource block, source string) string {
	if rest, ok := strings.CutPrefix(source, resourceName(resource)+"."); ok {
		return "self." + rest
	}
	same := func(n *syntax.Node) bool {
		return n.Kind == syntax.Expression && n.Text == source || n.Text == `"${`+source+`}"` || n.Text == "${"+source+"}"
	}
	for _, item := range resource.Body.Items {
		if !item.Assigned || slices.Contains([]string{"count", "for_each", "provisioner", "connection"}, item.Name()) {
			continue
		}
		if same(item.Value) {
			return "self." + item.Name()
		}
		for _, entry := range item.Value.Items {
			if same(entry.Value) {
				return "self." + item.Name() + readPath([]string{entry.Name()}, cty.DynamicPseudoType).after("")
			}
		}
	}
	return ""
}

// constant gives the one literal that a variable or a local value is set to in the module files. One from a variables file may be a secret.
func (t *Tree) constant(m *module, name string, depth int) *syntax.Node {
	variable, isVariable := strings.CutPrefix(name, "var.")
	if isVariable && slices.ContainsFunc(t.varFilesOf(m), func(f *file) bool { return f.Root.Item(variable) != nil }) {
		return nil
	}
	var found *syntax.Node
	for _, source := range m.givers(name) {
		node := source.item.Value
		if node.Kind == syntax.Expression && depth < len(t.modules)+10 && !isLiteral(node) {
			node = t.constant(source.block.file.module, node.Text, depth+1)
		}
		if node == nil || !isLiteral(node) || found != nil && found.Text != node.Text {
			return nil
		}
		found = node
	}
	return found
}

func isLiteral(n *syntax.Node) bool {
	_, literal := n.Expr.(*hclsyntax.LiteralValueExpr)
	return literal || n.Kind == syntax.String && !strings.Contains(n.Text, "${") || n.Kind == syntax.Number
}

// inline writes a constant in the place of a reference, and as plain text where that is a whole interpolation.
func (e expression) inline(span syntax.Span, constant *syntax.Node) {
	whole := strings.HasSuffix(e.Text[:span.Start], "${") && strings.HasPrefix(e.Text[span.End:], "}")
	switch {
	case whole && !strings.ContainsAny(constant.Text, "\"\\\n$%{"):
		e.Replace(syntax.Span{Start: span.Start - 2, End: span.End + 1}, constant.Text)
	case constant.Kind == syntax.String:
		e.Replace(span, interp.Quote(constant.Text))
	default:
		e.Replace(span, constant.Text)
	}
}
