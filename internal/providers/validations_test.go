package providers

import (
	"context"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

// judge counts its validations, and warns of the configuration "doubtful".
type judge struct {
	tfproto.Provider
	asked int
}

func (j *judge) ValidateProviderConfig(_ context.Context, config cty.Value) hcl.Diagnostics {
	j.asked++
	if config.AsString() == "doubtful" {
		return diag.Warningf("Doubtful", "It is.")
	}
	return nil
}

func TestOnlyAFlawlessSlowValidationOfTheSameInputIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		first, second string
		change        func(*remembering)
		slow          time.Duration
		asked         int
	}{
		"same":          {"a", "a", func(r *remembering) { r.options.Env = r.options.Env.With("OLDPWD=/") }, 0, 1},
		"quick":         {"a", "a", func(*remembering) {}, time.Hour, 2},
		"warning":       {"doubtful", "doubtful", func(*remembering) {}, 0, 2},
		"configuration": {"a", "b", func(*remembering) {}, 0, 2},
		"package":       {"a", "a", func(r *remembering) { r.hash = "h1:b" }, 0, 2},
		"directory":     {"a", "a", func(r *remembering) { r.options.Dir = "other" }, 0, 2},
		"environment":   {"a", "a", func(r *remembering) { r.options.Env = r.options.Env.With("REGION=b") }, 0, 2},
	} {
		provider := new(judge)
		r := remembering{provider, Options{CacheDir: t.TempDir(), Env: []string{"REGION=a"}}, "h1:a", c.slow}
		_ = r.ValidateProviderConfig(t.Context(), cty.StringVal(c.first))
		c.change(&r)
		_ = r.ValidateProviderConfig(t.Context(), cty.StringVal(c.second))
		if provider.asked != c.asked {
			t.Errorf("%s: the provider was asked %d times, want %d", name, provider.asked, c.asked)
		}
	}
}
