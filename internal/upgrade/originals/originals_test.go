package originals

import "testing"

func TestAnEarlierRunKnowsItsStateUnderANewSerial(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := t.TempDir()
	write := func(before, after string) *Run {
		run, err := Begin(root)
		check(err)
		entry, err := run.KeepState(".", "default", nil, []byte(before))
		check(err)
		entry.Written = Hash([]byte(after))
		check(run.Save())
		return run
	}
	write("first", "second")
	later := write("second", "third")
	check(later.NoteRestored(later.States[0], []byte("second"), []byte("second again")))
	check(later.Discard())

	earlier, err := Last(root)
	check(err)
	if earlier.States[0].Written != Hash([]byte("second again")) {
		t.Error("an undo of the earlier run would take the restored state for another's")
	}
}
