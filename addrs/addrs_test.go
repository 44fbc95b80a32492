package addrs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tfhost/tfhost/addrs"
)

type address interface {
	comparable
	fmt.Stringer
}

type failer interface{ Fatalf(string, ...any) }

func parsesBack[A address](t failer, want A, parse func(string) (A, error)) {
	if got, err := parse(want.String()); err != nil || got != want {
		t.Fatalf("%T %s parses back as %s, with the error %v", want, want, got, err)
	}
}

func anyName() *rapid.Generator[string] {
	return rapid.OneOf(rapid.StringMatching(`[a-zA-Z0-9_é][a-z0-9_-]{0,5}`),
		rapid.SampledFrom([]string{"module", "data", "resource", "ephemeral", "provider", "tainted", "deposed"}))
}

func anyKey(t *rapid.T) addrs.InstanceKey {
	switch rapid.IntRange(0, 3).Draw(t, "kind") {
	case 0:
		return addrs.InstanceKey{}
	case 1:
		return addrs.IntKey(rapid.IntRange(0, 1<<30).Draw(t, "index"))
	case 2:
		return addrs.StringKey(rapid.StringOf(rapid.SampledFrom([]rune(`a$%{}\"].[ `+"\n"))).Draw(t, "awkward"))
	default:
		return addrs.StringKey(cty.NormalizeString(rapid.String().Draw(t, "text")))
	}
}

func anyInstance(t *rapid.T) (addr addrs.AbsResourceInstance) {
	for range rapid.IntRange(0, 3).Draw(t, "depth") {
		addr.Module = addr.Module.Child(anyName().Draw(t, "call"), anyKey(t))
	}
	addr.Resource = addrs.Resource{
		Mode: addrs.ResourceMode(rapid.IntRange(0, 2).Draw(t, "mode")), Type: anyName().Draw(t, "type"), Name: anyName().Draw(t, "name"),
	}
	addr.Key = anyKey(t)
	return addr
}

func TestEveryAddressParsesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		addr := anyInstance(t)
		parsesBack(t, addr, addrs.ParseAbsResourceInstance)
		parsesBack(t, addr.Abs(), addrs.ParseAbsResource)
		parsesBack(t, addr.Config(), addrs.ParseConfigResource)
		parsesBack(t, addr.Module, addrs.ParseModuleInstance)
		parsesBack(t, addr.Module.Module(), addrs.ParseModule)
		only := addrs.Selection(rapid.IntRange(0, 2).Draw(t, "only"))
		parsesBack(t, addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: addr.Key, Only: only}, addrs.ParseTarget)

		name := rapid.StringMatching(`[a-z][a-z0-9]{0,5}`).Draw(t, "provider")
		legacy := addrs.AbsProviderConfig{Module: addr.Module.Module(), Provider: addrs.NewLegacyProvider(name),
			Alias: rapid.SampledFrom([]string{"", "west", "eu.west", "1x"}).Draw(t, "alias")}
		if got, err := addrs.ParseLegacyAbsProviderConfig(legacy.LegacyString()); err != nil || got != legacy {
			t.Fatalf("%s parses back as %s, with the error %v", legacy.LegacyString(), got, err)
		}
		for _, provider := range []addrs.Provider{
			legacy.Provider, addrs.BuiltinProvider(), {Hostname: "example.com:8443", Namespace: "acme", Type: name},
		} {
			parsesBack(t, provider, addrs.ParseProvider)
			parsesBack(t, addrs.AbsProviderConfig{Module: legacy.Module, Provider: provider, Alias: legacy.Alias}, addrs.ParseAbsProviderConfig)
		}
	})
}

func TestKeysAreHCLLiterals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := anyKey(t)
		traversal, diags := hclsyntax.ParseTraversalAbs([]byte("x"+key.String()), "", hcl.InitialPos)
		if diags.HasErrors() || len(traversal) == 2 && !traversal[1].(hcl.TraverseIndex).Key.RawEquals(key.Value()) {
			t.Fatalf("HCL reads %s as %#v: %v", key, traversal, diags)
		}
	})
}

