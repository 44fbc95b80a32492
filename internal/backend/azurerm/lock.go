package azurerm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

// The lock is a lease on the state's blob, whose ID is the lock's. Azure never tells that ID,
// so the entry infoKey of the blob's metadata has the lock info, in base64.
const (
	infoKey = "terraformlockid"
	forever = -1
)

// holder is zero if the blob has no lease, or does not say whose it is.
func (v version) holder() (holder statefile.LockInfo) {
	if encoded := v.metadata[infoKey]; encoded != nil && v.leased {
		info, _ := base64.StdEncoding.DecodeString(*encoded)
		_ = json.Unmarshal(info, &holder)
	}
	return holder
}

func (s *store) lease(id string) (*lease.BlobClient, error) {
	return lease.NewBlobClient(s.blobs.container.NewBlobClient(s.name), &lease.BlobClientOptions{LeaseID: &id})
}

// Lock stores the info first, and takes the lease on condition that the blob is still as that left it.
// In the other order, a kill between the two would leave a lease whose ID nobody knows.
func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	info.Path = s.blobs.name + "/" + s.name
	current, err := s.blobs.head(ctx, s.name, "")
	if err == nil && current.etag == "" {
		current, err = s.create(ctx)
	}
	switch {
	case err != nil:
		return err
	case !current.leased:
		current, err = s.announce(ctx, current, info)
	case current.holder().ID != info.ID:
		return &statefile.LockedError{Holder: current.holder()}
	}
	if err == nil {
		err = s.acquire(ctx, current, info.ID)
	}
	if conflicts(err) || hasCode(err, bloberror.LeaseAlreadyPresent) {
		return s.lockedByRival(ctx, info.ID)
	}
	return err
}

// create makes an empty blob, as only one that exists can be leased.
func (s *store) create(ctx context.Context) (version, error) {
	created, err := s.blobs.write(ctx, s.name, nil, nil, conditions("", version{}.unchanged()))
	if conflicts(err) {
		return s.blobs.head(ctx, s.name, "")
	}
	return created, err
}

// announce fails if the blob has a lease. Of several runs that get past it together, the last gets the lock.
func (s *store) announce(ctx context.Context, current version, info statefile.LockInfo) (version, error) {
	encoded, err := json.Marshal(info)
	if err != nil {
		return version{}, err
	}
	metadata := map[string]*string{}
	maps.Copy(metadata, current.metadata)
	metadata[infoKey] = new(base64.StdEncoding.EncodeToString(encoded))
	return s.blobs.setMetadata(ctx, s.name, metadata, nil)
}

// acquire succeeds too if the lease has that ID already, as after a try whose answer was lost.
func (s *store) acquire(ctx context.Context, announced version, id string) error {
	client, err := s.lease(id)
	if err != nil {
		return err
	}
	if _, err := client.AcquireLease(ctx, forever, &lease.BlobAcquireOptions{ModifiedAccessConditions: announced.unchanged()}); err != nil {
		return plain(err)
	}
	s.leaseID = id
	return nil
}

func (s *store) lockedByRival(ctx context.Context, ownID string) error {
	// The rival may have stored its info and not yet have the lease, or the other way round.
	current, _ := s.blobs.head(ctx, s.name, "")
	if holder := current.holder(); holder.ID != ownID {
		return &statefile.LockedError{Holder: holder}
	}
	return &statefile.LockedError{}
}

func (s *store) Unlock(ctx context.Context) error {
	id := s.leaseID
	s.leaseID = ""
	if id == "" {
		return nil
	}
	if err := s.release(ctx, id); !errors.Is(err, backend.ErrNotLocked) {
		return err
	}
	return nil
}

// release ends the lease, and only then removes the info.
func (s *store) release(ctx context.Context, id string) error {
	current, err := s.blobs.head(ctx, s.name, "")
	switch holder := current.holder(); {
	case err != nil:
		return err
	case !current.leased:
		return backend.ErrNotLocked
	case holder.ID != "" && holder.ID != id:
		return backend.WrongLockID(holder, id)
	}
	client, err := s.lease(id)
	if err != nil {
		return err
	}
	_, err = client.ReleaseLease(ctx, nil)
	wrongID := bloberror.HasCode(err,
		bloberror.LeaseIDMismatchWithLeaseOperation, bloberror.LeaseNotPresentWithLeaseOperation, bloberror.InvalidHeaderValue)
	if wrongID {
		return s.explainRefusedRelease(ctx, current, id)
	} else if err != nil {
		return plain(err)
	}
	delete(current.metadata, infoKey)
	// This fails if the next run has come. Info with no lease means nothing to any tool.
	_, _ = s.blobs.setMetadata(ctx, s.name, current.metadata, conditions("", current.unchanged()))
	return nil
}

// explainRefusedRelease gives no error if the lease has ended all the same, by a try whose answer was lost.
func (s *store) explainRefusedRelease(ctx context.Context, before version, id string) error {
	now, err := s.blobs.head(ctx, s.name, "")
	if err != nil || !now.leased || now.etag != before.etag {
		return err
	}
	return fmt.Errorf("the blob's lease does not have the ID %q, and its metadata does not tell the right one. If no run is under way, "+
		"break the lease of %s in the Azure portal, or with \"az storage blob lease break\"", id, s.Location())
}
