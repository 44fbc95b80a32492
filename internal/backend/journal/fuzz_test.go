package journal

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/tfhost/tfhost/statefile"
)

// FuzzJournal reads its input as a journal file, and with checksums added, which a fuzzer would never find.
func FuzzJournal(f *testing.F) {
	const object = `{"version":4,"resources":[{"mode":"managed","type":"a_b","name":"c",` +
		`"provider":"provider[\"registry.terraform.io/x/a\"]",` +
		`"instances":[{"index_key":0,"attributes":{"id":"1"},"sensitive_attributes":[[{"type":"get_attr","value":"id"}]]}]}]}`
	groups := `{"intent":1,"op":"delete","addr":"module.m[\"k\"].a_b.c","deposed":"00000001"},` +
		`{"state":{"lineage":"l","serial":1,"sha256":"","entries":0}}
{"intent":2,"op":"create","addr":"a_b.c[0]"}
{"settles":[2],"edits":[{"addr":"a_b.c[0]","state":` + object + `},{"addr":"a_b.d"}]},{"state":{"lineage":"l","serial":2,"entries":3}}`
	f.Add([]byte(groups))
	f.Add(append(framed([]byte(groups)), "0000 torn\x00\x00"...))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, framed(input)} {
			h, err := Codec{}.Parse(data)
			if err != nil {
				continue
			}
			for _, c := range h.Checkpoints {
				state := statefile.New()
				h.After(c.Entries).Replay(state)
				if missing := h.MissingFrom(state); c.Entries == 0 && len(missing) > 0 {
					t.Errorf("a whole replay lacks %q", missing)
				}
			}
			if warnings := h.Open.Warnings(); len(warnings) > len(h.Open) || len(warnings) == 0 && len(h.Open) > 0 {
				t.Errorf("%d warnings for %d intents", len(warnings), len(h.Open))
			}
			// The next run appends over a torn tail.
			next := checkedLine([]byte("[{}]"))
			continued := append(append(data[:h.end:h.end], next...), make([]byte, len(data))...)
			if again, err := (Codec{}).Parse(continued); err != nil || len(again.edits) != len(h.edits)+1 {
				t.Errorf("the journal cannot be continued: %v", err)
			}
		}
	})
}

func framed(groups []byte) []byte {
	data := []byte(logHeader)
	for group := range bytes.SplitSeq(groups, []byte("\n")) {
		data = append(data, checkedLine(fmt.Appendf(nil, "[%s]", group))...)
	}
	return data
}
