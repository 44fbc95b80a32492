package tfhost_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/stack"
)

func withStack(s *stack.Stack) func(*tfhost.Options) {
	return func(options *tfhost.Options) { options.Stack = s }
}

func TestStackRunsOnTheEngine(t *testing.T) {
	t.Parallel()
	var s stack.Stack
	second := s.Provider("test", stack.Args{"label": stack.String("second")}, stack.ProviderOptions{Alias: "second"})
	first := s.Resource("test_object", "first", stack.Args{"name": stack.String("first"), "secret": stack.Secret(cty.StringVal("swordfish"))})
	echo := s.Data("test_echo", "echo", stack.Args{"value": first.Attr("name")})
	user := s.Resource("test_object", "user", stack.Args{"name": stack.Concat(echo.Attr("output"), stack.String("-"), stack.Int(2))}).
		With(stack.Options{Provider: second, CreateBeforeDestroy: true, IgnoreChanges: []string{`tags["a"]`}})
	adopted := s.Resource("terraform_data", "adopted", nil).With(stack.Options{ImportID: "${existing}"}).DependOn(user)
	s.Output("all", stack.List(user.Attr("label"), adopted.Attr("id")))

	w := newWorld(t, "", withStack(&s))
	plan := w.plan(tfhost.PlanOptions{})
	var text strings.Builder
	if err := plan.WriteText(&text, tfhost.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, file := range w.Sources() {
		text.Write(file.Bytes)
	}
	if strings.Contains(text.String(), "swordfish") {
		t.Errorf("the secret shows:\n%s", &text)
	}
	w.must(w.apply(plan))
	if !slices.Equal(w.calls, []string{"create first", "create first-2"}) {
		t.Errorf("the calls are %v", w.calls)
	}
	want := cty.TupleVal([]cty.Value{cty.StringVal("second"), cty.StringVal("${existing}")})
	if got := w.state().Outputs["all"].Value; !got.RawEquals(want) || w.plan(tfhost.PlanOptions{}).HasChanges() {
		t.Errorf("the output is %#v, or the next plan is not empty", got)
	}
}

func TestStackKeepsStringsAsTheyAre(t *testing.T) {
	t.Parallel()
	var s stack.Stack
	texts, joined := map[string]cty.Value{}, ""
	var parts []stack.Value
	for _, text := range []string{"${a}", "$${a}", "$$${", "%{ if x }", "%%{", "$", "{x}", `"\`, "a\r\nb\n", "//", "\ufeffé\x00", ""} {
		texts[text], parts, joined = cty.StringVal(text), append(parts, stack.String(text)), joined+text
	}
	s.Output("map", stack.Literal(cty.ObjectVal(texts)))
	s.Output("joined", stack.Concat(parts...))
	s.Output("number", stack.Literal(cty.MustParseNumberVal("-9007199254740993.5")))
	w := newWorld(t, "", withStack(&s))
	w.must(w.apply(w.plan(tfhost.PlanOptions{})))
	for name, want := range map[string]cty.Value{
		"map": cty.ObjectVal(texts), "joined": cty.StringVal(joined), "number": cty.MustParseNumberVal("-9007199254740993.5"),
	} {
		if got := w.state().Outputs[name].Value; !got.RawEquals(want) {
			t.Errorf("%s is %#v, want %#v", name, got, want)
		}
	}
}

func TestOpenRefusesABrokenStack(t *testing.T) {
	t.Parallel()
	var s stack.Stack
	s.Resource("terraform_data", "a", nil).DependOn(nil)
	if _, err := tfhost.Open(t.TempDir(), tfhost.Options{Stack: &s}); err == nil ||
		!strings.Contains(err.Error(), "terraform_data.a depends on a nil resource") {
		t.Errorf("got %v", err)
	}
}
