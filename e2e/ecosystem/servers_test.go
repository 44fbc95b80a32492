package ecosystem

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/registrytest"
)

func TestExecForcesALockOpen(t *testing.T) {
	unlocked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "UNLOCK" {
			body, _ := io.ReadAll(r.Body)
			unlocked <- string(body)
		}
	}))
	defer server.Close()
	tf := newDriver(t, fmt.Sprintf(`terraform {
  backend "http" {
    address        = %[1]q
    lock_address   = %[1]q
    unlock_address = %[1]q
  }
}`, server.URL))
	check(t, tf.Init(t.Context()))
	for len(unlocked) > 0 {
		<-unlocked
	}
	check(t, tf.ForceUnlock(t.Context(), "stale-lock"))
	equal(t, "unlock requests", len(unlocked), 1)
}

func TestExecMirrorsProviders(t *testing.T) {
	registry := registrytest.New(t)
	registry.PublishProvider("acme/thing", "1.0.0", "executable")
	tf := newDriver(t, fmt.Sprintf(`terraform {
  required_providers {
    thing = { source = "%s/acme/thing" }
  }
}`, registry.Host))
	env, mirror := offlineEnv(t, t.TempDir()), t.TempDir()
	name, certificate, _ := strings.Cut(registry.Trust, "=")
	env[name] = certificate
	check(t, tf.SetEnv(env))
	check(t, tf.ProvidersMirror(t.Context(), mirror))
	_, err := os.Stat(filepath.Join(mirror, registry.Host, "acme", "thing", "terraform-provider-thing_1.0.0_"+registrytest.Platform+".zip"))
	check(t, err)
}
