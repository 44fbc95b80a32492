package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// pieceLimit leaves room for base64 in a transaction, which has the limit of one value.
const pieceLimit = chunkSize / 2

// log keeps each piece in the key PATH/.tfjournal/NAME. No tool takes a name with a slash for a workspace.
type log struct{ store *store }

func (l log) prefix() string { return l.store.folder + ".tfjournal/" }

func (l log) Read(ctx context.Context) ([]journal.Piece, error) {
	entries, err := l.store.agent.list(ctx, l.prefix())
	var pieces []journal.Piece
	for _, entry := range entries {
		pieces = append(pieces, journal.Piece{Name: strings.TrimPrefix(entry.Key, l.prefix()), Data: entry.Value})
	}
	return pieces, l.refusal("read", err)
}

func (l log) Append(ctx context.Context, piece journal.Piece) error {
	s, key := l.store, l.prefix()+piece.Name
	err := s.guarded(ctx, func() error {
		unchanged := operation{Verb: "check-index", Key: s.key, Index: s.head.ModifyIndex}
		if unchanged.Index == 0 {
			unchanged.Verb = "check-not-exists"
		}
		_, err := s.agent.transact(ctx, append(s.lockCheck(), unchanged, operation{Verb: "set", Key: key, Value: piece.Data})...)
		return err
	})
	if errors.Is(err, statefile.ErrLockLost) || errors.Is(err, statefile.ErrChanged) {
		return cmp.Or(s.agent.put(ctx, key, piece.Data), err)
	}
	return l.refusal("write", err)
}

func (l log) Remove(ctx context.Context, names []string) error {
	for batch := range slices.Chunk(names, mostOperations) {
		var deletes []operation
		for _, name := range batch {
			deletes = append(deletes, operation{Verb: "delete", Key: l.prefix() + name})
		}
		if _, err := l.store.agent.transact(ctx, deletes...); err != nil {
			return l.refusal("delete", err)
		}
	}
	return nil
}

func (l log) refusal(verb string, err error) error {
	if denied(err) || tooLarge(err) {
		return fmt.Errorf("%w: it will not %s %s* (%w)", journal.ErrRefused, verb, l.prefix(), err)
	}
	return err
}
