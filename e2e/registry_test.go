package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func requiring(source, constraint string) string {
	return fmt.Sprintf("terraform {\n required_providers {\n  %s = { source = %q, version = %q }\n }\n}\n",
		filepath.Base(source), source, constraint)
}

func TestRealProviderFromARegistryRunsUnderEitherTool(tt *testing.T) {
	t := newTwins(tt)
	executable, err := os.ReadFile(testenv.Provider(t, "null"))
	t.must(err)
	t.registry.PublishProvider("acme/null", "3.3.0", string(executable))
	t.write("main.tf", requiring("HOST/acme/null", "~> 3")+`resource "null_resource" "a" {}`)
	t.run(true, "init")

	testenv.Run(t, t.ours, t.env, t.terraform, "apply", "-auto-approve")
	testenv.Run(t, t.ours, t.env, t.tfhost, "plan", "-detailed-exitcode")
	testenv.Run(t, t.theirs, t.env, t.tfhost, "apply", "-auto-approve")
	testenv.Run(t, t.theirs, t.env, t.terraform, "plan", "-detailed-exitcode")
}

func TestVersionsAreSelectedAndLockedAsByTerraform(tt *testing.T) {
	t := newTwins(tt)
	for _, version := range []string{"1.0.0", "1.2.0", "2.0.0", "2.1.0-beta1"} {
		t.registry.PublishProvider("acme/thing", version, version)
	}
	t.write("main.tf", requiring("HOST/acme/thing", "~> 1, != 1.1"))
	t.run(true, "init")
	t.registry.PublishProvider("acme/thing", "1.3.0", "newer")
	t.remove(".terraform")
	t.run(true, "init", "-lockfile=readonly")
	t.run(true, "init", "-upgrade")

	t.write("main.tf", requiring("HOST/acme/thing", ">= 2"))
	t.run(false, "init")
	t.run(false, "init", "-upgrade", "-lockfile=readonly")
	t.run(true, "init", "-upgrade")
	t.write("main.tf", requiring("HOST/acme/thing", "2.1.0-beta1"))
	t.run(true, "init", "-upgrade")
	t.write("main.tf", requiring("HOST/acme/thing", "> 3"))
	t.run(false, "init", "-upgrade")
	t.write("main.tf", "locals {}")
	t.run(false, "init", "-lockfile=readonly")
	t.run(true, "init")
}

func TestTamperingIsRefusedByBothTools(tt *testing.T) {
	t := newTwins(tt)
	published := t.registry.PublishProvider("acme/thing", "1.0.0", "genuine")
	t.write("main.tf", requiring("HOST/acme/thing", "1.0.0"))
	forged := registrytest.Zip(t, map[string]string{"terraform-provider-thing": "forged"})
	for path, content := range map[string][]byte{
		published.Archive:   forged,
		published.Sums:      append([]byte(strings.Repeat("0", 64)+"  more.zip\n"), t.registry.File(published.Sums)...),
		published.Signature: registrytest.Sign(t, registrytest.NewKey(t), t.registry.File(published.Sums)),
	} {
		genuine := t.registry.File(path)
		t.registry.Put(path, content)
		t.run(false, "init")
		t.registry.Put(path, genuine)
	}
	t.run(true, "init")

	// A release that is replaced after it was locked is signed, but not the one.
	t.registry.PublishArchives("acme/thing", "1.0.0", map[string][]byte{registrytest.Platform: forged})
	t.remove(".terraform")
	t.run(false, "init")
}

func TestNetworkMirrorAndPluginCache(tt *testing.T) {
	t := newTwins(tt)
	published := t.registry.PublishProvider("acme/thing", "1.0.0", "genuine")
	t.write("main.tf", requiring(registrytest.MirroredHost+"/acme/thing", ">= 1.0"))
	mirrorOnly := "provider_installation {\n network_mirror { url = \"https://HOST/mirror/\" }\n}\n"
	t.configure(mirrorOnly)
	genuine := t.registry.File(published.Archive)
	t.registry.Put(published.Archive, registrytest.Zip(t, map[string]string{"terraform-provider-thing": "forged"}))
	t.run(false, "init")
	t.registry.Put(published.Archive, genuine)
	t.run(true, "init")
	t.run(true, "providers", "lock", "-net-mirror="+t.registry.URL+"/mirror/", "-platform="+registrytest.OtherPlatform)

	t.configure(mirrorOnly + fmt.Sprintf("plugin_cache_dir = %q\n", t.TempDir()))
	t.remove(".terraform")
	t.run(true, "init")
}

func TestProvidersLockAndMirror(tt *testing.T) {
	t := newTwins(tt)
	t.registry.PublishProvider("acme/thing", "1.0.0", "one")
	t.registry.PublishProvider("acme/other", "0.1.0", "other")
	t.write("main.tf", requiring("HOST/acme/thing", ">= 1")+`module "m" { source = "./m" }`)
	t.write("m/main.tf", requiring("HOST/acme/other", "< 1"))
	t.run(false, "providers", "lock")
	t.run(true, "get")
	if theirs, ours := t.run(true, "providers"); theirs != ours {
		t.Errorf("providers printed\n%s\nand Terraform\n%s", ours, theirs)
	}
	both := []string{"-platform=" + registrytest.Platform, "-platform=" + registrytest.OtherPlatform}
	t.run(false, "providers", "lock", t.registry.Host+"/acme/unused")
	t.run(true, "providers", "lock", t.registry.Host+"/acme/other")
	t.run(true, append([]string{"providers", "lock"}, both...)...)
	t.run(false, "providers", "lock", "-platform=plan9_mips")

	t.registry.PublishProvider("acme/thing", "1.1.0", "newer")
	t.run(true, "providers", "mirror", both[0], both[1], "mirror")
	t.run(true, "providers", "mirror", "-lock-file=false", "mirror")
	t.run(true, "init", "-plugin-dir=mirror")
	t.remove(".terraform.lock.hcl")
	t.run(true, "providers", "lock", "-fs-mirror=mirror")
	t.remove(".terraform.lock.hcl")
	t.registry.PublishProvider("acme/thing", "1.2.0", "not in the mirror")
	t.run(true, "init")
}

func TestDevelopmentOverrideIsNeitherInstalledNorLocked(tt *testing.T) {
	t := newTwins(tt)
	t.configure(fmt.Sprintf("provider_installation {\n dev_overrides { \"HOST/acme/null\" = %q }\n direct {}\n}\n",
		filepath.Dir(testenv.Provider(t, "null"))))
	t.write("main.tf", requiring("HOST/acme/null", "> 99")+`resource "null_resource" "a" {}`)
	t.run(true, "init")
	if _, ours := t.run(true, "plan"); !strings.Contains(ours, "development overrides") || !strings.Contains(ours, "1 to add") {
		t.Errorf("the plan lacks the warning or the object:\n%s", ours)
	}
}
