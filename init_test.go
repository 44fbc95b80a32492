package tfhost_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
)

const (
	lockFile     = ".terraform.lock.hcl"
	thingPackage = "/HOST/acme/thing/1.0.0/" + registrytest.Platform
	thingFile    = thingPackage + "/terraform-provider-thing_v1.0.0"
)

func TestInitRefusesABadPackage(t *testing.T) {
	archive := func(files map[string]string) func(*site, registrytest.Published) {
		return func(s *site, _ registrytest.Published) {
			s.registry.PublishArchives("acme/thing", "1.0.0", map[string][]byte{registrytest.Platform: registrytest.Zip(s, files)})
		}
	}
	answer := func(old, replacement string) func(*site, registrytest.Published) {
		return func(s *site, p registrytest.Published) {
			s.registry.Put(p.Answer, bytes.Replace(s.registry.File(p.Answer), []byte(old), []byte(replacement), 1))
		}
	}
	for want, spoil := range map[string]func(*site, registrytest.Published){
		"reaches outside its folder":    archive(map[string]string{"terraform-provider-thing": "", "../../../../escaped": ""}),
		"no file whose name starts":     archive(map[string]string{"terraform-provider-thingamy": ""}),
		"speaks plugin protocol 4.0":    answer(`"5.0"`, `"4.0"`),
		"the registry gives no key":     answer("gpg_public_keys", "other"),
		"does not have the checksum":    answer(`"shasum":"`, `"shasum":"00`),
		"not an http or https URL":      answer(`"download_url":"`, `"download_url":"file://`),
		"not the JSON":                  answer("{", "<html>"),
		"damaged, or was tampered":      func(s *site, p registrytest.Published) { s.registry.Put(p.Archive, []byte("other")) },
		"certificate":                   func(s *site, _ registrytest.Published) { s.env = s.env.With("SSL_CERT_FILE=") },
		"was not found in the registry": func(s *site, _ registrytest.Published) { s.require("missing") },
		"needs a repository_template":   func(s *site, _ registrytest.Published) { s.configure("provider_installation { oci_mirror {} }") },
		"must be an https:// URL": func(s *site, _ registrytest.Published) {
			s.configure(`provider_installation { network_mirror { url = "http://HOST/mirror/" } }`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			s, published := newProviderSite(t)
			spoil(s, published)
			s.refused(want)
		})
	}
}

func TestInitSendsTheTokenToTheRegistryAlone(t *testing.T) {
	s, _ := newProviderSite(t)
	s.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		wanted := "Bearer secret"
		if strings.HasPrefix(r.URL.Path, "/files/") {
			wanted = ""
		}
		if r.Header.Get("Authorization") == wanted {
			return false
		}
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	s.refused("give a token")
	s.configure(`credentials "HOST" { token = "secret" }`)
	s.init()

	elsewhere := registrytest.New(t)
	elsewhere.PublishProvider("acme/moved", "1.0.0", "")
	s.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusFound)
		return true
	})
	elsewhere.Put("/.well-known/terraform.json", []byte(`{"providers.v1": "`+s.registry.URL+`/providers/"}`))
	s.require("moved")
	s.init()
	for _, request := range elsewhere.Requests() {
		if request.Header.Get("Authorization") != "" {
			t.Errorf("the token followed a redirect to %s", request.URL)
		}
	}
}

func TestInitRetriesWhatMaySucceed(t *testing.T) {
	s, published := newProviderSite(t)
	var answers, downloads atomic.Int32
	s.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path == published.Answer && answers.Add(1) <= 2:
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == published.Archive && downloads.Add(1) == 1:
			w.Header().Set("Content-Length", "100000")
			_, _ = w.Write(make([]byte, 50000))
		default:
			return false
		}
		return true
	})
	patient := s.env
	s.env = s.env.With("TF_REGISTRY_DISCOVERY_RETRY=0")
	s.refused("502 Bad Gateway")
	s.env = patient
	s.init()
	if got := s.read(".terraform/providers" + thingFile); got != "genuine" {
		t.Errorf("the provider is %q", got)
	}
}

func TestInitGivesUpOnASilentRegistry(t *testing.T) {
	s, _ := newProviderSite(t)
	s.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	s.env = s.env.With("TF_REGISTRY_CLIENT_TIMEOUT=1", "TF_REGISTRY_DISCOVERY_RETRY=0")
	s.refused("TF_REGISTRY_CLIENT_TIMEOUT")
}

func TestInitDownloadsSideBySideAndTellsOfIt(t *testing.T) {
	s := newSite(t)
	s.require("a", "b", "c")
	for _, name := range []string{"a", "b", "c"} {
		s.registry.PublishProvider("acme/"+name, "1.0.0", name)
	}
	var arrived sync.WaitGroup
	arrived.Add(3)
	s.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".zip") {
			arrived.Done()
			arrived.Wait()
		}
		return false
	})
	s.init()
	var stages []tfhost.PackageStage
	for _, event := range s.events {
		if event, ok := event.(tfhost.ProviderEvent); ok && event.Provider.Type == "b" {
			stages = append(stages, event.Stage)
		}
	}
	if want := []tfhost.PackageStage{tfhost.PackageFetching, tfhost.PackageDownloading,
		tfhost.PackageFetched}; !slices.Equal(slices.Compact(stages), want) {
		t.Errorf("the stages were %v", stages)
	}
}

func TestAnInterruptedInitWritesNoLockFile(t *testing.T) {
	s, published := newProviderSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == published.Archive {
			cancel()
			<-r.Context().Done()
		}
		return false
	})
	_, diags := s.open().Init(ctx, tfhost.InitOptions{})
	s.wantError(diags, "Interrupted")
	if left, _ := os.ReadDir(s.path(".terraform/providers")); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
	if _, err := os.Stat(s.path(lockFile)); err == nil {
		t.Error("the lock file was written")
	}
}

