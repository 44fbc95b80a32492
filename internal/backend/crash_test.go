package backend_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// eachFault runs work with each of its steps failing in turn: alone, and with all after it, as in a crash.
func eachFault(t *testing.T, files map[string][]byte, work func(*testing.T, *faultyDisk)) {
	counter := newFaultyDisk(t, files, func(int) bool { return false })
	work(t, counter)
	for fault := 1; fault <= counter.steps; fault++ {
		t.Run(fmt.Sprint("only step ", fault), func(t *testing.T) {
			work(t, newFaultyDisk(t, files, func(step int) bool { return step == fault }))
		})
		t.Run(fmt.Sprint("from step ", fault), func(t *testing.T) {
			work(t, newFaultyDisk(t, files, func(step int) bool { return step >= fault }))
		})
	}
}

// outcome is what the world outside the state has seen of a run.
type outcome struct {
	// reported has every result that was acknowledged, and actual every call that was made.
	reported, actual *statefile.State
	// flying names the objects whose calls were made and have no acknowledged result.
	flying []string
}

type call struct {
	op    plan.Op
	edits []backend.Edit
}

func applyCalls() []call {
	deposed := set("b", "b1")
	deposed.Deposed = "00000001"
	return []call{
		{plan.Create, []backend.Edit{set("d", "d1")}},
		{plan.Update, []backend.Edit{set("a", "a2")}},
		{plan.Create, []backend.Edit{deposed, set("b", "b2")}},
		{plan.Delete, []backend.Edit{{Addr: address("b"), Deposed: "00000001"}}},
		{plan.Delete, []backend.Edit{{Addr: address("c")}}},
		{plan.Delete, []backend.Edit{{Addr: address("d")}}},
	}
}

// runApply behaves as the engine does, and has the state written once in the middle.
func runApply(t *testing.T, d *faultyDisk, before *statefile.State) outcome {
	ctx, seen := context.Background(), outcome{reported: before, actual: before}
	session, diags := backend.Open(ctx, options(d, d.dir))
	if diags.HasErrors() {
		return seen
	}
	defer session.Close(ctx)
	journal := session.BeginApply(ctx, session.State())
	for i, c := range applyCalls() {
		subject := c.edits[len(c.edits)-1]
		intent, err := journal.Intend(ctx, subject.Addr, subject.Deposed, c.op)
		if err != nil {
			break
		}
		if len(seen.flying) > 0 {
			t.Fatal("an operation may start after a result could not be recorded")
		}
		seen.actual = edited(seen.actual, c.edits...)
		if journal.Record(ctx, intent, c.edits...) == nil {
			seen.reported = seen.actual
		} else {
			seen.flying = []string{subject.Addr.String()}
		}
		if i == 2 {
			journal.WriteSnapshot(ctx)
		}
	}
	unsaved, diags := journal.Finish(ctx, seen.actual.Clone())
	switch {
	case !diags.HasErrors():
		seen.reported, seen.flying = seen.actual, nil
	case unsaved != nil:
		if printed, err := statefile.Decode(unsaved); err != nil || !printed.SameContent(seen.actual) {
			t.Errorf("the state for standard error is not the final one: %v", err)
		}
	case seen.actual != before && !readState(t, d.dir, "errored.tfstate").SameContent(seen.actual):
		t.Error("errored.tfstate is not the final state")
	}
	return seen
}

// expect checks what a reader finds in the files, and that recovering leaves the same in the state file alone.
func (seen outcome) expect(t *testing.T, after string, files map[string][]byte) {
	t.Helper()
	dir := dirWith(t, files)
	reader := read(t, dir)
	state, warned := reader.State(), strings.Fields(interrupted(reader))
	if !state.SameContent(seen.reported) && !state.SameContent(seen.actual) {
		t.Fatalf("after %s, the state is neither the reported nor the actual one:\n%s", after, encode(t, state))
	}
	for _, addr := range seen.flying {
		if !state.SameContent(seen.actual) && !slices.Contains(warned, addr) {
			t.Errorf("after %s, nothing warns of %s", after, addr)
		}
	}
	session := open(t, dir)
	_, diags := session.Recover(t.Context())
	succeed(t, append(diags, session.Close(t.Context())...))
	if state.Len() > 0 && !readState(t, dir, stateName).SameContent(state) {
		t.Errorf("after %s and a recovery, the state file is not what readers saw", after)
	}
	if still := strings.Fields(interrupted(read(t, dir))); !slices.Equal(still, warned) {
		t.Errorf("after %s, a recovery changed the warnings from %q to %q", after, warned, still)
	}
}

func TestEveryFaultOfAnApplyLosesNothing(t *testing.T) {
	t.Parallel()
	existing := stateWith(set("a", "a1"), set("b", "b1"), set("c", "c1"))
	for name, files := range map[string]map[string][]byte{"first apply": nil, "later apply": {stateName: encode(t, existing)}} {
		t.Run(name, func(t *testing.T) {
			before, err := statefile.Decode(files[stateName])
			check(t, err)
			eachFault(t, files, func(t *testing.T, d *faultyDisk) {
				seen := runApply(t, d, before)
				for after, files := range d.aftermaths(uint64(d.steps)) {
					seen.expect(t, after, files)
				}
			})
		})
	}
}

func filesOf(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range []string{stateName, stateName + ".journal"} {
		files[name] = readFile(t, dir, name)
	}
	return files
}

func TestEveryFaultAfterACrashLosesNothing(t *testing.T) {
	t.Parallel()
	files, before := filesOf(t, crashed(t)), stateWith(set("old", "o"), set("done", "d"))
	for name, work := range map[string]func(*testing.T, *faultyDisk) outcome{
		"apply": func(t *testing.T, d *faultyDisk) outcome { return runApply(t, d, before) },
		"recover": func(t *testing.T, d *faultyDisk) outcome {
			session := openWith(t, options(d, d.dir))
			_, _ = session.Recover(t.Context()) // It is meant to fail; what it leaves is checked.
			return outcome{reported: before, actual: before}
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachFault(t, files, func(t *testing.T, d *faultyDisk) {
				seen := work(t, d)
				for after, files := range d.aftermaths(uint64(d.steps)) {
					seen.expect(t, after, files)
					if !strings.Contains(interrupted(read(t, dirWith(t, files))), "test_object.flying") {
						t.Errorf("after %s, the first crash's warning is gone", after)
					}
				}
			})
		})
	}
}

func TestEveryFaultOfAnUpgradeKeepsTheOriginal(t *testing.T) {
	t.Parallel()
	original := []byte(`{"version": 3, "serial": 4, "lineage": "x", "modules": [{"path": ["root"], "resources": {
		"test_object.a": {"type": "test_object", "provider": "provider.test", "primary": {"id": "` + strings.Repeat("a", 2000) + `"}}}}]}`)
	before, err := statefile.Decode(original)
	check(t, err)
	upgraded := stateWith(set("a", "a"))
	eachFault(t, map[string][]byte{stateName: original}, func(t *testing.T, d *faultyDisk) {
		seen := outcome{reported: before, actual: upgraded}
		if !openWith(t, options(d, d.dir)).Save(t.Context(), upgraded.Clone()).HasErrors() {
			seen.reported = upgraded
		}
		for after, files := range d.aftermaths(uint64(d.steps)) {
			seen.expect(t, after, files)
			if !bytes.Equal(files[stateName], original) && !bytes.Equal(files[stateName+".original"], original) {
				t.Errorf("after %s, no file holds the original", after)
			}
		}
	})
}
