// Package body evaluates the content of a block against a provider's schema.
//
// A body's syntax is matched with the schema once, and each instance only evaluates the expressions.
package body

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// Decoder evaluates bodies that have one schema. It is safe for concurrent use.
type Decoder struct {
	root *layout
	// forms has the *form of each body seen so far.
	forms sync.Map
}

// NewDecoder prepares for a schema. Nested blocks are prepared when they are first used.
func NewDecoder(block *tfproto.Block) *Decoder {
	return &Decoder{root: newLayout(block, allowsAttributesAsBlocks(block))}
}

// Decode gives the body's value, with its marks. Also with errors it is of the schema's type.
func (d *Decoder) Decode(body hcl.Body, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var e evaluation
	value := e.object(d.form(body), frame{scope: scope})
	return value, e.diags
}

// Traversals gives the references in the body. The iterators of dynamic blocks are none.
func (d *Decoder) Traversals(body hcl.Body) []hcl.Traversal {
	var traversals []hcl.Traversal
	d.form(body).walk(nil, func(expr hcl.Expression, iterators []string) {
		for _, traversal := range expr.Variables() {
			if !slices.Contains(iterators, traversal.RootName()) {
				traversals = append(traversals, traversal)
			}
		}
	})
	return traversals
}

func (d *Decoder) form(body hcl.Body) *form {
	if body == nil || !reflect.ValueOf(body).Comparable() {
		return d.root.match(cmp.Or(body, hcl.EmptyBody()))
	}
	known, ok := d.forms.Load(body)
	if !ok {
		known, _ = d.forms.LoadOrStore(body, d.root.match(body))
	}
	return known.(*form)
}
