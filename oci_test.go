package tfhost_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/registrytest"
)

const ociMirror = `provider_installation {
  oci_mirror {
    repository_template = "HOST/mirror/${namespace}/${type}"
    include             = ["example.com/*/*"]
  }
}`

func (s *site) pushModule(tag, text string) (digest string, zip []byte) {
	zip = registrytest.Zip(s, map[string]string{"main.tf": "# " + text, "sub/main.tf": "# below " + text})
	return s.registry.PushArtifact("team/net", tag, registrytest.ModuleArtifact, zip), zip
}

func (s *site) callOCI(rest string) {
	s.write("main.tf", fmt.Sprintf(`module "m" { source = "oci://HOST/team/net%s" }`, rest))
}

func TestOCIModuleIsChosenByTagOrDigest(t *testing.T) {
	s := newSite(t)
	s.registry.RequireOCIToken("")
	first, _ := s.pushModule("1.0.0", "first")
	s.pushModule("latest", "newest")
	for rest, want := range map[string]string{"": "# newest", "?tag=1.0.0": "# first", "//sub?digest=" + first: "# first"} {
		s.callOCI(rest)
		s.init()
		if got := s.read(".terraform/modules/m/main.tf"); got != want {
			t.Errorf("%q gave %q, want %q", rest, got, want)
		}
	}
}

func TestOCIModuleIsRefused(t *testing.T) {
	other := registrytest.Zip(t, map[string]string{"main.tf": "# other"})
	for want, spoil := range map[string]func(s *site, digest string, zip []byte){
		"either one tag or one digest": func(s *site, digest string, _ []byte) { s.callOCI("?tag=latest&digest=" + digest) },
		"and nothing else":             func(s *site, _ string, _ []byte) { s.callOCI("?ref=v1") },
		"not a valid tag":              func(s *site, _ string, _ []byte) { s.callOCI("?tag=a/b") },
		"of the form sha256:HEX":       func(s *site, _ string, _ []byte) { s.callOCI("?digest=abc") },
		"with no tag":                  func(s *site, _ string, _ []byte) { s.callOCI(":latest") },
		"404":                          func(s *site, _ string, _ []byte) { s.callOCI("?tag=none") },
		"docker login":                 func(s *site, _ string, _ []byte) { s.registry.RequireOCIToken("swordfish") },
		`of the type "x/y"`:            func(s *site, _ string, zip []byte) { s.registry.PushArtifact("team/net", "latest", "x/y", zip) },
		"has 2 layers": func(s *site, _ string, zip []byte) {
			s.registry.PushArtifact("team/net", "latest", registrytest.ModuleArtifact, zip, other)
		},
		"was tampered with": func(s *site, _ string, zip []byte) {
			s.registry.Put("/v2/team/net/blobs/"+registrytest.Digest(zip), other)
		},
		"does not have that digest": func(s *site, digest string, _ []byte) {
			s.pushModule("latest", "changed")
			s.registry.Put("/v2/team/net/manifests/"+digest, s.registry.File("/v2/team/net/manifests/latest"))
			s.callOCI("?digest=" + digest)
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.callOCI("")
			digest, zip := s.pushModule("latest", "genuine")
			spoil(s, digest, zip)
			s.wantError(s.tryInit(), want)
			if _, err := os.Stat(s.path(".terraform/modules/m")); err == nil {
				t.Error("the module was installed")
			}
		})
	}
}