func TestKeyFromValue(t *testing.T) {
	for _, key := range []addrs.InstanceKey{addrs.IntKey(0), addrs.IntKey(12), addrs.StringKey("-1")} {
		if got, err := addrs.KeyFromValue(key.Value()); err != nil || got != key {
			t.Errorf("%s becomes %s, %v", key, got, err)
		}
	}
	for _, value := range []cty.Value{
		cty.NumberIntVal(-1), cty.NumberFloatVal(0.5), cty.True, cty.NullVal(cty.String), cty.UnknownVal(cty.Number),
	} {
		if key, err := addrs.KeyFromValue(value); err == nil {
			t.Errorf("%#v becomes the key %s", value, key)
		}
	}
}

func TestOrder(t *testing.T) {
	want := []string{
		`data.z.z`, `a.b`, `a.b[2]`, `a.b[10]`, `a.b["10"]`, `a.b["9"]`,
		`module.a[2].a.b`, `module.a[10].a.b`, `module.b.a.b`, `module.a.module.a.a.b`,
	}
	var instances []addrs.AbsResourceInstance
	for _, text := range slices.Backward(want) {
		instance, err := addrs.ParseAbsResourceInstance(text)
		if err != nil {
			t.Fatal(err)
		}
		instances = append(instances, instance)
	}
	slices.SortFunc(instances, addrs.AbsResourceInstance.Compare)
	if got := fmt.Sprint(instances); got != fmt.Sprint(want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTargetContains(t *testing.T) {
	for _, c := range []struct {
		target, instance string
		want             bool
	}{
		{`module.a`, `module.a[0].module.b.x.y`, true},
		{`module.a`, `module.ab.x.y`, false},
		{`module.a[1]`, `module.a[10].x.y`, false},
		{`x.y`, `x.y["k"]`, true},
		{`x.y[0]`, `x.y["0"]`, false},
		{`x.y`, `data.x.y`, false},
		{`module.a.x.y`, `module.a[0].x.y`, false},
	} {
		target, err := addrs.ParseTarget(c.target)
		instance, instanceErr := addrs.ParseAbsResourceInstance(c.instance)
		if err != nil || instanceErr != nil || target.Contains(instance) != c.want {
			t.Errorf("%s contains %s: want %t (%v, %v)", c.target, c.instance, c.want, err, instanceErr)
		}
	}
}

func TestInvalidTargets(t *testing.T) {
	for text, want := range map[string]string{
		``: "empty", `x`: "resource name", `module`: "module name", `x.y[k]`: "single quotes", `x.y["k`: "not closed",
		`x.y[0`: `"]"`, `x.y.z`: "unexpected", `x.y["${a}"]`: "template", `x.y[-1]`: "whole number",
	} {
		if _, err := addrs.ParseTarget(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}

func acceptedParsesBack[A address](t *testing.T, text string, parse func(string) (A, error)) {
	if addr, err := parse(text); err == nil {
		parsesBack(t, addr, parse)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`module.a[0].module.b["x\n$${y}\u00e9"].data.t.n["k"].tainted`, `resource.module.3tier[12]`, `example.com:8443/acme/thing`, `-/null`,
		`module.a.provider["registry.terraform.io/-/aws"].west`, `module.a.provider.null.eu.west`, "\u13ab",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		acceptedParsesBack(t, text, addrs.ParseTarget)
		acceptedParsesBack(t, text, addrs.ParseAbsResourceInstance)
		acceptedParsesBack(t, text, addrs.ParseAbsResource)
		acceptedParsesBack(t, text, addrs.ParseConfigResource)
		acceptedParsesBack(t, text, addrs.ParseModuleInstance)
		acceptedParsesBack(t, text, addrs.ParseModule)
		acceptedParsesBack(t, text, addrs.ParseProvider)
		acceptedParsesBack(t, text, addrs.ParseAbsProviderConfig)
		if config, err := addrs.ParseLegacyAbsProviderConfig(text); err == nil {
			parsesBack(t, config, addrs.ParseAbsProviderConfig)
		}
	})
}

func TestParseAction(t *testing.T) {
	for _, text := range []string{"action.a_b.c", "action.a_b.c[0]", `module.m["k"].module.n.action.a_b.c["x"]`} {
		if action, err := addrs.ParseAction(text); err != nil || action.String() != text || action.Resource.Mode != addrs.Action {
			t.Errorf("%s gives %s, %v", text, action, err)
		}
	}
	for _, text := range []string{"", "a_b.c", "module.m", "action.a_b", "action.a_b.c.d", "data.action.a_b.c", "action.a_b.c[x]"} {
		if action, err := addrs.ParseAction(text); err == nil {
			t.Errorf("%q gives %s", text, action)
		}
	}
}
