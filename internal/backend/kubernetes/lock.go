package kubernetes

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

const infoAnnotation = "app.terraform.io/lock-info"

func (s *store) leaseName() string { return "lock-" + s.name }

func holderOf(lease object) (holder statefile.LockInfo) {
	_ = json.Unmarshal([]byte(lease.Metadata.Annotations[infoAnnotation]), &holder)
	holder.ID = *lease.Spec.Holder
	return holder
}

func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	info.Path = s.name
	encoded, err := json.Marshal(info)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		lease, err := s.leases.get(ctx, s.leaseName(), whole)
		switch {
		case err != nil:
			return err
		case lease.Spec.Holder == nil:
			lease.Spec.Holder, lease.Metadata.Labels = &info.ID, labels.Merge(lease.Metadata.Labels, s.labels)
			lease.Metadata.Annotations = labels.Merge(lease.Metadata.Annotations, labels.Set{infoAnnotation: string(encoded)})
			_, err = s.leases.save(ctx, lease)
		case *lease.Spec.Holder != info.ID:
			return &statefile.LockedError{Holder: holderOf(lease)}
		}
		// A try whose answer was lost may have taken the lock.
		if err == nil {
			s.lockID = info.ID
		}
		if !outdated(err) || try == tries {
			return err
		}
	}
}

func (s *store) checkLock(ctx context.Context) error {
	if s.lockID == "" {
		return nil
	}
	lease, err := s.leases.get(ctx, s.leaseName(), whole)
	if err == nil && (lease.Spec.Holder == nil || *lease.Spec.Holder != s.lockID) {
		return statefile.ErrLockLost
	}
	return err
}

func (s *store) Unlock(ctx context.Context) error {
	id := s.lockID
	s.lockID = ""
	if id == "" {
		return nil
	}
	if err := s.release(ctx, id); !errors.Is(err, backend.ErrNotLocked) {
		return err
	}
	return nil
}

// release takes the holder out of the lease, which stays.
func (s *store) release(ctx context.Context, id string) error {
	for try := 1; ; try++ {
		lease, err := s.leases.get(ctx, s.leaseName(), whole)
		switch gone := lease.Spec.Holder == nil || *lease.Spec.Holder != id; {
		case err != nil:
			return err
		case gone && try > 1:
			// The last try has done it, and its answer was lost.
			return nil
		case lease.Spec.Holder == nil:
			return backend.ErrNotLocked
		case gone:
			return backend.WrongLockID(holderOf(lease), id)
		}
		lease.Spec.Holder = nil
		delete(lease.Metadata.Annotations, infoAnnotation)
		if _, err := s.leases.save(ctx, lease); !outdated(err) || try == tries {
			return err
		}
	}
}
