package gcs

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"sync"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/statefile"
)

type store struct {
	bucket *Bucket
	name   string

	lock lock
	// held is the generation of the lock that this store has taken, or empty.
	held generation

	known      backend.Known
	generation generation
}

func (s *store) Location() string {
	location := "gs://" + s.bucket.name + "/" + s.name
	if host := s.bucket.endpoint.Host; host != "storage.googleapis.com" {
		location += " at " + host
	}
	return location
}

func (s *store) Read(ctx context.Context) ([]byte, error) {
	data, current, err := s.bucket.read(ctx, s.name)
	if err != nil {
		return nil, err
	}
	if current == absent {
		// A missing bucket gives the same answer. One that refuses to be listed does exist.
		if _, err := s.bucket.List(ctx, s.name); err != nil && !webapi.Refused(err, http.StatusForbidden) {
			return nil, err
		}
	}
	s.known.Is(data)
	s.generation = current
	return data, nil
}

func (s *store) Write(ctx context.Context, data []byte) error {
	if err := s.checkLock(ctx); err != nil {
		return err
	}
	s.known.Trying(data)
	if err := s.put(ctx, data); err != nil {
		return err
	}
	s.known.Wrote()
	return nil
}

func (s *store) put(ctx context.Context, data []byte) error {
	for {
		tried := s.generation
		written, err := s.bucket.write(ctx, s.name, data, tried)
		if err == nil {
			s.generation = written
		}
		if !conditionFailed(err) {
			return err
		}
		// The retry of a write whose answer was lost meets that very write.
		current, readErr := s.catchUp(ctx)
		if readErr != nil || bytes.Equal(current, data) {
			return readErr
		}
		// A policy of the organization refuses with the same status.
		if s.generation == tried {
			return err
		}
	}
}

// catchUp reads the object, and takes on its generation if it is one of this store's own.
func (s *store) catchUp(ctx context.Context) ([]byte, error) {
	data, current, err := s.bucket.read(ctx, s.name)
	if err != nil {
		return nil, err
	}
	if !s.known.Has(data) {
		return nil, statefile.ErrChanged
	}
	s.generation = current
	return data, nil
}

// check looks at the lock and the state in one round trip.
func (s *store) check(ctx context.Context) error {
	var lockErr error
	var beside sync.WaitGroup
	beside.Go(func() { lockErr = s.checkLock(ctx) })
	current, err := s.bucket.generationOf(ctx, s.name)
	if err == nil && current != s.generation {
		_, err = s.catchUp(ctx)
	}
	beside.Wait()
	return cmp.Or(lockErr, err)
}
