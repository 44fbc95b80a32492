package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// applied gives a way to run tfhost in a directory whose configuration has been applied.
func applied(t *testing.T, env environ.Env, main string, flags ...string) func(args ...string) string {
	dir, mirror := t.TempDir(), testenv.Mirror(t)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(main), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string { return testenv.Run(t, dir, env, testenv.Tfhost(t), args...) }
	run("init", "-plugin-dir="+mirror)
	run(append([]string{"apply", "-auto-approve"}, flags...)...)
	return run
}

func TestAServerThatAnswers429PastTenAtATime(t *testing.T) {
	t.Parallel()
	var underWay, refused atomic.Int32
	things := &thingServer{things: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		busy := underWay.Add(1) > 10
		if !busy && r.Method == http.MethodGet {
			time.Sleep(200 * time.Millisecond)
		}
		underWay.Add(-1)
		if busy {
			refused.Add(1)
			http.Error(w, "slow down", http.StatusTooManyRequests)
			return
		}
		things.ServeHTTP(w, r)
	}))
	defer server.Close()
	run := applied(t, testenv.Env(t), fmt.Sprintf(`
provider "restapi" {
  uri                  = %q
  write_returns_object = true
}
resource "restapi_object" "thing" {
  count = 60
  path  = "/things"
  data  = jsonencode({ id = "t${count.index}" })
}`, server.URL))
	// While the CPU is full the limit rightly stays at ten, so it may take several plans to meet a refusal.
	for tries := 0; tries < 20 && refused.Load() == 0; tries++ {
		if output := run("plan", "-detailed-exitcode"); strings.Count(output, "Refreshing state") != 60 {
			t.Fatalf("after %d refusals the plan says:\n%s", refused.Load(), output)
		}
	}
	if refused.Load() == 0 {
		t.Error("no plan made more than ten requests at a time")
	}
}

// The provider has a pool of twenty connections by default, and at a distance its limit rises past that.
func TestPostgresAtADistance(t *testing.T) {
	t.Parallel()
	link := servers.LinkForTest(t, servers.ForTest(t, servers.StartPostgres, "postgresql").Address)
	host, port, _ := strings.Cut(link.Address, ":")
	env := testenv.Env(t).With("PGHOST="+host, "PGPORT="+port, "PGUSER=postgres", "PGSSLMODE=disable")
	run := applied(t, env, `
resource "postgresql_role" "r" { name = "reader" }
resource "postgresql_grant" "g" {
  count       = 79
  role        = postgresql_role.r.name
  database    = "postgres"
  schema      = "public"
  object_type = "schema"
  privileges  = ["USAGE"]
}
provider "postgresql" {}`, "-parallelism=1")
	link.Use(&servers.Wire{Delay: 20 * time.Millisecond})
	if output := run("plan", "-detailed-exitcode"); strings.Count(output, "Refreshing state") != 80 {
		t.Errorf("the plan says:\n%s", output)
	}
}
