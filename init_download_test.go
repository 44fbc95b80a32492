package tfhost_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// amend sets a member of a JSON document that the registry serves.
func (s *site) amend(path, name, value string) {
	var document map[string]json.RawMessage
	s.must(json.Unmarshal(s.registry.File(path), &document))
	document[name] = json.RawMessage(value)
	data, err := json.Marshal(document)
	s.must(err)
	s.registry.Put(path, data)
}

func (s *site) wantAuthorization(path, want string) {
	s.Helper()
	for _, request := range s.registry.Requests() {
		if request.URL.Path == path {
			if got := request.Header.Get("Authorization"); got != want {
				s.Errorf("%s was asked for with %q, want %q", path, got, want)
			}
			return
		}
	}
	s.Errorf("%s was not asked for", path)
}

const tokenForHost = `credentials "HOST" { token = "secret" }`

func TestAProviderIsDownloadedWithTheNetrcLogin(t *testing.T) {
	s, published := newProviderSite(t)
	s.configure(tokenForHost)
	s.write(filepath.Join(s.env.Home(), ".netrc"), "machine HOST login u password p")
	s.init()
	s.wantAuthorization(published.Archive, "Basic dTpw")
}

func TestARegistryMayAskForItsTokenWithAProvider(t *testing.T) {
	s, published := newProviderSite(t)
	s.configure(tokenForHost)
	s.amend(published.Answer, "use_registry_credentials", "true")
	asking := s.registry.File(published.Answer)
	s.amend(published.Answer, "download_url", `"http://`+s.registry.Host+published.Archive+`"`)
	s.refused("not an https one")
	s.registry.Put(published.Answer, asking)
	s.init()
	s.wantAuthorization(published.Archive, "Bearer secret")
}

