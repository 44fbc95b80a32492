package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestOCIRegistryServesOpenTofuAndTfhostAlike(tt *testing.T) {
	t := newTwins(tt)
	t.terraform = testenv.Program(t, "tofu")
	executable, err := os.ReadFile(testenv.Provider(t, "null"))
	t.must(err)
	provider := registrytest.Zip(t, map[string]string{"terraform-provider-null": string(executable)})
	for _, tag := range []string{"3.2.0", "latest", "3.3.0", "3.1.0"} {
		t.registry.PushProvider("mirror/hashicorp/null", tag, map[string][]byte{registrytest.Platform: provider, "plan9_mips": []byte("other")})
	}
	module := registrytest.Zip(t, map[string]string{"main.tf": `resource "null_resource" "a" {}`, "sub/main.tf": "locals {}"})
	digest := t.registry.PushArtifact("team/net", "latest", registrytest.ModuleArtifact, module)
	t.registry.RequireOCIToken("swordfish")

	const mirror = `provider_installation {
	  oci_mirror {
	    repository_template = "HOST/mirror/${namespace}/${type}"
	    include             = ["registry.opentofu.org/*/*"]
	  }
	}
	`
	t.write("main.tofu", fmt.Sprintf(`
		module "latest" { source = "oci://HOST/team/net" }
		module "tagged" { source = "oci://HOST/team/net//sub?tag=latest" }
		module "pinned" { source = "oci://HOST/team/net?digest=%s" }`, digest))
	t.configure(mirror + "oci_credentials \"HOST/team\" {\n username = \"u\"\n password = \"swordfish\"\n}")
	t.run(true, "get")
	t.run(false, "init")
	t.configure(mirror + "oci_credentials \"HOST\" {\n username = \"u\"\n password = \"swordfish\"\n}")
	t.run(true, "init")

	testenv.Run(t, t.ours, t.env, t.terraform, "apply", "-auto-approve")
	testenv.Run(t, t.ours, t.env, t.tfhost, "plan", "-detailed-exitcode")
	testenv.Run(t, t.theirs, t.env, t.tfhost, "plan")
}
