package tfhost_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/servers"
)

func (s *site) call(source string) {
	s.write("main.tf", fmt.Sprintf("module \"m\" {\nsource = %q\n}", source))
}

func (s *site) tarball(name, text string) []byte {
	var archive bytes.Buffer
	packer := gzip.NewWriter(&archive)
	writer := tar.NewWriter(packer)
	s.must(writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
	_, err := writer.Write([]byte(text))
	s.must(err)
	s.must(writer.Close())
	s.must(packer.Close())
	return archive.Bytes()
}

func TestBadModuleSourcesAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"modules/net":                  `must start with "./"`,
		"hg::https://HOST/net":         `"hg" are not supported`,
		"gcs::https://HOST/net.zip":    "storage/v1/BUCKET/PATH",
		"git::ext::net":                `git over "ext"`,
		"git::https://HOST/net?ref=-x": "not a branch",
		"https://HOST/net?archive=rar": "not an archive format",
		"https://HOST/missing.zip":     "404",
		"https://HOST/escaping.zip":    "..",
		"https://HOST/escaping.tgz":    "..",
		"https://HOST/good.zip?checksum=md5:" + strings.Repeat("0", 32): "did not match",
		"https://HOST/loop":     "pointed elsewhere",
		"HOST/acme/missing/aws": "no such module",
	} {
		t.Run(source, func(t *testing.T) {
			s := newSite(t)
			s.registry.Put("/good.zip", registrytest.Zip(t, map[string]string{"good.tf": ""}))
			s.registry.Put("/escaping.zip", registrytest.Zip(t, map[string]string{"../../../x.tf": ""}))
			s.registry.Put("/escaping.tgz", s.tarball("../../../x.tf", ""))
			s.registry.Point("/loop", "./loop")
			s.call(source)
			s.refused(want)
		})
	}
}

func TestALocalPathStaysInItsPackage(t *testing.T) {
	s := newSite(t)
	s.registry.Put("/net", s.tarball("a/main.tf", `module "out" { source = "../../other" }`))
	s.call("https://HOST/net//a?archive=tgz")
	for range 2 { // The second time the package is already there.
		s.wantError(s.tryInit(), "leads out of the package")
	}
	s.call("https://HOST/net//missing?archive=tgz")
	s.wantError(s.tryInit(), "no single subdirectory")
}

func TestOpenTofusRegistryAnswersInTheBody(t *testing.T) {
	s := newSite(t)
	s.registry.PublishModule("acme/net/aws", "1.0.0", "")
	s.registry.Put("/modules/acme/net/aws/1.0.0/download", []byte(`{"location": "/net.tar.gz"}`))
	s.registry.Put("/net.tar.gz", s.tarball("main.tf", "# net"))
	s.write("main.tf", "module \"a\" { source = \"HOST/acme/net/aws\" }\nmodule \"b\" { source = \"HOST/acme/net/aws\" }")
	s.init()
	if s.read(".terraform/modules/a/main.tf") != "# net" ||
		s.read(".terraform/modules/b/main.tf") != "# net" || s.requested("/net.tar.gz") != 1 {
		t.Error("both calls must have the package, from one download")
	}
}

func TestModuleLoginsAreUsedAndNeverShown(t *testing.T) {
	s := newSite(t)
	s.registry.Put("/net.zip", registrytest.Zip(t, map[string]string{"net.tf": ""}))
	s.registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		if password != "right-secret" {
			w.WriteHeader(http.StatusForbidden)
		}
		return password != "right-secret"
	})
	for _, source := range []string{"https://me:wrong-secret@HOST/net.zip?key=secret", "git::https://me:wrong-secret@HOST/net.git"} {
		s.call(source)
		diags := s.tryInit()
		if shown := fmt.Sprint(diags.Errs(), s.events); !diags.HasErrors() || strings.Contains(shown, "secret") {
			t.Errorf("this was shown: %s", shown)
		}
	}
	s.write(s.env.Home()+"/logins", "machine HOST login me password right-secret")
	s.env = s.env.With("NETRC=" + s.env.Home() + "/logins")
	s.call("https://HOST/net.zip")
	s.init()
}

