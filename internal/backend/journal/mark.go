package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
)

// markKey is a key at the top of a state. Terraform and OpenTofu ignore it, and drop it when they write.
const (
	markKey     = "tfhost_journal"
	markVersion = 1
)

// Mark is what a remote state says of its own journal. A state with nothing to say has the zero value.
type Mark struct {
	// Run names the writer. With the serial it identifies the state, however a server lays the JSON out.
	Run string
	// Logged says that the run goes on in the store's Log, and that the state has its first Entries entries in it.
	Logged  bool
	Entries int
	// Open are the operations that had no result when the state was written.
	Open []Operation
}

type encodedMark struct {
	Version int                `json:"version"`
	Run     string             `json:"run"`
	Logged  bool               `json:"logged,omitempty"`
	Entries int                `json:"entries,omitempty"`
	Open    []encodedOperation `json:"open,omitempty"`
}

type encodedOperation struct {
	Verb    string           `json:"op"`
	Addr    string           `json:"addr"`
	Deposed addrs.DeposedKey `json:"deposed,omitempty"`
}

// Into gives the bytes of a state that has no mark, with this one.
func (m Mark) Into(state []byte) ([]byte, error) {
	if m.Run == "" {
		return state, nil
	}
	encoded := encodedMark{Version: markVersion, Run: m.Run, Logged: m.Logged, Entries: m.Entries}
	for _, op := range m.Open {
		encoded.Open = append(encoded.Open, encodedOperation{op.Verb, op.Addr.String(), op.Deposed})
	}
	value, err := json.Marshal(encoded)
	if err != nil {
		return nil, err
	}
	return slices.Concat(fmt.Appendf(nil, "{\n  %q: %s,", markKey, value), bytes.TrimPrefix(state, []byte("{"))), nil
}

// ReadMark gives the mark in a state's bytes.
func ReadMark(state []byte) (Mark, error) {
	// Most states have none, and this is much quicker than a scan of their JSON.
	if !bytes.Contains(state, []byte(markKey)) {
		return Mark{}, nil
	}
	value := jsonscan.Member(state, markKey)
	if value == nil {
		return Mark{}, nil
	}
	mark, err := decodeMark(value)
	if err != nil {
		return Mark{}, fmt.Errorf("its key %q cannot be read: %w", markKey, err)
	}
	return mark, nil
}

func decodeMark(value []byte) (Mark, error) {
	var encoded encodedMark
	err := json.Unmarshal(value, &encoded)
	switch {
	case encoded.Version > markVersion:
		return Mark{}, errors.New("a newer release wrote it")
	case err != nil:
		return Mark{}, err
	case encoded.Version < 1 || encoded.Run == "" || encoded.Entries < 0:
		return Mark{}, errors.New("it is damaged")
	}
	mark := Mark{Run: encoded.Run, Logged: encoded.Logged, Entries: encoded.Entries}
	for _, op := range encoded.Open {
		open, err := parseOperation(op.Verb, op.Addr, op.Deposed)
		if err != nil {
			return Mark{}, err
		}
		mark.Open = append(mark.Open, open)
	}
	return mark, nil
}

// Identity tells one write of a marked state from all others. It is empty for a state with no mark.
func Identity(state []byte) string {
	mark, _ := ReadMark(state)
	if mark.Run == "" {
		return ""
	}
	return mark.Run + " " + string(jsonscan.Member(state, "serial"))
}
