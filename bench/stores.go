//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/tfhost/tfhost/internal/testkit/servers"
)

// An apply with a remote state: its size, the time of each operation, and that of a round trip to the store.
const (
	storeObjects  = 800
	operationTime = 600 * time.Millisecond
	roundTrip     = 30 * time.Millisecond
)

// storeWorkload is an apply whose state is on a server.
type storeWorkload struct {
	name string
	// start gives the server's address.
	start func(b *bench, ctx context.Context) (address string, stop func(), err error)
	// block is a backend block, with verbs for an address and for a state's name.
	block string
}

func storeWorkloads() []storeWorkload {
	return []storeWorkload{
		{"s3-apply", (*bench).s3Server, fmt.Sprintf(`backend "s3" {
    endpoints    = { s3 = "http://%%[1]s", sts = "http://%%[1]s", iam = "http://%%[1]s" }
    key          = %%[2]q
    bucket       = %q
    region       = %q
    access_key   = %q
    secret_key   = %q
    use_lockfile = true

    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }`, servers.Bucket, servers.Region, servers.AccessKey, servers.SecretKey)},
		{"pg-apply", (*bench).pgServer, `backend "pg" {
    conn_str    = "` + servers.PostgresURL("%s", "postgres") + `"
    schema_name = %q
  }`},
		{"http-apply", (*bench).httpServer, `backend "http" {
    address        = "http://%[1]s/%[2]s"
    lock_address   = "http://%[1]s/%[2]s"
    unlock_address = "http://%[1]s/%[2]s"
  }`},
	}
}

func (b *bench) s3Server(ctx context.Context) (string, func(), error) {
	server, err := servers.StartS3(ctx, filepath.Join(b.peers, "pkg", "seaweedfs"))
	if err != nil {
		return "", nil, err
	}
	return server.Address, server.Stop, nil
}

func (b *bench) pgServer(ctx context.Context) (string, func(), error) {
	server, err := servers.StartPostgres(ctx, filepath.Join(b.peers, "pkg", "postgresql"))
	if err != nil {
		return "", nil, err
	}
	return server.Address, server.Stop, nil
}

func (b *bench) httpServer(context.Context) (string, func(), error) {
	server := httptest.NewServer(servers.NewStateHandler())
	return server.Listener.Addr().String(), server.Close, nil
}

// measureStores prints a table of its own, in which each remote state stands beside a local one.
func (b *bench) measureStores(ctx context.Context, chosen []storeWorkload, out io.Writer) error {
	around, err := b.remoteProvider(ctx)
	if err != nil {
		return err
	}
	around.env = []string{fmt.Sprint("TESTPROVIDER_DELAY=", operationTime)}
	run := storeRun{bench: b, around: around, objects: scaled(storeObjects, b.scale)}
	local, _, err := run.apply(ctx, b.tfhost)
	if err != nil {
		return err
	}
	titles := []string{"workload", "objects", "tfhost", "with a local state", "slower by", "requests", "sent", "times that of a tenth"}
	if !b.alone {
		titles = append(titles, "Terraform", "OpenTofu")
	}
	printTitles(out, titles)
	for _, w := range chosen {
		cells, err := run.measure(ctx, w, local)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printCells(out, cells)
	}
	return nil
}

// storeRun is an apply of independent objects. With no address its state is local.
type storeRun struct {
	*bench
	around         surroundings
	objects        int
	address, block string
}

func (r storeRun) measure(ctx context.Context, w storeWorkload, local usage) ([]string, error) {
	address, stop, err := w.start(r.bench, ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	r.address, r.block = address, w.block
	// The small apply goes first, and so has warmed the server up.
	tenth := r
	tenth.objects = scaled(r.objects, 0.1)
	_, tenthWire, err := tenth.apply(ctx, r.tfhost)
	if err != nil {
		return nil, err
	}
	ours, wire, err := r.apply(ctx, r.tfhost)
	if err != nil {
		return nil, err
	}
	cells := []string{
		w.name, fmt.Sprint(r.objects), seconds(ours.Wall), seconds(local.Wall),
		fmt.Sprintf("%.1f%%", 100*(ours.Wall.Seconds()/local.Wall.Seconds()-1)), fmt.Sprint(wire.Requests.Load()),
		fmt.Sprintf("%d kB", wire.Sent.Load()/1000), fmt.Sprintf("%.1f", float64(wire.Sent.Load())/float64(tenthWire.Sent.Load())),
	}
	if r.alone {
		return cells, nil
	}
	for _, name := range []string{"terraform", "tofu"} {
		theirs, _, err := r.apply(ctx, filepath.Join(r.peers, "bin", name))
		if err != nil {
			return nil, err
		}
		cells = append(cells, seconds(theirs.Wall))
	}
	return cells, nil
}

// apply gives the median of the runs, and the wire of the last.
func (r storeRun) apply(ctx context.Context, program string) (usage, *servers.Wire, error) {
	runs := make([]usage, r.runs)
	var wire *servers.Wire
	for i := range runs {
		var err error
		wire = &servers.Wire{Delay: roundTrip}
		runs[i], err = r.applyOnce(ctx, program, wire)
		if err != nil {
			return usage{}, nil, err
		}
	}
	return median(runs), wire, nil
}

// applyOnce has only the apply go over the wire.
func (r storeRun) applyOnce(ctx context.Context, program string, wire *servers.Wire) (usage, error) {
	e := configuration(r.objects, fmt.Sprintf(`
resource "test_object" "r" {
  count = %d
  name  = "r-${count.index}"
}
`, r.objects))
	link, err := servers.StartLink(ctx, r.address)
	if err != nil {
		return usage{}, err
	}
	defer link.Stop()
	if r.address != "" {
		name := "s" + strings.ReplaceAll(uuid.NewString(), "-", "")
		e.files["backend.tf"] = "terraform {\n  " + fmt.Sprintf(r.block, link.Address, name) + "\n}\n"
	}
	t, err := r.newTrial(ctx, workload{name: "store"}, e, r.around, program)
	if err != nil {
		return usage{}, err
	}
	link.Use(wire)
	u, _, err := timed(ctx, t.dir, t.env, program, "apply", "-no-color", "-auto-approve")
	if err != nil {
		return usage{}, err
	}
	link.Use(&servers.Wire{})
	_, listed, err := timed(ctx, t.dir, t.env, program, "state", "list")
	if count := strings.Count(listed, "test_object.r["); err == nil && count != r.objects {
		err = fmt.Errorf("%s got %d objects right, of %d", program, count, r.objects)
	}
	return u, err
}
