package s3

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
)

func TestWhichProxyCarriesHTTPS(t *testing.T) {
	unset := cty.NullVal(cty.String)
	for name, test := range map[string]struct {
		argument cty.Value
		env      environ.Env
		openTofu bool
		want     string
	}{
		"http_proxy alone":       {argument: unset, want: "plain"},
		"the same, for OpenTofu": {argument: unset, openTofu: true},
		"the environment's":      {argument: unset, env: environ.Env{"HTTPS_PROXY=variable"}, want: "variable"},
		"https_proxy":            {argument: cty.StringVal("secure"), env: environ.Env{"HTTPS_PROXY=variable"}, want: "secure"},
		"an empty https_proxy":   {argument: cty.StringVal("")},
	} {
		object := cty.ObjectVal(map[string]cty.Value{"http_proxy": cty.StringVal("plain"), "https_proxy": test.argument, "no_proxy": unset})
		if got := proxiesOf(backend.Values{Object: object, Env: test.env, OpenTofu: test.openTofu}).HTTPSProxy; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
