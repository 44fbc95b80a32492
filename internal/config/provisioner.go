package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// Provisioner is a provisioner block.
type Provisioner struct {
	Type string
	Body hcl.Body
	// Connection is the provisioner's own connection block, or nil.
	Connection                   hcl.Body
	OnDestroy, ContinueOnFailure bool
	Range                        hcl.Range
}

// provisioners decodes the connection and provisioner blocks of a resource or removed block.
func (d *decoder) provisioners(content *hcl.BodyContent) (connection hcl.Body, provisioners []*Provisioner) {
	for _, block := range content.Blocks.OfType("provisioner") {
		provisioners = append(provisioners, d.provisioner(block))
	}
	if block := d.single(content, "connection"); block != nil {
		connection = block.Body
		if slices.ContainsFunc(provisioners, func(p *Provisioner) bool { return p.OnDestroy }) {
			d.checkDestroyReferences(connection)
		}
	}
	return connection, provisioners
}

func (d *decoder) provisioner(block *hcl.Block) *Provisioner {
	content, rest := d.partialContent(block.Body, schema("when on_failure", "connection", "lifecycle", "_"))
	p := &Provisioner{
		Type:              block.Labels[0],
		Body:              d.withEscaped(content, rest),
		OnDestroy:         d.keyword(content.Attributes["when"], "create", "destroy") == "destroy",
		ContinueOnFailure: d.keyword(content.Attributes["on_failure"], "fail", "continue") == "continue",
		Range:             block.DefRange,
	}
	switch p.Type {
	case "chef", "habitat", "puppet", "salt-masterless":
		d.errorf(p.Range, "Removed provisioner",
			"The %q provisioner went with Terraform 0.14. Run its tool through local-exec or remote-exec.", p.Type)
	}
	d.reserved(content, "lifecycle")
	if connection := d.single(content, "connection"); connection != nil {
		p.Connection = connection.Body
	}
	if p.OnDestroy {
		d.checkDestroyReferences(p.Body)
		if p.Connection != nil {
			d.checkDestroyReferences(p.Connection)
		}
	}
	return p
}

// checkDestroyReferences refuses references to what may be gone by the time an object is destroyed.
func (d *decoder) checkDestroyReferences(body hcl.Body) {
	attrs, _ := body.JustAttributes()
	for _, attr := range sortedAttributes(attrs) {
		for _, traversal := range attr.Expr.Variables() {
			switch root := traversal.RootName(); {
			case root == "self", root == "path", root == "terraform", IsTofuAttribute(traversal), IsTypeKeyword(traversal):
			case startsWith(traversal, "count", "index"), startsWith(traversal, "each", "key"):
			default:
				d.errorf(traversal.SourceRange(), "Invalid reference from destroy provisioner",
					"A destroy provisioner and its connection can use only self, count.index, each.key, path and terraform. "+
						"Keep the value in an attribute of the resource, and read it through self.")
			}
		}
	}
}
