package syntax

import (
	"errors"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	hclstrconv "github.com/hashicorp/hcl/hcl/strconv"
	"github.com/hashicorp/hcl/hcl/token"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// ParseOld reads a file as Terraform 0.11 did. Its lines must end in LF.
func ParseOld(name, text string) (*File, hcl.Diagnostics) {
	if IsJSON(name) {
		return parseJSON(name, text)
	}
	file := &File{Editor: Editor{Text: text}, Name: name}
	parsed, err := parser.Parse(endHeredocsEarly(text))
	if err == nil {
		r := oldReader{text: text}
		file.Root = r.object(Span{0, len(text)}, parsed.Node.(*ast.ObjectList))
		err = r.err
	}
	if err == nil {
		return file, nil
	}
	var at Span
	if placed, ok := errors.AsType[*parser.PosError](err); ok {
		at, err = Span{placed.Pos.Offset, placed.Pos.Offset + 1}, placed.Err
	}
	return nil, diag.ErrorAt(file.Range(at), "Invalid Terraform 0.11 syntax", "%s.", err)
}

// oldReader keeps the first error in a literal, which HCL 1's parser does not look into.
type oldReader struct {
	text string
	err  error
}

func (r *oldReader) object(span Span, list *ast.ObjectList) *Node {
	node := &Node{Kind: Object, Span: span}
	for _, old := range list.Items {
		item := &Item{Assigned: old.Assign.IsValid(), Value: r.node(old.Val)}
		for _, key := range old.Keys {
			literal := r.literal(key.Token)
			item.Keys = append(item.Keys, Key{literal.Span, literal.Text})
		}
		item.Span = Span{item.Keys[0].Start, item.Value.End}
		node.Items = append(node.Items, item)
	}
	return node
}

func (r *oldReader) node(old ast.Node) *Node {
	switch old := old.(type) {
	case *ast.ObjectType:
		return r.object(Span{old.Lbrace.Offset, old.Rbrace.Offset + 1}, old.List)
	case *ast.ListType:
		node := &Node{Kind: List, Span: Span{old.Lbrack.Offset, old.Rbrack.Offset + 1}}
		for _, element := range old.List {
			node.Elements = append(node.Elements, r.node(element))
		}
		return node
	default:
		return r.literal(old.(*ast.LiteralType).Token)
	}
}

func (r *oldReader) literal(t token.Token) *Node {
	node := &Node{Kind: String, Span: Span{t.Pos.Offset, t.Pos.Offset + len(t.Text)}, Text: t.Text}
	var err error
	switch t.Type {
	case token.BOOL:
		node.Kind = Bool
	case token.NUMBER:
		var n int64
		n, err = strconv.ParseInt(t.Text, 0, 64)
		node.Kind, node.Text = Number, strconv.FormatInt(n, 10)
	case token.FLOAT:
		node.Kind = Number
		node.Text, err = decimal(t.Text)
	case token.STRING:
		node.Text, err = hclstrconv.Unquote(t.Text)
	case token.HEREDOC:
		t.Text = r.text[node.Start:min(node.End, len(r.text))]
		node.Text = t.Value().(string)
		node.End = node.Start + len(strings.TrimSuffix(t.Text, "\n"))
	}
	if err != nil && r.err == nil {
		r.err = &parser.PosError{Pos: t.Pos, Err: errors.New("this is not a valid " + strings.ToLower(t.Type.String()))}
	}
	return node
}

// decimal writes a number as 0.11 did when it made a string of it.
func decimal(number string) (string, error) {
	if !strings.ContainsAny(number, ".eE") {
		return number, nil
	}
	f, err := strconv.ParseFloat(number, 64)
	return strconv.FormatFloat(f, 'f', -1, 64), err
}
