package pg_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/statefile"
)

func TestPostgres(t *testing.T) {
	server, schemas := servers.ForTest(t, servers.StartPostgres, "postgresql"), 0
	disconnect := func(t *testing.T, _ string) {
		_, err := server.Query(t.Context(), "postgres", "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'")
		storetest.Check(t, err)
	}
	fresh := func(t *testing.T) storetest.Place {
		schemas++
		link := servers.LinkForTest(t, server.Address)
		wire := &servers.Wire{}
		link.Use(wire)
		return storetest.Place{
			Type: "pg", Wire: wire, NoLockInfo: true, NoForceUnlock: true, BreakLock: disconnect, Cut: link.Cut,
			Arguments: map[string]cty.Value{
				"conn_str":    cty.StringVal(servers.PostgresURL(link.Address, "postgres")),
				"schema_name": cty.StringVal(fmt.Sprintf(`odd "name"; %d`, schemas)),
			},
		}
	}
	storetest.Run(t, fresh)

	t.Run("a broken connection stops the run, whose last write is kept", func(t *testing.T) {
		place := fresh(t)
		store := place.Store(t)
		storetest.Lock(t, store)
		storetest.Expect(t, store, nil)
		disconnect(t, "")
		if err := store.Write(t.Context(), storetest.State(1)); !errors.Is(err, statefile.ErrLockLost) {
			t.Fatalf("got %v, want ErrLockLost", err)
		}
		storetest.Check(t, store.Write(t.Context(), storetest.State(2)))
		if place.Store(t).Lock(t.Context(), backend.NewLockInfo("plan", nil)) == nil {
			t.Error("the write did not take the lock again")
		}
		storetest.Check(t, store.Unlock(t.Context()))
	})

	t.Run("a table and an index of other names", func(t *testing.T) {
		place := fresh(t)
		place.Arguments["schema_name"] = cty.StringVal("s")
		place.Arguments["table_name"], place.Arguments["index_name"] = cty.StringVal("My T"), cty.StringVal("My I")
		store := place.Store(t)
		storetest.Lock(t, store)
		storetest.Expect(t, store, nil)
		// OpenTofu 1.11.5 takes this key while "s"."My T" has no row.
		_, err := server.Query(t.Context(), "postgres", "SELECT 1 / (NOT pg_try_advisory_lock(-1560896014))::int")
		storetest.Check(t, err)
		storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
		storetest.Check(t, store.Unlock(t.Context()))
		_, err = server.Query(t.Context(), "postgres", `SELECT 1 / count(*), 's."My I"'::regclass FROM s."My T"`)
		storetest.Check(t, err)
	})

	t.Run("a table that is not to be created must exist", func(t *testing.T) {
		place := fresh(t)
		place.Env = environ.Env{"PG_SKIP_TABLE_CREATION=true"}
		if _, err := place.Store(t).Read(t.Context()); err == nil {
			t.Error("a missing table is an empty state")
		}
	})

	t.Run("the environment fills the connection string", func(t *testing.T) {
		host, port, _ := net.SplitHostPort(server.Address)
		for _, text := range []string{"user=postgres", "postgres://postgres@/postgres"} {
			env := environ.Env{"PG_CONN_STR=" + text, "PGHOST=" + host, "PGPORT=" + port, "PGUSER=nobody", `PGPASSWORD=hunter2 '\&`}
			storetest.Expect(t, storetest.Place{Type: "pg", Env: env.With("PGSSLMODE=disable")}.Store(t), nil)
			_, err := storetest.Place{Type: "pg", Env: env}.Store(t).Read(t.Context())
			if err == nil || !strings.Contains(err.Error(), "TLS") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("with no sslmode and a server without TLS, got %v", err)
			}
		}
	})
}

func TestBadConnectionStringIsNotShown(t *testing.T) {
	_, err := storetest.Place{Type: "pg", Env: environ.Env{"PG_CONN_STR=postgres://me:hunter2@127.0.0.1:port/x"}}.Connect(t)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyOpenTofuTakesTheTableFromTheEnvironment(t *testing.T) {
	env := environ.Env{"PG_CONN_STR=postgres://127.0.0.1/db", "PG_SCHEMA_NAME=s", "PG_TABLE_NAME=other"}
	for dialect, want := range map[config.Dialect]string{config.Terraform: "/db/s/default", config.OpenTofu: "/db/s.other/default"} {
		place := storetest.Place{Type: "pg", Env: env, Dialect: dialect}
		if got := place.Store(t).Location(); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