func TestARegistryMayAskForItsTokenWithAModule(t *testing.T) {
	for _, test := range []struct{ path, flag, want string }{
		{"/net.tar.gz", "true", "Bearer secret"}, {"/package", "true", "Bearer secret"}, {"/package", "false", ""},
	} {
		t.Run(test.flag+test.path, func(t *testing.T) {
			s := newSite(t)
			s.configure(tokenForHost)
			s.registry.PublishModule("acme/net/aws", "1.0.0", "")
			s.registry.Put("/modules/acme/net/aws/1.0.0/download",
				fmt.Appendf(nil, `{"location": %q, "use_registry_credentials": %s}`, test.path, test.flag))
			s.registry.Put(test.path, s.tarball("main.tf", "# net"))
			s.call("HOST/acme/net/aws")
			s.init()
			s.wantAuthorization(test.path, test.want)
			if got := s.read(".terraform/modules/m/main.tf"); got != "# net" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAnUnsignedProviderOfOpenTofusIsLockedForAllPlatforms(t *testing.T) {
	s, published := newProviderSite(t)
	s.amend(published.Answer, "signing_keys", "{}")
	s.refused("gives no key")

	s.configure(`host "registry.opentofu.org" { services = { "providers.v1" = "https://HOST/providers/" } }`)
	s.write("main.tf", strings.ReplaceAll(s.read("main.tf"), s.registry.Host, "registry.opentofu.org"))
	sums := s.registry.File(published.Sums)
	s.registry.Put(published.Sums, bytes.ReplaceAll(sums, []byte(registrytest.Platform), []byte("other")))
	s.refused("list of checksums does not have")
	s.registry.Put(published.Sums, sums)
	s.init()
	for line := range strings.Lines(string(sums)) {
		if !strings.Contains(s.read(lockFile), "zh:"+strings.Fields(line)[0]) {
			t.Errorf("the lock file lacks %s", line)
		}
	}
}

func TestAMirrorsHashCountsTheFoldersOfAnArchive(t *testing.T) {
	s := newSite(t)
	archive := registrytest.Zip(t, map[string]string{"docs/": "", "docs/a": "a", "terraform-provider-thing": ""})
	published := s.registry.PublishArchives("acme/thing", "1.0.0", map[string][]byte{registrytest.Platform: archive})
	file := filepath.Join(t.TempDir(), "thing.zip")
	s.must(os.WriteFile(file, archive, 0o600))
	ofEntries, err := dirhash.HashZip(file, dirhash.Hash1)
	s.must(err)
	s.amend("/mirror/"+s.registry.Host+"/acme/thing/1.0.0.json", "archives",
		fmt.Sprintf(`{%q: {"url": %q, "hashes": [%q]}}`, registrytest.Platform, published.Archive, ofEntries))
	s.configure("provider_installation {\n network_mirror { url = \"https://HOST/mirror/\" }\n}")
	s.require("thing")
	s.init()
	// Terraform 1.15.5 locks this hash, that of the unpacked files.
	if lock := s.read(lockFile); !strings.Contains(lock, "h1:sp676C+/m1v8WmvGCKQPWB+jQaL32Itk6CnxqIerXSg=") {
		t.Error(lock)
	}

	if diags := s.open().MirrorProviders(t.Context(), "mirror", tfhost.MirrorProvidersOptions{}); diags.HasErrors() {
		t.Fatal(diags)
	}
	if index := s.read("mirror/HOST/acme/thing/1.0.0.json"); !strings.Contains(index, ofEntries) {
		t.Error(index)
	}
}

// wantScratch checks that there is a scratch folder in dir while a path is downloaded.
func (s *site) wantScratch(path, dir string) {
	s.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if found, _ := filepath.Glob(filepath.Join(s.path(dir), ".fetch-*")); r.URL.Path == path && len(found) != 1 {
			s.Errorf("the scratch folders in %s are %q", dir, found)
		}
		return false
	})
}

func (s *site) wantEntries(want string) {
	s.Helper()
	if found, _ := filepath.Glob(s.path("*")); strings.ReplaceAll(fmt.Sprint(found), s.dir+string(filepath.Separator), "") != want {
		s.Errorf("the directory has %q, want %s", found, want)
	}
}

func TestLockingUnpacksInTheDataDirectory(t *testing.T) {
	s, published := newProviderSite(t)
	s.wantScratch(published.Archive, ".terraform")
	if _, diags := s.open().LockProviders(t.Context(), tfhost.LockProvidersOptions{}); diags.HasErrors() {
		t.Fatal(diags)
	}
	s.wantEntries("[.terraform.lock.hcl main.tf]")
}

func TestInitFromAModuleUnpacksInTheDirectory(t *testing.T) {
	s := newSite(t)
	s.registry.Put("/net.zip", registrytest.Zip(t, map[string]string{"main.tf": "", "sub/more.tf": "", ".hidden": ""}))
	s.wantScratch("/net.zip", ".")
	if _, diags := s.open().Init(t.Context(), tfhost.InitOptions{FromModule: s.registry.URL + "/net.zip"}); diags.HasErrors() {
		t.Fatal(diags)
	}
	s.wantEntries("[main.tf sub]")
}

func TestGitRunsARemoteHelper(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and sh")
	}
	for source, address := range map[string]string{
		"git::codecommit::eu-west-1://me@net//sub?ref=v1": "eu-west-1://me@net",
		"git::codecommit://me@net//sub?ref=v1&depth=1":    "codecommit://me@net",
	} {
		t.Run(address, func(t *testing.T) {
			s, repository, bin := newSite(t), t.TempDir(), t.TempDir()
			s.write(filepath.Join(repository, "sub", "main.tf"), "# net")
			for _, command := range []string{"init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a", "tag v1"} {
				testenv.Run(t, repository, s.env, git, strings.Fields(command)...)
			}
			helper := fmt.Sprintf("#!/bin/sh\n[ \"$2\" = %q ] || exit 1\nread _; echo connect; echo; read _; echo\nexec git upload-pack %q\n",
				address, repository)
			s.must(os.WriteFile(filepath.Join(bin, "git-remote-codecommit"), []byte(helper), 0o755))
			s.env = s.env.With("PATH=" + bin + ":" + s.env.Get("PATH"))
			s.call(source)
			s.init()
			if got := s.read(".terraform/modules/m/sub/main.tf"); got != "# net" {
				t.Errorf("got %q", got)
			}
		})
	}
}
