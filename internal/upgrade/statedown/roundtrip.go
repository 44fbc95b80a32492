package statedown

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/legacy"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Trip is the outcome of a round trip.
type Trip struct {
	// Typed counts the objects that went through their schema, and Carried the others.
	Typed, Carried int
	// Notes list what one of the formats cannot hold.
	Notes []stateup.Note
	// Differences are all else that changed. There should be none.
	Differences []statediff.Difference
}

// RoundTrip converts a state to the current format and back to its own, and compares the two.
// A conversion of the caller's, if there is one, runs on the state in the current format.
func RoundTrip(original *statefile.State, schemas statediff.Schemas, convert func(*statefile.State) error) (*Trip, error) {
	t := &trip{original: original, schemas: schemas, conversion: conversion{state: original.Clone()}}
	t.report.AddOmissions(original)
	if err := t.forward(); err != nil {
		return nil, err
	}
	if convert != nil {
		if err := convert(t.state); err != nil {
			return nil, err
		}
	}
	if err := t.rewrite(); err != nil {
		return nil, err
	}
	back, err := t.back()
	if err != nil {
		return nil, fmt.Errorf("convert back to format %d: %w", original.Origin.Format, err)
	}
	t.Differences = append(t.Differences, statediff.Compare(original, back, schemas)...)
	t.compare("serial", strconv.FormatUint(original.Serial, 10), strconv.FormatUint(back.Serial, 10))
	if len(t.Differences) == 0 {
		t.compare("lineage", original.Lineage, back.Lineage)
		if original.Origin.Format == 4 && !withoutObjects(original).SameContent(withoutObjects(back)) {
			t.compare("output types and check results", "(as read)", "(changed)")
		}
	}
	t.report.Sort()
	t.Notes = t.report.Notes
	return &t.Trip, nil
}

type trip struct {
	Trip
	conversion
	original *statefile.State
	schemas  statediff.Schemas
}

func withoutObjects(state *statefile.State) *statefile.State {
	return &statefile.State{Outputs: state.Outputs, Checks: state.Checks}
}

func (t *trip) compare(path, before, after string) {
	if before != after {
		t.Differences = append(t.Differences, statediff.Difference{Path: path, Before: before, After: after})
	}
}

// forward takes each object through its schema, as a plan does. It neither repairs nor renames: those are meant to change things.
func (t *trip) forward() error {
	for entry := range t.state.Entries() {
		schema := t.schemas(entry)
		value, unused, fits := statediff.Typed(entry.Object, schema)
		if !fits || entry.Object.Flat != nil && entry.Provider.Provider.IsBuiltin() {
			t.Carried++
			continue
		}
		next := *entry.Object
		var err error
		next.Attributes, err = ctyjson.Marshal(value, schema.Type)
		if err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
		for _, key := range unused {
			t.report.Add(stateup.Dropped, entry.String(), "the attribute %q: today's schema has no place for it", key)
		}
		next.Flat = nil
		t.Typed++
		t.state.SetObject(entry.Addr, entry.Deposed, entry.Provider, &next)
	}
	return nil
}

// rewrite passes the state through the current format, which must be a fixed point of reading and writing.
func (t *trip) rewrite() error {
	first, err := statefile.Encode(t.state)
	if err != nil {
		return err
	}
	read, err := statefile.Decode(first)
	if err != nil {
		return fmt.Errorf("read what was written: %w", err)
	}
	second, err := statefile.Encode(read)
	if err != nil {
		return err
	}
	if !bytes.Equal(first, second) || !read.SameContent(t.state) {
		t.compare("read, write, read", "(as first written)", "(changed)")
	}
	t.state, read.Origin = read, t.original.Origin
	return nil
}

func (t *trip) back() (*statefile.State, error) {
	for entry := range t.state.Entries() {
		was := t.original.Object(entry.Addr, entry.Deposed)
		if was != nil && was.Flat != nil && entry.Object.Flat == nil {
			if err := t.flatten(entry, was, t.schemas(entry)); err != nil {
				return nil, fmt.Errorf("%s: %w", entry, err)
			}
		}
	}
	var data []byte
	var err error
	switch origin := t.original.Origin; {
	case origin.Format < 4:
		data, err = t.legacy(origin.Format)
	case origin.BareProviders && allLegacy(t.original):
		data, err = t.bare()
	default:
		data, err = statefile.Encode(t.state)
	}
	err = errors.Join(err, t.refusal("that format"))
	if err != nil {
		return nil, err
	}
	return statefile.Decode(data)
}

func allLegacy(state *statefile.State) bool {
	for _, provider := range state.Providers() {
		if !provider.IsLegacy() && !provider.IsBuiltin() {
			return false
		}
	}
	return true
}

// flatten undoes forward for one object. The keys that were noted as dropped are put back, so as not to count twice.
func (t *trip) flatten(entry statefile.Entry, was *statefile.Object, schema *tfproto.Schema) (err error) {
	next := *entry.Object
	value, _, fits := statediff.Typed(entry.Object, schema)
	if fits {
		next.Flat, err = legacy.Flatten(value)
	} else {
		next.Flat, err = statediff.FlattenJSON(next.Attributes)
	}
	if err != nil {
		return err
	}
	_, unused, _ := statediff.Typed(was, schema)
	for _, key := range unused {
		next.Flat[key] = was.Flat[key]
	}
	next.Attributes = nil
	t.state.SetObject(entry.Addr, entry.Deposed, entry.Provider, &next)
	return nil
}