func TestOtherOperationsNeedTheModulesInstalled(t *testing.T) {
	s := newSite(t)
	s.registry.Put("/net.zip", registrytest.Zip(t, map[string]string{"net.tf": ""}))
	s.registry.PublishModule("acme/net/aws", "1.0.0", "/net.zip")
	stale := func(want string) {
		t.Helper()
		_, diags := s.open().Modules(t.Context())
		s.wantError(diags, want)
	}
	s.call("HOST/acme/net/aws")
	stale("not installed yet")
	s.init()
	s.write("main.tf", "module \"m\" {\nsource = \"HOST/acme/net/aws\"\nversion = \"2.0.0\"\n}")
	stale("no longer fits")
	s.call("https://HOST/net.zip")
	stale("source has changed")
	s.init()
	s.must(os.RemoveAll(s.path(".terraform/modules/m")))
	stale("is gone")
	s.write(".terraform/modules/modules.json", "{")
	stale("is damaged")
	s.init()
	if root, diags := s.open().Modules(t.Context()); diags.HasErrors() || len(root.Children) != 1 {
		t.Errorf("got %+v, %v", root, diags)
	}
}

func TestInitFromTheModuleAboveCopiesItOnce(t *testing.T) {
	s := newSite(t)
	s.write("main.tf", "locals {}")
	s.dir = s.path("copy")
	s.must(os.Mkdir(s.dir, 0o755))
	if _, diags := s.open().Init(t.Context(), tfhost.InitOptions{FromModule: "../"}); diags.HasErrors() || s.read("main.tf") != "locals {}" {
		t.Error(diags)
	}
}

func TestModulesFromS3(t *testing.T) {
	s := newSite(t)
	store := servers.ForTest(t, servers.StartS3, "seaweedfs")
	for key, content := range map[string]string{
		"net.zip":       string(registrytest.Zip(t, map[string]string{"a/main.tf": "# packed"})),
		"net/a/main.tf": "# loose", "network/other.tf": "# not below net/",
	} {
		s.must(store.Put(t.Context(), key, content))
	}
	bucket := "s3::http://" + store.Address + "/" + servers.Bucket
	s.env = s.env.With("AWS_ACCESS_KEY_ID="+servers.AccessKey, "AWS_SECRET_ACCESS_KEY=wrong")
	s.call(bucket + "/net.zip//a")
	s.refused("403")

	s.call(bucket + "/net.zip//a?aws_access_key_id=" + servers.AccessKey + "&aws_access_key_secret=" + servers.SecretKey)
	s.init()
	if s.read(".terraform/modules/m/a/main.tf") != "# packed" {
		t.Error("the archive was not unpacked")
	}
	s.env = s.env.With("AWS_SECRET_ACCESS_KEY=" + servers.SecretKey)
	s.call(bucket + "/net")
	s.init()
	if top, _ := os.ReadDir(s.path(".terraform/modules/m")); len(top) != 1 || s.read(".terraform/modules/m/a/main.tf") != "# loose" {
		t.Errorf("the folder was copied as %v", top)
	}
	s.call(bucket + "/missing")
	s.wantError(s.tryInit(), "no objects below")
}

func TestModulesFromGCS(t *testing.T) {
	s := newSite(t)
	bucket := servers.NewGCSHandler()
	server := httptest.NewServer(bucket)
	defer server.Close()
	generation := bucket.Put("net.zip", registrytest.Zip(t, map[string]string{"a/main.tf": "# packed"}))
	for name, content := range map[string]string{
		"net/": "", "net/a/main.tf": "# loose", "net/a/more.tf": "", "network/other.tf": "# not below net/", "bad/../../x.tf": "",
	} {
		bucket.Put(name, []byte(content))
	}
	s.env = s.env.With("STORAGE_EMULATOR_HOST=" + server.URL)
	const address = "www.googleapis.com/storage/v1/" + servers.Bucket
	for source, want := range map[string]string{"/missing": "no objects below", "/bad": "outside its folder", "/net.zip#99": "404"} {
		s.call("gcs::https://" + address + source)
		s.refused(want)
	}
	for _, source := range []string{address + "/net.zip//a", "gcs::https://" + address + "/net.zip#" + generation} {
		s.call(source)
		s.init()
		if s.read(".terraform/modules/m/a/main.tf") != "# packed" {
			t.Errorf("%s was not unpacked", source)
		}
	}
	s.call("gcs::https://" + address + "/net")
	s.init()
	if top, _ := os.ReadDir(s.path(".terraform/modules/m")); len(top) != 1 || s.read(".terraform/modules/m/a/main.tf") != "# loose" {
		t.Errorf("the folder was copied as %v", top)
	}
}
