package hostlogin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
	"github.com/tfhost/tfhost/internal/install/hostlogin"
)

// The services are in a host block, so the host is never asked.
func TestWhatAHostMustOffer(t *testing.T) {
	const host, client = "127.0.0.1:1", `client = "c", authz = "/a", token = "/t"`
	for services, want := range map[string]string{
		`"login.v1" = { ` + client + `, ports = [2000, 2000] }`:           "<nil>",
		`"login.v1" = { grant_types = ["password"] }, "tfe.v2" = "/api/"`: "<nil>",
		`"login.v1" = { grant_types = ["password"] }`:                     `only the grant types ["password"]`,
		`"login.v1" = { ` + client + `, ports = [80, 90] }`:               "two bounds",
		`"login.v1" = { client = "c", authz = "file:///a", token = "/" }`: "http or https",
		`"modules.v1" = "/"`: "TF_TOKEN_",
	} {
		file := filepath.Join(t.TempDir(), "cli.tfrc")
		if err := os.WriteFile(file, fmt.Appendf(nil, "host %q { services = { %s } }", host, services), 0o600); err != nil {
			t.Fatal(err)
		}
		config, diags := cliconfig.Load(environ.Env{"TF_CLI_CONFIG_FILE=" + file}, "", addrs.TerraformRegistry)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		if _, err := hostlogin.Find(t.Context(), nil, config, host); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %s", services, err, want)
		}
	}
}
