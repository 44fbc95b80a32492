package servers

import (
	"context"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// ForTest starts a server from an installed package, and stops it when the test ends:
//
//	db := servers.ForTest(t, servers.StartPostgres, "postgresql")
func ForTest[S interface{ Stop() }](t testing.TB, start func(context.Context, string) (S, error), pkg string) S {
	t.Helper()
	return running(t, start, testenv.Package(t, pkg))
}

// LinkForTest starts a link to an address, and stops it when the test ends.
func LinkForTest(t testing.TB, target string) *Link {
	t.Helper()
	return running(t, StartLink, target)
}

func running[S interface{ Stop() }](t testing.TB, start func(context.Context, string) (S, error), argument string) S {
	t.Helper()
	server, err := start(t.Context(), argument)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}
