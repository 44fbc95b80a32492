// Package glob matches the addresses of resources with patterns.
package glob

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// Address is a pattern for resources or modules. A * stands for any part of a name or a key, and ** for any modules, or none.
// A step without a key stands for all its instances, and a module for all that is in it.
type Address struct {
	text    string
	modules []step
	// resourceType is nil if the pattern ends with a module.
	resourceType *regexp.Regexp
	mode         addrs.ResourceMode
	resource     step
}

type step struct {
	// name is nil for **, and key is nil if there is none.
	name, key *regexp.Regexp
	// quoted says that only a string's text matches the key.
	quoted bool
}

// IsPattern reports whether a text has a * that an ordinary address cannot have.
func IsPattern(text string) bool {
	return strings.Contains(regexp.MustCompile(quotedKey).ReplaceAllString(text, ""), "*")
}

const quotedKey = `"(?:[^"\\]|\\.)*"`

// Parse reads a pattern. A * in a quoted key is part of that key, as in an address.
func Parse(text string) (Address, error) {
	a, err := parse(text)
	if err != nil {
		return a, fmt.Errorf("%s is not a pattern such as module.*.aws_instance.web_*[*]: %w", text, err)
	}
	return a, nil
}

func parse(text string) (Address, error) {
	a := Address{text: text}
	word := regexp.MustCompile(`^([\pL\pN_*-]+)(?:\[(` + quotedKey + `|[^\]"]+)\])?(?:\.|$)`)
	var words [][]string
	for rest := text; rest != ""; {
		found := word.FindStringSubmatch(rest)
		if found == nil || strings.HasSuffix(text, ".") {
			return a, fmt.Errorf("it cannot be read from %q on", rest)
		}
		words, rest = append(words, found[1:]), rest[len(found[0]):]
	}
	is := func(keyword string) bool { return len(words) > 1 && words[0][0] == keyword && words[0][1] == "" }
	for is("module") || is("**") {
		if is("**") {
			a.modules, words = append(a.modules, step{}), words[1:]
			continue
		}
		module, err := parseStep(words[1])
		if err != nil {
			return a, err
		}
		a.modules, words = append(a.modules, module), words[2:]
	}
	if len(words) == 0 && a.modules != nil {
		return a, nil
	}
	if is("data") {
		a.mode, words = addrs.Data, words[1:]
	}
	if len(words) != 2 || words[0][1] != "" {
		return a, errors.New("it must end with a module, or with a type and a name")
	}
	var err error
	a.resourceType = wildcard(words[0][0])
	a.resource, err = parseStep(words[1])
	return a, err
}

func parseStep(word []string) (step, error) {
	s, key := step{name: wildcard(word[0])}, word[1]
	switch {
	case key == "":
	case key[0] != '"':
		s.key = wildcard(key)
	default:
		parsed, err := addrs.ParseTarget("a.b[" + key + "]")
		if err != nil {
			return s, fmt.Errorf("the key %s is not valid", key)
		}
		key, s.quoted = parsed.Key.AsString()
		s.key = regexp.MustCompile("^" + regexp.QuoteMeta(key) + "$")
	}
	return s, nil
}

func wildcard(text string) *regexp.Regexp {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(text, "")), `\*`, ".*") + "$")
}

func (a Address) String() string { return a.text }

// HasKeys reports whether the pattern may match some instances of a block and not others.
func (a Address) HasKeys() bool {
	for _, s := range a.modules {
		if s.key != nil {
			return true
		}
	}
	return a.resource.key != nil
}

// Matches reports whether an instance lies in the pattern.
func (a Address) Matches(addr addrs.AbsResourceInstance) bool { return a.matches(addr, step.hasKey) }

// Touches reports whether some instance of a block may lie in the pattern.
func (a Address) Touches(block addrs.ConfigResource) bool {
	return a.matches(addrs.AbsResourceInstance{Module: block.Module.Unkeyed(), Resource: block.Resource}, anyKey)
}

// MatchesShape reports whether an instance that has keys at the same steps as this one may lie in the pattern.
func (a Address) MatchesShape(addr addrs.AbsResourceInstance) bool {
	return a.matches(addr, func(_ step, key addrs.InstanceKey) bool { return key.Kind() != addrs.KindNone })
}

// keyTest is asked at each step that has a key.
type keyTest func(step, addrs.InstanceKey) bool

func anyKey(step, addrs.InstanceKey) bool { return true }

func (a Address) matches(addr addrs.AbsResourceInstance, test keyTest) bool {
	r := addr.Resource
	if a.resourceType != nil && (r.Mode != a.mode || !a.resourceType.MatchString(r.Type) || !a.resource.matches(r.Name, addr.Key, test)) {
		return false
	}
	// reached[n] says that the steps so far can stand for the first n calls.
	calls := addr.Module.Steps()
	reached := make([]bool, len(calls)+1)
	reached[0] = true
	for _, s := range a.modules {
		next := make([]bool, len(reached))
		for n := range next {
			if s.name == nil {
				next[n] = reached[n] || n > 0 && next[n-1]
			} else if n > 0 {
				next[n] = reached[n-1] && s.matches(calls[n-1].Call, calls[n-1].Key, test)
			}
		}
		reached = next
	}
	for n, is := range reached {
		if is && (a.resourceType == nil || n == len(calls)) {
			return true
		}
	}
	return false
}

func (s step) matches(name string, key addrs.InstanceKey, test keyTest) bool {
	return s.name.MatchString(name) && (s.key == nil || test(s, key))
}

func (s step) hasKey(key addrs.InstanceKey) bool {
	if index, isIndex := key.AsInt(); isIndex {
		return !s.quoted && s.key.MatchString(strconv.Itoa(index))
	}
	text, isText := key.AsString()
	return isText && s.key.MatchString(text)
}
