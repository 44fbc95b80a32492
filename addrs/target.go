package addrs

import (
	"errors"
	"strings"
)

// Selection narrows a target to some of an instance's objects.
type Selection uint8

// The selections, written after a complete resource address.
const (
	AllObjects  Selection = iota
	OnlyTainted           // ".tainted"
	OnlyDeposed           // ".deposed"
)

// Target is a module, a resource or an instance, standing for everything in it.
//
// Where its last step has no key it stands for every instance of that step.
type Target struct {
	Module ModuleInstance
	// Resource is zero when the target is a module.
	Resource Resource
	Key      InstanceKey
	Only     Selection
}

// ParseTarget reads an address as -target, -exclude and the state commands take it.
func ParseTarget(text string) (Target, error) {
	return parseWhole(text, "address", func(s *scanner) (Target, error) {
		module, err := s.module()
		if err != nil {
			return Target{}, err
		}
		if s.done() {
			if module.IsRoot() {
				return Target{}, errors.New("it is empty")
			}
			return Target{Module: module}, nil
		}
		target := Target{Module: module}
		target.Resource, target.Key, err = s.resource()
		if err != nil {
			return Target{}, err
		}
		switch s.text[s.pos:] {
		case ".tainted":
			target.Only, s.pos = OnlyTainted, len(s.text)
		case ".deposed":
			target.Only, s.pos = OnlyDeposed, len(s.text)
		}
		return target, nil
	})
}

// IsModule reports whether t names a module, not a resource.
func (t Target) IsModule() bool { return t.Resource == Resource{} }

// Instance is t as the address of a resource instance.
func (t Target) Instance() AbsResourceInstance {
	return AbsResourceInstance{t.Module, t.Resource, t.Key}
}

func (t Target) String() string {
	switch {
	case t.IsModule():
		return t.Module.text
	case t.Only == OnlyTainted:
		return t.Instance().String() + ".tainted"
	case t.Only == OnlyDeposed:
		return t.Instance().String() + ".deposed"
	default:
		return t.Instance().String()
	}
}

// Contains reports whether the instance lies in t. It does not look at Only.
func (t Target) Contains(instance AbsResourceInstance) bool {
	if t.IsModule() {
		return t.ContainsModule(instance.Module)
	}
	return t.Module == instance.Module && t.Resource == instance.Resource &&
		(t.Key.kind == KindNone || t.Key == instance.Key)
}

// ContainsModule reports whether t is a module that holds all of m.
func (t Target) ContainsModule(m ModuleInstance) bool {
	return t.IsModule() && (t.Module.Contains(m) || strings.HasPrefix(m.text, t.Module.text+"["))
}

// Touches reports whether some instance of the block may lie in t.
func (t Target) Touches(block ConfigResource) bool {
	if t.IsModule() {
		return t.Module.Module().Contains(block.Module)
	}
	return t.Instance().Config() == block
}
