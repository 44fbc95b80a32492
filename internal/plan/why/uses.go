package why

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/tfproto"
)

// use is a reference, with what the expression around it tells.
type use struct {
	eval.Reference
	// attribute is the first name after the reference and any index or splat. It is empty if the whole is used.
	attribute string
	// byOwnKey says that the index is count.index or each.key.
	byOwnKey bool
}

// instance gives the one instance that is meant, if that is known.
func (u use) instance(in scope) (addrs.InstanceKey, bool) {
	if u.byOwnKey && in.key.Kind() != addrs.KindNone {
		return in.key, true
	}
	return u.Key, u.Key.Kind() != addrs.KindNone
}

// usesOf takes traversals, and an expression that they may lie in.
func usesOf(traversals []hcl.Traversal, around hcl.Expression) []use {
	node, _ := around.(hclsyntax.Node)
	return usesIn(traversals, node)
}

func usesIn(traversals []hcl.Traversal, around hclsyntax.Node) (uses []use) {
	following, byOwnKey := map[hcl.Range]hcl.Traversal{}, map[hcl.Range]bool{}
	if around != nil {
		_ = hclsyntax.VisitAll(around, func(node hclsyntax.Node) hcl.Diagnostics { // The visitor reports nothing.
			switch node := node.(type) {
			case *hclsyntax.IndexExpr:
				key, _ := hcl.AbsTraversalForExpr(node.Key)
				byOwnKey[node.Collection.Range()] = len(key) == 2 &&
					(key.RootName() == "count" || key.RootName() == "each" && firstName(key[1:]) == "key")
			case *hclsyntax.RelativeTraversalExpr:
				if index, ok := node.Source.(*hclsyntax.IndexExpr); ok {
					following[index.Collection.Range()] = node.Traversal
				}
			case *hclsyntax.SplatExpr:
				if each, ok := node.Each.(*hclsyntax.RelativeTraversalExpr); ok {
					following[node.Source.Range()] = each.Traversal
				}
			}
			return nil
		})
	}
	for _, traversal := range traversals {
		ref, diags := eval.ParseReference(traversal)
		if diags.HasErrors() {
			continue
		}
		u := use{Reference: ref, attribute: firstName(ref.Rest)}
		if len(ref.Rest) == 0 && ref.Output == "" && ref.Key.Kind() == addrs.KindNone {
			u.attribute, u.byOwnKey = firstName(following[traversal.SourceRange()]), byOwnKey[traversal.SourceRange()]
		}
		uses = append(uses, u)
	}
	return uses
}

func firstName(traversal hcl.Traversal) string {
	if len(traversal) == 0 {
		return ""
	}
	attribute, _ := traversal[0].(hcl.TraverseAttr)
	return attribute.Name
}

// argument is what a resource's block has under one name, as an argument or as blocks.
type argument struct {
	isSet bool
	at    hcl.Range
	uses  []use
}

type argumentKey struct {
	block *config.Resource
	name  string
}

// argument takes no name for the whole body.
func (t *Tracer) argument(block *config.Resource, name string) argument {
	key := argumentKey{block, name}
	if _, found := t.arguments[key]; !found {
		t.arguments[key] = t.findArgument(block, name)
	}
	return t.arguments[key]
}

func (t *Tracer) findArgument(block *config.Resource, name string) argument {
	a := argument{at: block.Range}
	schema, err := t.schemas.Resource(block.Provider, block.Addr)
	if err != nil || block.Body == nil {
		return a
	}
	part := schema.Block
	if name != "" {
		part = &tfproto.Block{}
		if attribute := schema.Block.Attributes[name]; attribute != nil {
			part.Attributes = map[string]*tfproto.Attribute{name: attribute}
		} else if nested := schema.Block.Blocks[name]; nested != nil {
			part.Blocks = map[string]*tfproto.NestedBlock{name: nested}
		}
	}
	native, _ := block.Body.(hclsyntax.Node)
	a.uses = usesIn(body.NewDecoder(part).Traversals(block.Body), native)

	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	if attribute := content.Attributes[name]; attribute != nil {
		a.isSet, a.at = true, attribute.Range
		return a
	}
	content, _, _ = block.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: name}, {Type: "dynamic", LabelNames: []string{"type"}},
	}})
	for _, nested := range content.Blocks {
		if !a.isSet && (nested.Type == name || nested.Labels[0] == name) {
			a.isSet, a.at = true, nested.DefRange
		}
	}
	return a
}
