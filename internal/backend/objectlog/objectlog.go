// Package objectlog keeps a journal's pieces as objects, in a store that deletes only one object with a request.
package objectlog

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

const (
	parallelRequests = 32
	// fewPieces are as quickly deleted in turn as with a notice.
	fewPieces = 3

	// A notice is an object that names pieces, one on each line after its header. From the moment that it exists they count
	// as removed, so they can be deleted all at once. No piece has an underscore in its name.
	noticePrefix = "removed_"
	noticeHeader = "tfhost removed 1\n"
)

// Objects is a bucket, with the state's settings for encryption. It is safe for concurrent use.
// An answer that is no success gives a *webapi.Refusal.
type Objects interface {
	// List gives the whole names that start with a prefix.
	List(ctx context.Context, prefix string) ([]string, error)
	// Get gives no bytes for an object that does not exist.
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, data []byte) error
	// Delete succeeds for an object that does not exist.
	Delete(ctx context.Context, name string) error
}

// Log is a journal.Log whose pieces are named by Prefix and their own name.
type Log struct {
	Objects Objects
	Prefix  string
	// Check fails as a write of the state would, if the lock is lost or the state has changed.
	Check func(ctx context.Context) error

	// notices has the pieces of each notice that a run cut short has left. The next Remove finishes its work.
	notices map[string][]string
}

// Read leaves out the pieces that a notice names.
func (l *Log) Read(ctx context.Context) ([]journal.Piece, error) {
	names, err := l.Objects.List(ctx, l.Prefix)
	if err != nil {
		return nil, l.refusal("list", err)
	}
	pieces := make([]journal.Piece, len(names))
	err = each(ctx, len(names), func(ctx context.Context, i int) (err error) {
		pieces[i].Name = strings.TrimPrefix(names[i], l.Prefix)
		pieces[i].Data, err = l.Objects.Get(ctx, names[i])
		return err
	})
	if err != nil {
		return nil, l.refusal("read", err)
	}
	l.notices = map[string][]string{}
	removed := map[string]bool{}
	for _, piece := range pieces {
		// A notice in a later format stays among the pieces, where it is reported.
		if list, ok := strings.CutPrefix(string(piece.Data), noticeHeader); ok && strings.HasPrefix(piece.Name, noticePrefix) {
			l.notices[piece.Name], removed[piece.Name] = strings.Fields(list), true
			for _, name := range l.notices[piece.Name] {
				removed[name] = true
			}
		}
	}
	// One with no bytes has been deleted since it was listed.
	return slices.DeleteFunc(pieces, func(piece journal.Piece) bool { return piece.Data == nil || removed[piece.Name] }), nil
}

// Append looks at the lock and the state while the piece is on its way.
func (l *Log) Append(ctx context.Context, piece journal.Piece) error {
	var checkErr error
	var check sync.WaitGroup
	check.Go(func() { checkErr = l.Check(ctx) })
	err := l.Objects.Put(ctx, l.Prefix+piece.Name, piece.Data)
	check.Wait()
	return cmp.Or(checkErr, l.refusal("write", err))
}

// Remove takes a round trip for every 32 pieces, and two more.
func (l *Log) Remove(ctx context.Context, names []string) error {
	for notice, listed := range l.notices {
		if err := l.carryOut(ctx, notice, listed); err != nil {
			return err
		}
		delete(l.notices, notice)
	}
	if len(names) <= fewPieces {
		for _, name := range names {
			if err := l.delete(ctx, name); err != nil {
				return err
			}
		}
		return nil
	}
	notice := noticePrefix + names[0]
	if err := l.Objects.Put(ctx, l.Prefix+notice, []byte(noticeHeader+strings.Join(names, "\n"))); err != nil {
		return l.refusal("write", err)
	}
	return l.carryOut(ctx, notice, names)
}

func (l *Log) carryOut(ctx context.Context, notice string, names []string) error {
	if err := each(ctx, len(names), func(ctx context.Context, i int) error { return l.delete(ctx, names[i]) }); err != nil {
		return err
	}
	return l.delete(ctx, notice)
}

func (l *Log) delete(ctx context.Context, name string) error {
	return l.refusal("delete", l.Objects.Delete(ctx, l.Prefix+name))
}

func each(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i := range count {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// refusal tells an answer that trying again will not change from a passing fault.
func (l *Log) refusal(verb string, err error) error {
	if webapi.Refused(err, http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		return fmt.Errorf("%w: it will not %s %s* (%s)", journal.ErrRefused, verb, l.Prefix, err.Error())
	}
	return err
}