func TestRunsShareAPluginCache(t *testing.T) {
	s, published := newProviderSite(t)
	cache := t.TempDir()
	s.env = s.env.With("TF_PLUGIN_CACHE_DIR=" + cache)
	s.write(cache+thingFile, "damaged")
	var runs sync.WaitGroup
	for range 8 {
		other := &site{T: t, registry: s.registry, dir: t.TempDir(), env: s.env}
		other.require("thing")
		w := other.open()
		runs.Go(func() {
			if _, diags := w.Init(t.Context(), tfhost.InitOptions{}); diags.HasErrors() {
				t.Error(diags)
			}
		})
	}
	runs.Wait()
	if got := s.read(cache + thingFile); got != "genuine" {
		t.Fatalf("the cache has %q", got)
	}

	downloads := func(want int, why string) {
		t.Helper()
		s.must(os.RemoveAll(s.path(".terraform")))
		s.registry.Requests()
		s.init()
		if s.requested(published.Archive) != want || s.read(".terraform/providers"+thingFile) != "genuine" {
			t.Errorf("%s, there must be %d downloads", why, want)
		}
	}
	downloads(1, "with no lock file")
	downloads(0, "with a lock file")
	s.write(cache+thingFile, "damaged")
	downloads(1, "with a damaged cache")
	s.must(os.Remove(s.path(lockFile)))
	s.env = s.env.With("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=1")
	downloads(0, "with a trusted cache")
}

func TestALocalProviderIsNotSoughtInItsRegistry(t *testing.T) {
	s, _ := newProviderSite(t)
	s.write("terraform.d/plugins/HOST/Acme/thing/0.5.0/"+registrytest.Platform+"/terraform-provider-thing", "local")
	s.init()
	if requests := s.registry.Requests(); len(requests) > 0 || !strings.Contains(s.read(lockFile), `"0.5.0"`) {
		t.Errorf("%d requests, and this lock file:\n%s", len(requests), s.read(lockFile))
	}
}

func TestInitFromItsOwnProvidersKeepsThem(t *testing.T) {
	s, _ := newProviderSite(t)
	s.init()
	s.must(os.Remove(s.path(lockFile)))
	if _, diags := s.open().Init(t.Context(), tfhost.InitOptions{PluginDirs: []string{".terraform/providers"}}); diags.HasErrors() {
		t.Fatal(diags)
	}
	if got := s.read(".terraform/providers" + thingFile); got != "genuine" {
		t.Errorf("the provider is %q", got)
	}
}

func TestProvidersAreVerifiedBeforeTheyRun(t *testing.T) {
	s, _ := newProviderSite(t)
	s.wantError(s.open().Validate(t.Context()), "no version is selected")
	s.init()
	s.write(".terraform/providers"+thingFile, "changed")
	s.wantError(s.open().Validate(t.Context()), "matches none of the locked checksums")
	s.init()
	if s.read(".terraform/providers"+thingFile) != "genuine" {
		t.Error("init did not put the provider right")
	}
	s.must(os.RemoveAll(s.path(".terraform")))
	s.wantError(s.open().Validate(t.Context()), "is not installed")
	s.write("main.tf", strings.Replace(s.read("main.tf"), "{ source", `{ version = "> 1", source`, 1))
	s.wantError(s.open().Validate(t.Context()), "init -upgrade")
}

func TestWhoseDirectoryItIs(t *testing.T) {
	const terraform, tofu = "registry.terraform.io", "registry.opentofu.org"
	header := func(program string) string {
		return fmt.Sprintf("# This file is maintained automatically by \"%s init\".\n", program)
	}
	state := `{"version": 4, "resources": [{"mode": "managed", "type": "x_y", "name": "z", "instances": [{"attributes": {}}],
		"provider": "provider[\"registry.opentofu.org/hashicorp/x\"]"}]}`
	for name, test := range map[string]struct {
		files         map[string]string
		dialect, want string
	}{
		"new":                {want: terraform},
		"lock file's header": {files: map[string]string{lockFile: header("tofu")}, want: tofu},
		"lock file's entries": {
			files: map[string]string{lockFile: `provider "registry.opentofu.org/hashicorp/x" { version = "1.0.0" }`}, want: tofu,
		},
		"tofu file":            {files: map[string]string{"more.tofu": ""}, want: tofu},
		"tofu file, terraform": {files: map[string]string{"more.tofu": "", lockFile: header("terraform")}, want: terraform},
		"state":                {files: map[string]string{"terraform.tfstate": state}, want: tofu},
		"variable":             {files: map[string]string{lockFile: header("terraform")}, dialect: "opentofu", want: tofu},
	} {
		t.Run(name, func(t *testing.T) {
			s, mirror := newSite(t), t.TempDir()
			s.env = s.env.With("TFHOST_DIALECT=" + test.dialect)
			s.write("main.tf", `resource "x_y" "z" {}`)
			s.write(filepath.Join(mirror, test.want, "hashicorp/x/1.0.0", registrytest.Platform, "terraform-provider-x"), "")
			for name, text := range test.files {
				s.write(name, text)
			}
			_, diags := s.open().Init(t.Context(), tfhost.InitOptions{PluginDirs: []string{mirror}})
			if diags.HasErrors() || !strings.Contains(s.read(lockFile), `"`+test.want+`/hashicorp/x"`) {
				t.Errorf("%v, and this lock file:\n%s", diags, s.read(lockFile))
			}
		})
	}
}
