package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// The limits on a configuration, far above real use. They bound the memory and the stack that parsing and evaluating take.
const (
	// MaxFileSize is for one configuration, variables or template file.
	MaxFileSize = 32 << 20

	maxTokens         = 2_000_000
	maxNesting        = 500
	maxOperators      = 10_000
	maxExponentDigits = 5
	maxModuleDepth    = 64
	maxModules        = 50_000
)

// CheckTemplate refuses a template that is too large or too deeply nested to parse safely.
func CheckTemplate(name string, text []byte) hcl.Diagnostics {
	g := gauge{text: text, open: []level{{kind: inTemplate}}}
	return g.verdict(name, g.scan())
}

// CheckExpression does the same for native syntax.
func CheckExpression(name string, text []byte) hcl.Diagnostics {
	return checkComplexity(name, text, false)
}

// CheckFile does the same for a whole file, whose name says whether it is JSON.
func CheckFile(name string, text []byte) hcl.Diagnostics {
	return checkComplexity(name, text, strings.HasSuffix(name, ".json"))
}

func checkComplexity(name string, text []byte, isJSON bool) hcl.Diagnostics {
	g := gauge{text: text, open: []level{{}}, isJSON: isJSON}
	return g.verdict(name, g.scan())
}

type levelKind uint8

const (
	inCode levelKind = iota
	inQuotes
	inHeredoc
	inTemplate
)

// level is a bracket, string or heredoc that is open.
type level struct {
	kind levelKind
	// marker ends a heredoc.
	marker []byte
	// operators counts what deepens the syntax tree without a bracket, here and in the levels around.
	operators int
}

// gauge measures source text without building anything. HCL's parser recurses without a bound,
// and a Go program cannot recover from a stack overflow.
type gauge struct {
	text   []byte
	isJSON bool
	pos    int
	open   []level
	tokens int
	// exponentDigits is the length of the last number's exponent.
	exponentDigits int
}

func (g *gauge) verdict(name string, err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	line := 1 + bytes.Count(g.text[:min(g.pos, len(g.text))], []byte("\n"))
	return diag.Errorf("Configuration is too complex", "%s, line %d: %s.", name, line, err)
}

func (g *gauge) scan() error {
	for g.pos < len(g.text) {
		if g.top().kind != inCode {
			g.templateStep()
		} else if g.isJSON && g.text[g.pos] == '"' {
			if err := g.jsonString(); err != nil {
				return err
			}
		} else {
			g.codeStep()
		}
		switch {
		case len(g.open) > maxNesting+1:
			return fmt.Errorf("the nesting is deeper than the limit of %d levels", maxNesting)
		case g.top().operators > maxOperators:
			return fmt.Errorf("an expression has more than the limit of %d operators", maxOperators)
		case g.exponentDigits > maxExponentDigits:
			return fmt.Errorf("a number has more than the limit of %d digits in its exponent", maxExponentDigits)
		case g.tokens > maxTokens:
			return fmt.Errorf("the file has more than the limit of %d tokens", maxTokens)
		}
	}
	return nil
}

func (g *gauge) top() *level { return &g.open[len(g.open)-1] }

func (g *gauge) push(kind levelKind, marker []byte) {
	g.open = append(g.open, level{kind, marker, g.top().operators})
}

func (g *gauge) pop() { g.open = g.open[:max(1, len(g.open)-1)] }

// nextItem starts counting operators afresh, after a comma or an equals sign.
func (g *gauge) nextItem() {
	g.top().operators = 0
	if n := len(g.open); n > 1 {
		g.top().operators = g.open[n-2].operators
	}
}

func (g *gauge) accept(prefix string) bool {
	if end := g.pos + len(prefix); end > len(g.text) || string(g.text[g.pos:end]) != prefix {
		return false
	}
	g.pos += len(prefix)
	return true
}

