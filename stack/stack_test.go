package stack_test

import (
	"strings"
	"testing"

	"github.com/tfhost/tfhost/stack"
)

func TestMistakesNameTheResources(t *testing.T) {
	var missing *stack.Resource
	foreign := new(stack.Stack).Resource("t", "foreign", nil)
	for want, declare := range map[string]func(*stack.Stack){
		"t.a depends on a nil resource": func(s *stack.Stack) { s.Resource("t", "a", stack.Args{"x": stack.List(missing.Attr("id"))}) },
		"t.c depends on a nil resource": func(s *stack.Stack) {
			s.Resource("t", "c", stack.Args{"x": stack.Concat(stack.String("a"), missing.Attr("id"))})
		},
		"t.b depends on a nil resource":                     func(s *stack.Stack) { s.Resource("t", "b", nil).DependOn(nil) },
		"output.o depends on a nil resource":                func(s *stack.Stack) { s.Output("o", missing.Attr("id")) },
		"t.a depends on a resource that was never declared": func(s *stack.Stack) { s.Resource("t", "a", nil).DependOn(&stack.Resource{}) },
		"data.t.a depends on t.foreign, which is not declared in this stack": func(s *stack.Stack) {
			s.Data("t", "a", stack.Args{"x": foreign.Attr("id")})
		},
		"cycle: t.a -> t.b -> t.a": func(s *stack.Stack) {
			a := s.Resource("t", "a", nil)
			a.Set("x", s.Resource("t", "b", nil).DependOn(a).Attr("id"))
		},
		"cycle: t_x.a -> t_x.a": func(s *stack.Stack) {
			s.Provider("t", stack.Args{"x": s.Resource("t_x", "a", nil).Attr("id")}, stack.ProviderOptions{})
		},
		"t.a is declared twice":        func(s *stack.Stack) { s.Resource("t", "a", nil); s.Resource("t", "a", nil) },
		`has the name "a b"`:           func(s *stack.Stack) { s.Resource("t", "a b", nil) },
		`t.a has the argument "count"`: func(s *stack.Stack) { s.Resource("t", "a", stack.Args{"count": stack.Int(2)}) },
		"t.a uses a provider that is not declared": func(s *stack.Stack) {
			s.Resource("t", "a", nil).With(stack.Options{Provider: &stack.Provider{}})
		},
	} {
		var s stack.Stack
		declare(&s)
		if _, _, err := s.Configuration(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
