package changes

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/hashicorp/go-version"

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
		complete := map[Action]bool{
			Default: rule.Attribute != "" && rule.Value != nil, Empty: true, Unhash: rule.Attribute != "", RaiseVersion: rule.Value != nil,
			Removed: rule.Attribute != "", Renamed: rule.Attribute != "" && rule.To != "", ReadOnly: rule.Attribute != "",
			Replaced: rule.Attribute != "" && rule.To != "" && rule.Value != nil, Redefined: rule.Attribute != "" && rule.To != "",
			BoolWord: rule.Attribute != "", NullIfEmpty: rule.Attribute != "", Advice: true,
		}
		if _, err := version.NewConstraint(rule.Versions); err != nil || !complete[rule.Action] || rule.Reason == "" || len(rule.Types) == 0 {
			t.Errorf("%+v is not complete: %v", rule, err)
		}
	}
}

func TestRulesGoByProviderAndVersion(t *testing.T) {
	local := addrs.ImpliedProvider(addrs.OpenTofuRegistry, "local")
	setsDefault := func(provider addrs.Provider, version string, mode addrs.ResourceMode) bool {
		return slices.ContainsFunc(Rules(provider, version, mode, "local_file"), func(r Rule) bool { return r.Action == Default })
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

func TestValidName(t *testing.T) {
	for name, want := range map[string]string{
		"web-1": "web-1", "é": "é", "3tier": "_3tier", "-x": "_-x", "eu.west": "eu_west", "1.x": "_1_x", "": "",
	} {
		if got := ValidName(name); got != want {
			t.Errorf("%q becomes %q, not %q", name, got, want)
		}
	}
}