// until moves past the next end, or to the end of the text, and gives what lay before it.
func (g *gauge) until(end string) []byte {
	before, _, _ := bytes.Cut(g.text[g.pos:], []byte(end))
	g.pos = min(len(g.text), g.pos+len(before)+len(end))
	return before
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (g *gauge) codeStep() {
	c := g.text[g.pos]
	g.pos++
	if c == ' ' || c == '\t' || c == '\r' {
		return
	}
	g.tokens++
	switch {
	case isWordByte(c):
		g.word()
	case c == '"':
		g.push(inQuotes, nil)
	case c == '(' || c == '{':
		g.push(inCode, nil)
	case c == '[':
		g.top().operators++
		g.push(inCode, nil)
	case c == ')' || c == ']' || c == '}':
		g.pop()
	case c == ',' || c == '=' && !g.accept("="):
		g.nextItem()
	case c == '#' || c == '/' && g.accept("/"):
		g.until("\n")
	case c == '/' && g.accept("*"):
		g.until("*/")
	case c == '<' && g.accept("<"):
		g.accept("-")
		g.push(inHeredoc, bytes.TrimSpace(g.until("\n")))
		g.endHeredoc()
	case strings.IndexByte("+-*/%!<>=&|?", c) >= 0:
		g.accept("=")
		g.top().operators++
	}
}

// word moves past a name or a number. The digits of 1e999999999 would fill the memory once it is printed.
func (g *gauge) word() {
	start := g.pos - 1
	for g.pos < len(g.text) && isWordByte(g.text[g.pos]) {
		g.pos++
	}
	rest := bytes.TrimLeft(g.text[start:], "0123456789")
	continuesName := start > 1 && g.text[start-1] == '-' && isWordByte(g.text[start-2])
	if len(rest) == len(g.text)-start || len(rest) == 0 || rest[0] != 'e' && rest[0] != 'E' || continuesName {
		return
	}
	exponent := bytes.TrimLeft(rest[1:], "+-0")
	g.exponentDigits = len(exponent) - len(bytes.TrimLeft(exponent, "0123456789"))
}

func (g *gauge) templateStep() {
	kind := g.top().kind
	c := g.text[g.pos]
	g.pos++
	switch {
	case c == '$' && g.accept("${"), c == '%' && g.accept("%{"):
		g.tokens++
	case (c == '$' || c == '%') && g.accept("{"):
		g.tokens += 2
		if c == '%' {
			g.directive()
		}
		g.push(inCode, nil)
	case c == '$' || c == '%':
		g.tokens++
	case kind == inQuotes && c == '\\':
		g.pos++
	case kind == inQuotes && c == '"':
		g.tokens += 2
		g.pop()
	case c == '\n':
		g.tokens++
		if kind == inHeredoc {
			g.endHeredoc()
		}
	}
}

// directive counts the if and for directives that are open.
func (g *gauge) directive() {
	switch word := bytes.TrimLeft(g.text[g.pos:], "~ \t\r\n"); {
	case bytes.HasPrefix(word, []byte("end")):
		g.top().operators--
	case !bytes.HasPrefix(word, []byte("else")):
		g.top().operators++
	}
}

// endHeredoc closes the heredoc if the line that starts here is its marker.
func (g *gauge) endHeredoc() {
	line, _, _ := bytes.Cut(g.text[g.pos:], []byte("\n"))
	if bytes.Equal(bytes.TrimSpace(line), g.top().marker) {
		g.pos += len(line)
		g.pop()
	}
}

// jsonString measures a JSON string as the template that it will be read as.
func (g *gauge) jsonString() error {
	start := g.pos
	for g.pos++; g.pos < len(g.text) && g.text[g.pos] != '"' && g.text[g.pos] != '\n'; g.pos++ {
		if g.text[g.pos] == '\\' {
			g.pos++
		}
	}
	g.pos = min(g.pos+1, len(g.text))
	g.tokens++
	var template string
	if g.pos-start < maxNesting || json.Unmarshal(g.text[start:g.pos], &template) != nil {
		return nil
	}
	inner := gauge{text: []byte(template), open: []level{{kind: inTemplate}}}
	return inner.scan()
}
