package syntax

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// QuoteJSON writes a JSON string, with no more escapes than it needs.
func QuoteJSON(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}

func parseJSON(name, text string) (*File, hcl.Diagnostics) {
	file := &File{Editor: Editor{Text: text}, Name: name, JSON: true}
	r := jsonReader{text, jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))}
	root, err := r.node()
	if err == nil {
		if _, end := r.ReadToken(); root.Kind != Object || !errors.Is(end, io.EOF) {
			err = errors.New("the file must hold one object")
		}
	}
	if err != nil {
		at := r.next()
		return nil, diag.ErrorAt(file.Range(Span{at, at + 1}), "Invalid JSON", "%s.", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	file.Root = root
	return file, nil
}

type jsonReader struct {
	text string
	*jsontext.Decoder
}

// next is the offset of the next token.
func (r jsonReader) next() int {
	return len(r.text) - len(strings.TrimLeft(r.text[r.InputOffset():], " \t\r\n,:"))
}

func (r jsonReader) node() (*Node, error) {
	node := &Node{Span: Span{Start: r.next()}}
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		err = r.members(node)
	case '[':
		node.Kind = List
		err = r.elements(node)
	case '"':
		node.Kind, node.Text = String, token.String()
	case '0':
		node.Kind = Number
		node.Text, err = decimal(token.String())
	case 'n':
		node.Kind, node.Text = Null, "null"
	default:
		node.Kind, node.Text = Bool, token.String()
	}
	node.End = int(r.InputOffset())
	return node, err
}

func (r jsonReader) members(object *Node) error {
	for r.PeekKind() != '}' {
		key, err := r.node()
		if err != nil {
			return err
		}
		value, err := r.node()
		if err != nil {
			return err
		}
		object.Items = append(object.Items, &Item{Span{key.Start, value.End}, []Key{{key.Span, key.Text}}, true, value})
	}
	_, err := r.ReadToken()
	return err
}

func (r jsonReader) elements(list *Node) error {
	for r.PeekKind() != ']' {
		element, err := r.node()
		if err != nil {
			return err
		}
		list.Elements = append(list.Elements, element)
	}
	_, err := r.ReadToken()
	return err
}
