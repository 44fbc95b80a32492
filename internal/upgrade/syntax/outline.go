// Package syntax reads HCL 1, HCL 2 and JSON into one kind of tree that knows where each part lies, and edits
// the text in place. What is not edited stays byte for byte, so comments, order and blank lines survive.
package syntax

import (
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// Contains reports whether an offset lies in the span.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset < s.End }

// SpanOf gives the bytes of an HCL range.
func SpanOf(r hcl.Range) Span { return Span{r.Start.Byte, r.End.Byte} }

// Kind is what a node is.
type Kind uint8

// The kinds of node. An Object is a block's body or a map; an Expression is what only HCL 2 can write.
const (
	Object Kind = iota
	List
	String
	Number
	Bool
	Null
	Expression
)

// Node is a value or a body.
type Node struct {
	Span
	Kind Kind
	// Text is a string's content without its syntax's escapes, a number in decimal, or an expression's source.
	Text     string
	Items    []*Item
	Elements []*Node
	// Expr is set for every value in HCL 2.
	Expr hclsyntax.Expression
}

// Key is a name or a label.
type Key struct {
	Span
	Text string
}

// Item is an argument, a block or a map's entry.
type Item struct {
	Span
	// Keys has the name, then any labels.
	Keys []Key
	// Assigned is set if "=" or ":" follows the keys.
	Assigned bool
	Value    *Node
}

// Name is the item's first key.
func (i *Item) Name() string { return i.Keys[0].Text }

// Block is a body with its labels.
type Block struct {
	// Item is where the block is written, perhaps with others.
	Item   *Item
	Labels []Key
	Body   *Node
}

// Blocks reads an item as blocks with so many labels. In HCL 1 and JSON a label may be a level of
// nesting, and several blocks may be a list.
func (i *Item) Blocks(labels int) []Block {
	var blocks []Block
	var descend func(keys []Key, node *Node)
	descend = func(keys []Key, node *Node) {
		for _, element := range node.Elements {
			descend(keys, element)
		}
		switch {
		case node.Kind != Object:
		case len(keys) >= labels:
			blocks = append(blocks, Block{Item: i, Labels: keys, Body: node})
		default:
			for _, inner := range node.Items {
				descend(slices.Concat(keys, inner.Keys), inner.Value)
			}
		}
	}
	descend(i.Keys[1:], i.Value)
	return blocks
}

// Blocks yields a body's blocks of one type.
func (n *Node) Blocks(name string, labels int) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for _, item := range n.Items {
			if item.Name() != name {
				continue
			}
			for _, block := range item.Blocks(labels) {
				if !yield(block) {
					return
				}
			}
		}
	}
}

// Item gives the last item of that name, or nil.
func (n *Node) Item(name string) *Item {
	for _, item := range slices.Backward(n.Items) {
		if item.Name() == name {
			return item
		}
	}
	return nil
}

// TextOf gives the text of an argument, or nothing.
func (n *Node) TextOf(name string) string {
	if item := n.Item(name); item != nil {
		return item.Value.Text
	}
	return ""
}

// Walk visits n and the nodes below it, but not those below a node for which visit gives false.
func (n *Node) Walk(visit func(*Node) bool) {
	if !visit(n) {
		return
	}
	for _, item := range n.Items {
		item.Value.Walk(visit)
	}
	for _, element := range n.Elements {
		element.Walk(visit)
	}
}

// File is a parsed text and the edits made to it.
type File struct {
	Editor
	Name string
	JSON bool
	Root *Node

	inside map[*Node]*Editor
}

// IsJSON reports whether a file of that name is in JSON syntax.
func IsJSON(name string) bool { return strings.HasSuffix(name, ".json") }

// Range gives a span's place, for a diagnostic.
func (f *File) Range(span Span) hcl.Range {
	return hcl.Range{Filename: f.Name, Start: position(f.Text, span.Start), End: position(f.Text, span.End)}
}

func position(text string, offset int) hcl.Pos {
	before := text[:min(offset, len(text))]
	return hcl.Pos{Byte: len(before), Line: 1 + strings.Count(before, "\n"), Column: len(before) - strings.LastIndexByte(before, '\n')}
}
