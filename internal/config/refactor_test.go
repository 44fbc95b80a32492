package config_test

import (
	"testing"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

func TestRemovedSparesWhatOpenTofuStored(t *testing.T) {
	ofTerraform, ofOpenTofu := addrs.ImpliedProvider(addrs.TerraformRegistry, "x"), addrs.ImpliedProvider(addrs.OpenTofuRegistry, "x")
	for lifecycle, want := range map[string][2]bool{
		"":                              {false, true},
		"lifecycle { destroy = true }":  {false, false},
		"lifecycle { destroy = false }": {true, true},
	} {
		cfg, diags := config.Load(t.Context(), inMemory(t, files{"main.tf": "removed {\nfrom = x_y.a\n" + lifecycle + "\n}"}))
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		removed := cfg.Module.Removed[0]
		if got := [2]bool{removed.Forgets(ofTerraform), removed.Forgets(ofOpenTofu)}; got != want {
			t.Errorf("with %q, it forgets %v, want %v", lifecycle, got, want)
		}
	}
}