func TestOCILoginIsFound(t *testing.T) {
	block := func(scope, password string) string {
		return fmt.Sprintf("oci_credentials %q {\n username = \"u\"\n password = %q\n}\n", scope, password)
	}
	auths := func(scope, password string) string {
		return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, scope, base64.StdEncoding.EncodeToString([]byte("u:"+password)))
	}
	const helper = "#!/bin/sh\ngrep -q HOST && echo '{\"Username\": \"<token>\", \"Secret\": \"swordfish\"}'"
	for name, test := range map[string]struct{ config, docker, failure string }{
		"block":              {config: block("HOST", "swordfish"), docker: auths("HOST", "wrong")},
		"longest scope":      {config: block("HOST", "wrong") + block("HOST/team", "swordfish") + block("HOST/team/n", "wrong")},
		"access token":       {config: "oci_credentials \"HOST\" {\n access_token = \"granted\"\n refresh_token = \"r\"\n}"},
		"docker":             {config: block("HOST", "wrong"), docker: auths("HOST/team/net", "swordfish")},
		"docker's URL":       {docker: "\ufeff" + auths("https://HOST/v1/", "swordfish")},
		"docker's helper":    {docker: `{"auths": {"HOST": {}}, "credsStore": "test"}`},
		"default helper":     {config: `oci_default_credentials { docker_credentials_helper = "test" }`},
		"wrong":              {config: block("HOST", "wrong"), failure: "is valid and has access"},
		"another repository": {config: block("HOST/other", "swordfish"), failure: "docker login"},
		"half a login":       {config: `oci_credentials "HOST" { password = "swordfish" }`, failure: "username and password"},
		"no such helper":     {docker: `{"credHelpers": {"HOST": "none"}}`, failure: `helper "none"`},
		"no discovery": {
			config: "oci_default_credentials { discover_ambient_credentials = false }", docker: auths("HOST", "swordfish"), failure: "docker login",
		},
		"no files": {
			config: "oci_default_credentials { docker_style_config_files = [] }", docker: auths("HOST", "swordfish"), failure: "docker login",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.registry.RequireOCIToken("swordfish")
			s.pushModule("latest", "private")
			s.callOCI("")
			s.configure(test.config)
			home := s.env.Home()
			s.env = s.env.With("PATH=" + home + string(os.PathListSeparator) + s.env.Get("PATH"))
			s.write(filepath.Join(home, "docker-credential-test"), helper)
			s.must(os.Chmod(filepath.Join(home, "docker-credential-test"), 0o755))
			if test.docker != "" {
				s.write(filepath.Join(home, ".docker", "config.json"), test.docker)
			}
			if test.failure == "" {
				s.init()
				return
			}
			diags := s.tryInit()
			s.wantError(diags, test.failure)
			if strings.Contains(diags.Error(), "swordfish") {
				t.Errorf("the error shows the password: %v", diags)
			}
		})
	}
}

func TestOCILoginStaysWithTheRegistry(t *testing.T) {
	s := newSite(t)
	_, zip := s.pushModule("latest", "private")
	storage := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the login followed a redirect")
		}
		_, _ = w.Write(zip)
	}))
	defer storage.Close()
	s.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch _, password, _ := r.BasicAuth(); {
		case password != "swordfish":
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, storage.URL, http.StatusTemporaryRedirect)
		default:
			return false
		}
		return true
	})
	s.configure("oci_credentials \"HOST\" {\n username = \"u\"\n password = \"swordfish\"\n}")
	s.callOCI("")
	s.init()
}

func newOCIMirrorSite(t *testing.T) (*site, []byte) {
	s := newSite(t)
	s.configure(ociMirror)
	s.write("main.tf", "terraform {\n required_providers {\n thing = { source = \"example.com/acme/thing\" }\n }\n}")
	zip := registrytest.Zip(t, map[string]string{"terraform-provider-thing": "genuine"})
	for _, tag := range []string{"1.0.0", "latest", "1.2.0_b7", "2", "1.1.0"} {
		s.registry.PushProvider("mirror/acme/thing", tag, map[string][]byte{registrytest.Platform: zip, "plan9_mips": []byte("other")})
	}
	return s, zip
}

func TestOCIMirrorGivesTheNewestVersionAndItsDigest(t *testing.T) {
	s, zip := newOCIMirrorSite(t)
	s.registry.RequireOCIToken("")
	s.init()
	lock := s.read(lockFile)
	if !strings.Contains(lock, `"1.2.0+b7"`) || !strings.Contains(lock, strings.Replace(registrytest.Digest(zip), "sha256:", "zh:", 1)) {
		t.Errorf("the lock file is:\n%s", lock)
	}
	if times := s.requested("/token"); times != 1 {
		t.Errorf("a token was asked for %d times", times)
	}

	s.must(os.RemoveAll(s.path(".terraform")))
	other := registrytest.Zip(t, map[string]string{"terraform-provider-thing": "other"})
	s.registry.PushProvider("mirror/acme/thing", "1.2.0_b7", map[string][]byte{registrytest.Platform: other})
	s.wantError(s.tryInit(), "matches none of the checksums")
}

func TestOCIMirrorIsRefused(t *testing.T) {
	edit := func(from, to string) func(*site, []byte) {
		return func(s *site, _ []byte) { s.configure(strings.Replace(ociMirror, from, to, 1)) }
	}
	for want, spoil := range map[string]func(*site, []byte){
		"must use ${hostname}":             edit("example.com/*", "*/*"),
		"must use ${type}":                 edit("${type}", "thing"),
		"only hostname, namespace and":     edit("mirror/", "${other}/"),
		"not the address of an OCI":        edit("HOST", "https://HOST"),
		"not found in the OCI repository":  edit("mirror/", "elsewhere/"),
		"there is no package of version 3": func(s *site, zip []byte) { s.registry.PushProvider("mirror/acme/thing", "3.0.0", nil) },
		"was tampered with": func(s *site, zip []byte) {
			s.registry.Put("/v2/mirror/acme/thing/blobs/"+registrytest.Digest(zip), []byte("other"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			s, zip := newOCIMirrorSite(t)
			spoil(s, zip)
			s.refused(want)
		})
	}
}
