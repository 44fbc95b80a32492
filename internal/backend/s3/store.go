package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"net/http"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

// A digest can be a write ahead of the object that was read, or behind it.
const (
	digestTries = 6
	digestPause = 100 * time.Millisecond
)

type store struct {
	objects *objects
	table   *table
	// path is BUCKET/KEY, by which the table knows the state.
	key, path, location string

	locks  []lock
	lockID string

	known   backend.Known
	version version
	// unconditional says that the server cannot make a write depend on the version.
	unconditional bool
}

func (s *store) Location() string { return s.location }

func (s *store) digestID() string { return s.path + "-md5" }

func digestOf(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }

func (s *store) Read(ctx context.Context) ([]byte, error) {
	for try := range digestTries {
		data, version, err := s.objects.get(ctx, s.key)
		if err != nil {
			return nil, err
		}
		var digest string
		if s.table != nil {
			// One that cannot be read counts as missing: a role that only reads states often has no access to the table.
			digest, _ = s.table.get(ctx, s.digestID(), "Digest")
		}
		if digest == "" || digest == digestOf(data) {
			s.known.Is(data)
			s.version = version
			return data, nil
		}
		if err := backend.Pause(ctx, digestPause<<try); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the object does not match its digest in DynamoDB, so it was written or deleted without the table. "+
		"If the object is the state that you want, delete the item %q from the table %q", s.digestID(), *s.table.name)
}

// Write drops the digest before it writes the object and stores the new one after. Every tool accepts
// a missing digest and refuses a stale one, so a crash between the steps locks nobody out.
func (s *store) Write(ctx context.Context, data []byte) error {
	if err := s.checkLock(ctx); err != nil {
		return err
	}
	// Some servers ignore conditions in silence, so look first.
	if err := s.checkUnchanged(ctx); err != nil {
		return err
	}
	if err := s.dropDigest(ctx); err != nil {
		return err
	}
	s.known.Trying(data)
	if err := s.put(ctx, data); err != nil {
		return err
	}
	s.known.Wrote()
	if s.table != nil {
		_ = s.table.put(ctx, s.digestID(), "Digest", digestOf(data), "") // The state is stored, and readable without it.
	}
	return nil
}

func (s *store) checkUnchanged(ctx context.Context) error {
	now, err := s.objects.head(ctx, s.key)
	if err == nil && now != s.version {
		_, err = s.catchUp(ctx)
	}
	return err
}

func (s *store) put(ctx context.Context, data []byte) error {
	expected := &s.version
	if s.unconditional {
		expected = nil
	}
	tried := s.version
	written, err := s.objects.put(ctx, s.key, data, expected)
	switch {
	case err == nil:
		s.version = written
		return nil
	case s.unconditional:
		return err
	case conditionFailed(err):
		// The SDK's retry of a write whose answer was lost meets that very write.
		current, readErr := s.catchUp(ctx)
		if readErr != nil || bytes.Equal(current, data) {
			return readErr
		}
		if errorCode(err) == writeUnderWay {
			return err // The other write may yet land, so the condition must stay.
		}
		// A server that refuses the version which it has just named does not understand the condition.
		s.unconditional = s.version == tried
	case statusOf(err) == http.StatusNotImplemented:
		s.unconditional = true
	default:
		return err
	}
	return s.put(ctx, data)
}

// catchUp reads the object, and takes on its version if it is one of this store's own.
func (s *store) catchUp(ctx context.Context) ([]byte, error) {
	current, version, err := s.objects.get(ctx, s.key)
	if err != nil {
		return nil, err
	}
	if !s.known.Has(current) {
		return nil, statefile.ErrChanged
	}
	s.version = version
	return current, nil
}

func (s *store) dropDigest(ctx context.Context) error {
	if s.table == nil {
		return nil
	}
	return s.table.delete(ctx, s.digestID())
}
