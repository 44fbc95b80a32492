package interp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hil"
	"github.com/hashicorp/hil/ast"

	"github.com/tfhost/tfhost/internal/config"
)

// Scope resolves references.
type Scope interface {
	// Reference translates a dotted name, such as var.a or null_resource.b.0.id.
	Reference(name string) Value
}

// Translator translates the strings of one argument.
type Translator struct {
	Scope Scope
	Pins  *Pins
	// Note is told where the meaning may have changed, in a sentence for a person.
	Note func(format string, args ...any)
	// InTemplate is set for the template provider's language, which lacks the newer functions.
	InTemplate bool
	// Read, if set, is told of each known file that a function reads.
	Read func(name string)
	// Rewrite, if set, changes the literal parts of a string.
	Rewrite func(text string) string

	place Place
	calls []string
}

// Parse reads a string with interpolations.
func Parse(text string) (ast.Node, error) {
	if !strings.Contains(text, "$") {
		return &ast.LiteralNode{Value: text, Typex: ast.TypeString}, nil
	}
	if diags := config.CheckTemplate("the string", []byte(text)); diags.HasErrors() {
		return nil, errors.New(diags[0].Detail)
	}
	return hil.Parse(text)
}

// Within names the functions whose arguments are being translated.
func (t *Translator) Within() []string { return t.calls }

// Template translates a string that lies at a place.
func (t *Translator) Template(text string, at Place) (Template, error) {
	root, err := Parse(text)
	if err != nil {
		return nil, err
	}
	t.place = at
	template := t.template(root)
	for i, part := range template {
		if part.value == nil && t.Rewrite != nil {
			template[i].text = t.Rewrite(part.text)
		}
	}
	return template, nil
}

func (t *Translator) template(root ast.Node) Template {
	nodes := []ast.Node{root}
	if output, ok := root.(*ast.Output); ok {
		nodes = output.Exprs
	}
	var template Template
	for _, node := range nodes {
		if literal, ok := node.(*ast.LiteralNode); ok && literal.Typex == ast.TypeString {
			template = template.withText(literal.Value.(string))
			continue
		}
		v := t.written(t.expression(node))
		if len(nodes) > 1 || t.InTemplate {
			v = t.AsText(v)
		}
		template = append(template, part{value: &v})
	}
	return template
}

func (t *Translator) at(node ast.Node) Place {
	place := t.place
	place.Line, place.Column = node.Pos().Line, node.Pos().Column
	return place
}

func (t *Translator) expression(node ast.Node) Value {
	switch node := node.(type) {
	case *ast.LiteralNode:
		return literal(node)
	case *ast.VariableAccess:
		return t.attribute(t.Scope.Reference(node.Name), t.at(node))
	case *ast.Index:
		return t.index(t.expression(node.Target), t.expression(node.Key))
	case *ast.Arithmetic:
		return t.operation(node.Op, t.expression(node.Exprs[0]), t.expression(node.Exprs[1]))
	case *ast.Conditional:
		return t.choose(t.expression(node.CondExpr), t.expression(node.TrueExpr), t.expression(node.FalseExpr))
	case *ast.Call:
		return t.call(node)
	default:
		return t.template(node).Value()
	}
}

func literal(node *ast.LiteralNode) Value {
	var v Value
	switch value := node.Value.(type) {
	case bool:
		return boolLiteral(value)
	case string:
		return StringLiteral(value)
	case float64:
		v = NumberLiteral(strconv.FormatFloat(value, 'f', -1, 64))
	default:
		v = NumberLiteral(fmt.Sprint(value))
	}
	v.old = node.Typex
	return v
}

func (t *Translator) index(collection, key Value) Value {
	switch {
	case collection.List != nil:
		t.checkOrder(collection)
		key = t.asInteger(key)
	default:
		key = t.AsText(t.written(key))
	}
	if collection.index != nil {
		return Code(collection.index(key.Code), collection.member())
	}
	return Code(collection.operand(atom)+"["+key.Code+"]", collection.memberAt(key))
}

func (t *Translator) checkOrder(list Value) {
	if list.Quirks&Unordered != 0 {
		t.Note("`%s` is made of a set, which 0.11 ordered by hash and which is now sorted.", list.Code)
	}
}
