package backend

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// Restore puts back a state that the store once had, as Overwrite does, and reads it back. It gives the
// bytes that it stored, which have a new serial if the store keeps serials.
func (s *Session) Restore(ctx context.Context, original []byte) ([]byte, hcl.Diagnostics) {
	state, err := statefile.Decode(original)
	data := original
	if err == nil {
		data, err = s.raiseSerial(state, original)
	}
	if err != nil {
		return nil, diag.Errorf("Cannot write the state", "The original of %s cannot be read: %s.", s.Location(), err)
	}
	if diags := s.Overwrite(ctx, data); diags.HasErrors() {
		return nil, diags
	}
	s.stored, s.state = data, state
	return data, s.Verify(ctx)
}

// Verify reads the state back, since a server may accept a write and go on serving another state.
func (s *Session) Verify(ctx context.Context) hcl.Diagnostics {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := s.verify(ctx); err != nil {
		return diag.Errorf("The state may not have been stored", "%s accepted the write, but %s.", s.Location(), err)
	}
	return nil
}

// servedSerial gives the serial under which the store will serve a state that has this one.
func (s *Session) servedSerial(serial uint64) uint64 {
	if s.options.Store.KeepsSerials && len(s.stored) > 0 {
		return max(serial, s.serial+1)
	}
	return serial
}

// raiseSerial sets that serial in a state, and gives its bytes with it.
func (s *Session) raiseSerial(state *statefile.State, data []byte) ([]byte, error) {
	serial := s.servedSerial(state.Serial)
	if serial == state.Serial {
		return data, nil
	}
	state.Serial = serial
	return withSerial(data, serial)
}

// SameButForSerial reports whether two states have the same bytes apart from their serials, as after a Restore.
func SameButForSerial(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, errA := withSerial(a, 0)
	b, errB := withSerial(b, 0)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// withSerial changes no other byte, so that a state of an old format stays fit for its release.
func withSerial(data []byte, serial uint64) ([]byte, error) {
	number := strconv.AppendUint(nil, serial, 10)
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	start := decoder.InputOffset()
	for decoder.More() {
		key, err := decoder.Token()
		var value json.RawMessage
		if err == nil {
			err = decoder.Decode(&value)
		}
		if err != nil {
			return nil, err
		}
		if end := int(decoder.InputOffset()); key == "serial" {
			return slices.Concat(data[:end-len(value)], number, data[end:]), nil
		}
	}
	return slices.Concat(data[:start], []byte(`"serial":`), number, []byte(","), data[start:]), nil
}
