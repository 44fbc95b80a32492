package addrs

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

const modulePrefix = "module."

// Module is the path of a module in the configuration, without instance keys.
// The zero value is the root module.
type Module struct{ text string }

// NewModule is the module that the named calls lead to from the root.
func NewModule(calls ...string) Module {
	var m Module
	for _, call := range calls {
		m = m.Child(call)
	}
	return m
}

// ParseModule reads "module.a.module.b". The empty string is the root module.
func ParseModule(text string) (Module, error) {
	return parseWhole(text, "module address", func(s *scanner) (Module, error) {
		instance, err := s.module()
		if err == nil && instance.text != instance.static {
			err = errors.New("instance keys are not allowed here")
		}
		return instance.Module(), err
	})
}

// String gives "module.a.module.b", or nothing for the root module.
func (m Module) String() string { return m.text }

// IsRoot reports whether m is the root module.
func (m Module) IsRoot() bool { return m.text == "" }

// Child is the module that m calls by that name.
func (m Module) Child(call string) Module { return Module{join(m.text, modulePrefix+call)} }

// Parent is the module that calls m. The root is its own parent.
func (m Module) Parent() Module {
	end := len(m.text) - len(m.Call()) - len(modulePrefix) - 1
	return Module{m.text[:max(end, 0)]}
}

// Call is the name of the module block that calls m.
func (m Module) Call() string { return m.text[strings.LastIndexByte(m.text, '.')+1:] }

// Calls gives the names of the module blocks from the root down to m.
func (m Module) Calls() []string {
	var calls []string
	for ; !m.IsRoot(); m = m.Parent() {
		calls = append(calls, m.Call())
	}
	slices.Reverse(calls)
	return calls
}

// Contains reports whether o is m or lies below it.
func (m Module) Contains(o Module) bool { return hasPathPrefix(o.text, m.text) }

// Unkeyed is the instance of m in which no call has a key.
func (m Module) Unkeyed() ModuleInstance { return ModuleInstance{text: m.text, static: m.text} }

// ModuleInstance is the path of a module with the instance key of each call.
// The zero value is the root module.
type ModuleInstance struct {
	text   string
	static string
}

// ModuleStep is one call on the way to a module instance.
type ModuleStep struct {
	Call string
	Key  InstanceKey
}

// NewModuleInstance is the module instance that the steps lead to from the root.
func NewModuleInstance(steps ...ModuleStep) ModuleInstance {
	var m ModuleInstance
	for _, step := range steps {
		m = m.Child(step.Call, step.Key)
	}
	return m
}

// ParseModuleInstance reads `module.a[0].module.b["x"]`. The empty string is the root module.
func ParseModuleInstance(text string) (ModuleInstance, error) {
	return parseWhole(text, "module instance address", (*scanner).module)
}

// String gives `module.a[0].module.b["x"]`, or nothing for the root module.
func (m ModuleInstance) String() string { return m.text }

// IsRoot reports whether m is the root module.
func (m ModuleInstance) IsRoot() bool { return m.text == "" }

// Module is m without its instance keys.
func (m ModuleInstance) Module() Module { return Module{m.static} }

// Child is one instance of the module that m calls by that name.
func (m ModuleInstance) Child(call string, key InstanceKey) ModuleInstance {
	text := join(m.text, modulePrefix+call)
	if key.kind == KindNone && m.text == m.static {
		return ModuleInstance{text: text, static: text}
	}
	return ModuleInstance{text: text + key.String(), static: join(m.static, modulePrefix+call)}
}

// Steps gives the calls from the root down to m.
func (m ModuleInstance) Steps() []ModuleStep {
	// The text was printed by Child, so it parses.
	steps, _ := (&scanner{text: m.text}).moduleSteps()
	return steps
}

// Parent is the instance that calls m. The root is its own parent.
func (m ModuleInstance) Parent() ModuleInstance {
	if m.text == m.static {
		return m.Module().Parent().Unkeyed()
	}
	steps := m.Steps()
	return NewModuleInstance(steps[:len(steps)-1]...)
}

// Contains reports whether o is m or lies below it. Keys must match exactly.
func (m ModuleInstance) Contains(o ModuleInstance) bool { return hasPathPrefix(o.text, m.text) }

// Compare puts shallower modules first, then orders by call name and key.
func (m ModuleInstance) Compare(o ModuleInstance) int {
	if m.text == o.text {
		return 0
	}
	if depth := cmp.Compare(strings.Count(m.static, "."), strings.Count(o.static, ".")); depth != 0 {
		return depth
	}
	left, right := scanner{text: m.text}, scanner{text: o.text}
	for {
		a, more, _ := left.moduleStep()
		b, _, _ := right.moduleStep()
		if order := cmp.Or(cmp.Compare(a.Call, b.Call), a.Key.Compare(b.Key)); order != 0 || !more {
			return order
		}
	}
}

func join(prefix, rest string) string {
	if prefix == "" {
		return rest
	}
	return prefix + "." + rest
}

func hasPathPrefix(text, prefix string) bool {
	return prefix == "" || strings.HasPrefix(text, prefix) && (len(text) == len(prefix) || text[len(prefix)] == '.')
}
