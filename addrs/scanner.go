package addrs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var errInvalidKey = errors.New("an instance key is a whole number from 0 up, or a quoted string")

// scanner reads addresses. HCL's traversal parser is too slow for a state's hundreds
// of thousands of them, and refuses names that Terraform 0.11 allowed, such as "3tier".
type scanner struct {
	text string
	pos  int
}

func parseWhole[T any](text, what string, parse func(*scanner) (T, error)) (T, error) {
	s := &scanner{text: strings.TrimSpace(text)}
	result, err := parse(s)
	if err == nil && !s.done() {
		err = fmt.Errorf("unexpected %q", s.text[s.pos:])
	}
	if err != nil {
		var zero T
		return zero, fmt.Errorf("invalid %s %q: %w", what, text, err)
	}
	return result, nil
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) ||
		r >= utf8.RuneSelf && r != utf8.RuneError && hclsyntax.ValidIdentifier("a"+string(r))
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}

func (s *scanner) done() bool { return s.pos == len(s.text) }

func (s *scanner) accept(c byte) bool {
	if s.done() || s.text[s.pos] != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) while(match func(rune) bool) string {
	start := s.pos
	for !s.done() {
		r, size := utf8.DecodeRuneInString(s.text[s.pos:])
		if !match(r) {
			break
		}
		s.pos += size
	}
	return s.text[start:s.pos]
}

// nextName reads a name, and the dot before it unless it is the first.
func (s *scanner) nextName(what string) (string, error) {
	if s.pos == 0 || s.accept('.') {
		if name := s.while(isNameRune); name != "" {
			return name, nil
		}
	}
	if s.done() {
		return "", fmt.Errorf("expected %s at the end", what)
	}
	return "", fmt.Errorf("expected %s before %q", what, s.text[s.pos:])
}

// key reads an instance key in brackets, if one follows.
func (s *scanner) key() (InstanceKey, error) {
	if !s.accept('[') {
		return InstanceKey{}, nil
	}
	s.while(unicode.IsSpace)
	var key InstanceKey
	if s.accept('"') {
		name, err := s.quoted()
		if err != nil {
			return key, err
		}
		key = StringKey(name)
	} else {
		index, err := strconv.Atoi(s.while(unicode.IsDigit))
		if err != nil {
			return key, fmt.Errorf(`%w; a shell drops the quotes of ["key"] unless the address is in single quotes`, errInvalidKey)
		}
		key = IntKey(index)
	}
	s.while(unicode.IsSpace)
	if !s.accept(']') {
		return key, errors.New(`expected "]" after the instance key`)
	}
	return key, nil
}

// quoted reads the rest of a string literal whose opening quote has been read.
func (s *scanner) quoted() (string, error) {
	start := s.pos
	for ; s.pos < len(s.text) && s.text[s.pos] != '"'; s.pos++ {
		if s.text[s.pos] == '\\' && s.pos+1 < len(s.text) {
			s.pos++
		}
	}
	if !s.accept('"') {
		return "", errors.New("a quoted instance key is not closed")
	}
	inner := s.text[start : s.pos-1]
	if !utf8.ValidString(inner) {
		return "", errors.New("an instance key is not valid UTF-8")
	}
	if !strings.ContainsAny(inner, `\{`) {
		return cty.NormalizeString(inner), nil
	}
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(`x["`+inner+`"]`), "", hcl.InitialPos)
	if !diags.HasErrors() && len(traversal) == 2 {
		if index, ok := traversal[1].(hcl.TraverseIndex); ok {
			return index.Key.AsString(), nil
		}
	}
	return "", errors.New("an instance key has an invalid escape or a template sequence")
}

func (s *scanner) moduleStep() (step ModuleStep, found bool, err error) {
	before := s.pos
	if word, missing := s.nextName(""); missing != nil || word != "module" {
		s.pos = before
		return step, false, err
	}
	step.Call, err = s.nextName("a module name")
	if err != nil {
		return step, false, err
	}
	step.Key, err = s.key()
	return step, err == nil, err
}

func (s *scanner) moduleSteps() ([]ModuleStep, error) {
	var steps []ModuleStep
	for {
		step, found, err := s.moduleStep()
		if !found {
			return steps, err
		}
		if len(steps) == maxModuleDepth {
			return nil, fmt.Errorf("it has more than %d module calls", maxModuleDepth)
		}
		steps = append(steps, step)
	}
}

// maxModuleDepth bounds the quadratic cost of building a path step by step.
const maxModuleDepth = 1000

func (s *scanner) module() (ModuleInstance, error) {
	steps, err := s.moduleSteps()
	return NewModuleInstance(steps...), err
}

func (s *scanner) resource() (r Resource, key InstanceKey, err error) {
	r.Type, err = s.nextName("a resource type")
	if err != nil {
		return r, key, err
	}
	if r.Type == "data" || r.Type == "ephemeral" || r.Type == "resource" {
		switch r.Type {
		case "data":
			r.Mode = Data
		case "ephemeral":
			r.Mode = Ephemeral
		}
		r.Type, err = s.nextName("a resource type")
		if err != nil {
			return r, key, err
		}
	}
	r.Name, err = s.nextName("a resource name")
	if err != nil {
		return r, key, err
	}
	key, err = s.key()
	return r, key, err
}

func (s *scanner) resourceInstance() (instance AbsResourceInstance, err error) {
	instance.Module, err = s.module()
	if err != nil {
		return instance, err
	}
	instance.Resource, instance.Key, err = s.resource()
	return instance, err
}
