package changes

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func TestCatalogIsWellFormed(t *testing.T) {
	var c catalog
	decoder := json.NewDecoder(bytes.NewReader(catalogJSON))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil || c.Format != 1 {
		t.Fatalf("format %d: %v", c.Format, err)
	}
	for name, source := range c.Moved {
		if provider, err := addrs.ParseProvider(source); err != nil || provider.ForDisplay() != source {
			t.Errorf("%s: %q is not a source in lower case: %v", name, source, err)
		}
	}
	for _, rule := range c.Rules {
		if err := rule.check(); err != nil {
			t.Errorf("%+v: %v", rule, err)
		}
	}
}

func TestRulesGoByProviderAndVersion(t *testing.T) {
	local := addrs.ImpliedProvider(addrs.OpenTofuRegistry, "local")
	setsDefault := func(provider addrs.Provider, version string, mode addrs.ResourceMode) bool {
		return slices.ContainsFunc(Catalog{}.Rules(provider, version, mode, "local_file"), func(r Rule) bool { return r.Action == Default })
	}
	if !setsDefault(local, "1.4.0", addrs.Managed) || !setsDefault(local,
		"", addrs.Managed) || !setsDefault(local, "3.0.0-beta", addrs.Managed) {
		t.Error("a version in the range lacks the rule")
	}
	if setsDefault(local, "1.3.0", addrs.Managed) || setsDefault(local, "", addrs.Data) ||
		setsDefault(addrs.ImpliedProvider("example.com", "local"), "", addrs.Managed) {
		t.Error("the rule applies to an older version, a data source or another provider")
	}
}

func TestAUsersRules(t *testing.T) {
	const good = `{"format": 1, "rules": [{"provider": "example.com/acme/cloud", "versions": ">= 2", "types": ["cloud_server"],
		"action": "rewritten", "attribute": "zone", "with": "zones = [VALUE]", "reason": "there may be several"}]}`
	var c Catalog
	provider, _ := addrs.ParseProvider("example.com/acme/cloud")
	if err := c.Add([]byte(good)); err != nil || len(c.Rules(provider, "2.1.0", addrs.Managed, "cloud_server")) != 1 {
		t.Errorf("the rule is not found: %v", err)
	}
	for _, c := range [][3]string{
		{`"format": 1`, `"format": 2`, `"format": 1`},
		{`"rewritten"`, `"gone"`, `no action "gone"`},
		{`"attribute"`, `"argument"`, `argument`},
		{`"attribute": "zone",`, ``, `needs "attribute"`},
		{`[VALUE]`, `[]`, `VALUE once`},
		{`">= 2"`, `"new"`, `"versions"`},
		{`example.com/acme/cloud`, `cloud`, `"provider"`},
		{`"reason":`, `"reason"`, `line 2`},
	} {
		if err := new(Catalog).Add([]byte(strings.Replace(good, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestValidName(t *testing.T) {
	for name, want := range map[string]string{
		"web-1": "web-1", "é": "é", "3tier": "_3tier", "-x": "_-x", "eu.west": "eu_west", "1.x": "_1_x", "": "",
	} {
		if got := ValidName(name); got != want {
			t.Errorf("%q becomes %q, not %q", name, got, want)
		}
	}
}
