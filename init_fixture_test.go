package tfhost_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// site is a working directory beside a registry. In the texts that it writes, HOST is the registry's hostname.
type site struct {
	*testing.T
	registry *registrytest.Server
	dir      string
	env      environ.Env
	events   []tfhost.Event
}

func newSite(t *testing.T) *site {
	t.Parallel()
	registry := registrytest.New(t)
	return &site{T: t, registry: registry, dir: t.TempDir(), env: testenv.Env(t).With(registry.Trust)}
}

// newProviderSite has a configuration that needs one provider.
func newProviderSite(t *testing.T) (*site, registrytest.Published) {
	s := newSite(t)
	s.require("thing")
	return s, s.registry.PublishProvider("acme/thing", "1.0.0", "genuine")
}

func (s *site) require(names ...string) {
	var entries strings.Builder
	for _, name := range names {
		fmt.Fprintf(&entries, "%s = { source = \"HOST/acme/%[1]s\" }\n", name)
	}
	s.write("main.tf", "terraform {\nrequired_providers {\n"+entries.String()+"}\n}")
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string {
	name = strings.ReplaceAll(name, "HOST", s.registry.Host)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}

func (s *site) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(strings.ReplaceAll(text, "HOST", s.registry.Host)), 0o644))
}

func (s *site) read(name string) string {
	s.Helper()
	data, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(data)
}

func (s *site) configure(text string) { s.write(s.env.Get("TF_CLI_CONFIG_FILE"), text) }

func (s *site) open() *tfhost.Workspace {
	w, err := tfhost.Open(s.dir, tfhost.Options{Env: s.env, Events: func(event tfhost.Event) { s.events = append(s.events, event) }})
	s.must(err)
	s.Cleanup(func() { s.must(w.Close()) })
	return w
}

func (s *site) tryInit() hcl.Diagnostics {
	_, diags := s.open().Init(s.Context(), tfhost.InitOptions{})
	return diags
}

func (s *site) init() {
	s.Helper()
	if diags := s.tryInit(); diags.HasErrors() {
		s.Fatal(diags)
	}
}

func (s *site) wantError(diags hcl.Diagnostics, want string) {
	s.Helper()
	if !diags.HasErrors() || !strings.Contains(fmt.Sprint(diags.Errs()), want) {
		s.Errorf("got %v, want an error with %q", diags.Errs(), want)
	}
}

// refused checks that init fails, and leaves no file but the configuration.
func (s *site) refused(want string) {
	s.Helper()
	s.wantError(s.tryInit(), want)
	s.must(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() && entry.Name() != "main.tf" || strings.HasPrefix(entry.Name(), ".fetch")) {
			s.Errorf("%s was left behind", path)
		}
		return err
	}))
}

func (s *site) requested(path string) (times int) {
	for _, request := range s.registry.Requests() {
		if request.URL.Path == path {
			times++
		}
	}
	return times
}
