package journal_test

import (
	"context"
	"errors"
	"testing"

	"github.com/tfhost/tfhost/internal/backend/journal"
)

// smallLog takes only so many pieces.
type smallLog struct {
	pieces map[string][]byte
	room   int
}

func (l *smallLog) Read(context.Context) (pieces []journal.Piece, _ error) {
	for name, data := range l.pieces {
		pieces = append(pieces, journal.Piece{Name: name, Data: data})
	}
	return pieces, nil
}

func (l *smallLog) Append(_ context.Context, piece journal.Piece) error {
	if len(l.pieces) == l.room {
		return errors.New("full")
	}
	l.pieces[piece.Name] = piece.Data
	return nil
}

func (l *smallLog) Remove(_ context.Context, names []string) error {
	for _, name := range names {
		delete(l.pieces, name)
	}
	return nil
}

func TestPieceThatLacksAPartIsAbsentAndLeavesNothing(t *testing.T) {
	ctx, below := t.Context(), &smallLog{pieces: map[string][]byte{}, room: 14}
	writer, reader := journal.InParts(below, 2), journal.InParts(below, 2)
	const text = "twenty-three characters"
	if err := writer.Append(ctx, journal.Piece{Name: "whole", Data: []byte(text)}); err != nil {
		t.Fatal(err)
	}
	if writer.Append(ctx, journal.Piece{Name: "cut", Data: []byte("three")}) == nil {
		t.Fatal("a piece with no room is appended")
	}
	pieces, err := reader.Read(ctx)
	if err != nil || len(pieces) != 1 || string(pieces[0].Data) != text {
		t.Fatalf("read %q, %v", pieces, err)
	}
	if err := reader.Remove(ctx, []string{"whole"}); err != nil || len(below.pieces) > 0 {
		t.Errorf("%q are left: %v", below.pieces, err)
	}
}
