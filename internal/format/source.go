// Package format lays out configuration files in the canonical style.
package format

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfhost/tfhost/internal/config"
)

// Source gives a file's text in the canonical style: HCL's layout, quoted labels, and no
// quotes left from the days when expressions and types needed them.
func Source(name string, text []byte) ([]byte, hcl.Diagnostics) {
	if diags := config.CheckExpression(name, text); diags.HasErrors() {
		return nil, diags
	}
	file, diags := hclwrite.ParseConfig(text, name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	edits := edits{}
	edits.modernize(file.Body(), true, false)
	return hclwrite.Format(edits.apply(file.BuildTokens(nil)).Bytes()), nil
}

// edits replace expressions, each known by its first token. They are made in one pass,
// because hclwrite searches a whole body to set one attribute.
type edits map[*hclwrite.Token]edit

type edit struct {
	length int
	with   hclwrite.Tokens
}

func (e edits) modernize(body *hclwrite.Body, isFile, isVariable bool) {
	for name, attribute := range body.Attributes() {
		rewrite := unwrapInterpolation
		if isVariable && name == "type" {
			rewrite = modernType
		}
		old := attribute.Expr().BuildTokens(nil)
		if tokens := rewrite(old); tokens != nil {
			e[old[0]] = edit{len(old), tokens}
		}
	}
	for _, block := range body.Blocks() {
		block.SetLabels(block.Labels())
		e.modernize(block.Body(), false, isFile && block.Type() == "variable")
	}
}

func (e edits) apply(tokens hclwrite.Tokens) (edited hclwrite.Tokens) {
	for len(tokens) > 0 {
		change, ok := e[tokens[0]]
		if !ok {
			change = edit{1, tokens[:1]}
		}
		edited, tokens = append(edited, change.with...), tokens[change.length:]
	}
	return edited
}

// modernType gives today's spelling of an old type constraint, or nil.
func modernType(tokens hclwrite.Tokens) hclwrite.Tokens {
	collection := func(kind, element string) hclwrite.Tokens {
		return hclwrite.TokensForFunctionCall(kind, hclwrite.TokensForIdentifier(element))
	}
	switch text := string(bytes.TrimSpace(tokens.Bytes())); text {
	case "list", "map", "set":
		return collection(text, "any")
	case `"list"`, `"map"`:
		return collection(text[1:len(text)-1], "string")
	case `"string"`:
		return hclwrite.TokensForIdentifier("string")
	}
	return nil
}

// unwrapInterpolation gives x for "${x}", and nil for any other expression.
func unwrapInterpolation(tokens hclwrite.Tokens) hclwrite.Tokens {
	inner := soleInterpolation(tokens)
	for len(inner) > 0 && isNewline(inner[0]) {
		inner = inner[1:]
	}
	for len(inner) > 0 && isNewline(inner[len(inner)-1]) {
		inner = inner[:len(inner)-1]
	}
	if len(inner) == 0 {
		return nil
	}
	parenthesized := inner[0].Type == hclsyntax.TokenOParen && inner[len(inner)-1].Type == hclsyntax.TokenCParen
	if slices.ContainsFunc(inner, isNewline) && !parenthesized {
		inner = slices.Concat(
			hclwrite.Tokens{{Type: hclsyntax.TokenOParen, Bytes: []byte("(")}}, inner,
			hclwrite.Tokens{{Type: hclsyntax.TokenCParen, Bytes: []byte(")")}})
	}
	// Only inside the braces may a line end anywhere.
	if _, diags := hclsyntax.ParseConfig(slices.Concat([]byte("x = "), inner.Bytes(), []byte("\n")), "", hcl.InitialPos); diags.HasErrors() {
		return nil
	}
	return inner
}

// soleInterpolation gives what is between the braces, if one interpolation is the whole string.
func soleInterpolation(tokens hclwrite.Tokens) hclwrite.Tokens {
	last := len(tokens) - 1
	if last < 4 || tokens[0].Type != hclsyntax.TokenOQuote || tokens[1].Type != hclsyntax.TokenTemplateInterp ||
		tokens[last-1].Type != hclsyntax.TokenTemplateSeqEnd || tokens[last].Type != hclsyntax.TokenCQuote {
		return nil
	}
	inner, depth := tokens[2:last-1], 0
	for _, token := range inner {
		switch token.Type {
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenTemplateSeqEnd:
			depth--
			if depth < 0 {
				return nil
			}
		}
	}
	return inner
}

func isNewline(token *hclwrite.Token) bool { return token.Type == hclsyntax.TokenNewline }
