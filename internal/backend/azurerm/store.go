package azurerm

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

var errLeased = errors.New("another run has locked the state, and Azure lets only that run write it, even with -lock=false")

// store is one blob. One with no bytes, which a lock leaves, is no state.
type store struct {
	blobs    *blobs
	name     string
	snapshot bool

	// leaseID is that of the lock that this store has taken, or empty.
	leaseID string

	known   backend.Known
	version version
}

func (s *store) Location() string { return s.blobs.address + "/" + s.name }

func (s *store) Read(ctx context.Context) ([]byte, error) {
	data, current, err := s.blobs.read(ctx, s.name, "")
	if err != nil {
		return nil, err
	}
	s.known.Is(data)
	s.version = current
	return data, nil
}

func (s *store) Write(ctx context.Context, data []byte) error {
	if s.snapshot {
		if err := s.blobs.snapshot(ctx, s.name, s.leaseID); err != nil {
			return fmt.Errorf("take a snapshot: %w", err)
		}
	}
	s.known.Trying(data)
	if err := s.put(ctx, data); err != nil {
		return err
	}
	s.known.Wrote()
	return nil
}

// put sends the metadata again, or the write would erase the lock info.
func (s *store) put(ctx context.Context, data []byte) error {
	for {
		tried := s.version
		written, err := s.blobs.write(ctx, s.name, data, tried.metadata, conditions(s.leaseID, tried.unchanged()))
		switch {
		case err == nil:
			s.version = written
			return nil
		case hasCode(err, bloberror.LeaseIDMissing):
			return errLeased
		case !conflicts(err):
			return err
		}
		// A lock changes the ETag too, and the retry of a write whose answer was lost meets that very write.
		current, readErr := s.catchUp(ctx)
		if readErr != nil || bytes.Equal(current, data) {
			return readErr
		}
		if s.version.etag == tried.etag {
			return err
		}
	}
}

// catchUp reads the blob, and takes on its version if its content is one of this store's own.
func (s *store) catchUp(ctx context.Context) ([]byte, error) {
	data, current, err := s.blobs.read(ctx, s.name, s.leaseID)
	if err != nil {
		return nil, err
	}
	if !s.known.Has(data) {
		return nil, statefile.ErrChanged
	}
	s.version = current
	return data, nil
}

// check looks at the lock and the state with one request.
func (s *store) check(ctx context.Context) error {
	current, err := s.blobs.head(ctx, s.name, s.leaseID)
	if err == nil && current.etag != s.version.etag {
		_, err = s.catchUp(ctx)
	}
	return err
}
