package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

const (
	journalLabel    = "tfhostJournal"
	pieceAnnotation = "tfhost/piece"
)

// log keeps each piece in a secret of its own. That lacks the label of a state, so no tool takes it for one.
type log struct{ store *store }

// secretName has a hash, as not every name of a piece is one for a secret.
func (l log) secretName(piece string) string { return l.store.name + ".tfjournal." + shortHash(piece) }

func (l log) Read(ctx context.Context) ([]journal.Piece, error) {
	secrets, err := l.store.secrets.list(ctx, l.store.beside(journalLabel))
	var pieces []journal.Piece
	for _, secret := range secrets {
		pieces = append(pieces, journal.Piece{Name: secret.Metadata.Annotations[pieceAnnotation], Data: secret.Data[besideKey]})
	}
	return pieces, refusal(err)
}

// Append looks at the lock and the state while the piece is on its way.
func (l log) Append(ctx context.Context, piece journal.Piece) error {
	var lockErr, stateErr error
	var checks sync.WaitGroup
	checks.Go(func() { lockErr = l.store.checkLock(ctx) })
	checks.Go(func() { stateErr = l.store.checkUnchanged(ctx) })
	err := l.store.createBeside(ctx, journalLabel, l.secretName(piece.Name), map[string]string{pieceAnnotation: piece.Name}, piece.Data)
	checks.Wait()
	return cmp.Or(lockErr, stateErr, refusal(err))
}

// Remove deletes one by one, as a role that suits Terraform need not allow deleting a collection.
func (l log) Remove(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := l.store.secrets.delete(ctx, l.secretName(name)); err != nil {
			return refusal(err)
		}
	}
	return nil
}

// refusal tells what a role, a quota or an admission policy forbids from a passing fault.
func refusal(err error) error {
	if webapi.Refused(err, http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity) {
		return fmt.Errorf("%w: %w", journal.ErrRefused, err)
	}
	return err
}
