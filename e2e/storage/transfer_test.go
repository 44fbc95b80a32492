//go:build unix

package storage

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestTransferSurvivesKills(t *testing.T) {
	t.Parallel()
	transferUnderKills(t, httpStore(t), httpStore(t), 20)
}

func TestTransferFromS3ToPostgresSurvivesKills(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	transferUnderKills(t, s3Store(t, servers.ForTest(t, servers.StartS3, "seaweedfs"), nil),
		pgStore(t, servers.ForTest(t, servers.StartPostgres, "postgresql")), 100)
}

// transferUnderKills kills a transfer, or its undo, at each of its requests in turn. The next run finishes it or takes it back.
func transferUnderKills(t *testing.T, a, b store, kills int) {
	const staying, leaving = `resource "terraform_data" "stays" {}`, `resource "terraform_data" "moves" { count = 5 }`
	from, to := a.project(t, staying+"\n"+leaving), b.project(t, leaving)
	from.initAlone("")
	to.initAlone("")
	from.run("apply -auto-approve")
	original := from.pull()
	from.write("main.tf", staying)
	from.write("split.hcl", fmt.Sprintf("from { dir = \".\" }\nto { dir = %q }\nmove { from = \"terraform_data.moves\" }\n", to.dir))
	wire := &servers.Wire{}
	a.link.Use(wire)
	b.link.Use(wire)
	commands := map[bool]string{false: "state transfer -lock-timeout=1m split.hcl", true: "state transfer -undo -lock-timeout=1m split.hcl"}
	holders := func() (inFrom, inTo bool) {
		left, right := from.pull(), to.pull()
		for entry := range original.Entries() {
			here, there := left.Object(entry.Addr, ""), right.Object(entry.Addr, "")
			if (here == nil || here.ID() != entry.Object.ID()) && (there == nil || there.ID() != entry.Object.ID()) {
				t.Fatalf("%s is in neither state", entry.Addr)
			}
		}
		return left.Len() > 1, right.Len() > 0
	}

	moved, inBoth := false, 0
	// The kills begin near a run's end, where it writes, and go back from there.
	for killed, round, fromEnd := 0, 0, int64(0); killed < kills; round++ {
		before := wire.Requests.Load()
		from.run(commands[moved])
		length := wire.Requests.Load() - before
		from.run(commands[!moved])
		target := wire.Requests.Load() + length - fromEnd%length
		fromEnd += int64(round % 2)

		var running atomic.Pointer[process]
		wire.Fail(func(request int64) servers.Fault {
			if p := running.Load(); request == target && p != nil {
				_ = p.cmd.Process.Kill()
				<-p.exited
				return []servers.Fault{servers.Refused, servers.NoFault}[round%2]
			}
			return servers.NoFault
		})
		run := from.start(commands[moved])
		running.Store(run)
		run.output()
		running.Store(nil)
		if run.err != nil {
			killed++
		}
		for _, side := range []tool{from, to} {
			if lock := regexp.MustCompile(`tfhost (force-unlock -force \S+)`).FindStringSubmatch(side.start("plan").output()); lock != nil {
				side.run(lock[1])
			}
		}
		if inFrom, inTo := holders(); inFrom && inTo {
			inBoth++
		}
		takeBack := round%3 == 0
		from.run(commands[moved != takeBack])
		moved = moved == takeBack
		if inFrom, inTo := holders(); inFrom == moved || inTo != moved {
			t.Fatalf("round %d: after %q the objects are in the source (%t) and the destination (%t)", round, commands[!moved], inFrom, inTo)
		}
	}
	t.Logf("%d of %d kills left the objects in both states", inBoth, kills)
	if inBoth == 0 {
		t.Error("no kill came between the two writes")
	}
	if !strings.Contains(from.run(commands[false])+from.run("plan -detailed-exitcode")+to.run("plan -detailed-exitcode"), "No changes") {
		t.Error("the plans are not empty")
	}
}
