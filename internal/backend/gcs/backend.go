// Package gcs keeps states in a bucket of Google Cloud Storage, with the lock object of Terraform's "gcs" backend.
package gcs

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/objectlog"
)

const (
	stateSuffix = ".tfstate"
	lockSuffix  = ".tflock"
)

type service struct {
	// A lock is read by runs that lack the state's key, so it is kept in plain.
	plain, keyed *Bucket
	// folder is empty, or ends in a slash.
	folder string
}

// Open gives the backend that the arguments describe.
func Open(ctx context.Context, v backend.Values) (backend.Backend, error) {
	if v.Text("bucket") == "" {
		return nil, errors.New("bucket is not set")
	}
	endpoint := v.Text("storage_custom_endpoint", "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT")
	plain, err := NewBucket(ctx, v.Text("bucket"), endpoint, loginOf(v))
	if err != nil {
		return nil, err
	}
	keyed, err := plain.withKeys(v)
	if err != nil {
		return nil, err
	}
	folder, _ := path.Split(path.Join(strings.TrimLeft(v.Text("prefix"), "/"), backend.DefaultWorkspace))
	return &service{plain, keyed, folder}, nil
}

func (s *service) lock(workspace string) lock {
	return lock{s.plain, s.folder + workspace + lockSuffix}
}

// Store names the pieces so that they do not end as a state does.
func (s *service) Store(workspace string) (backend.Store, error) {
	st := &store{bucket: s.keyed, name: s.folder + workspace + stateSuffix, lock: s.lock(workspace), generation: absent}
	return backend.Store{
		Store: st, LockID: func() string { return string(st.held) },
		Log: &objectlog.Log{Objects: s.keyed, Prefix: st.name + ".tfjournal.", Check: st.check},
	}, nil
}

func (s *service) Workspaces(ctx context.Context) ([]string, error) {
	objects, err := s.plain.list(ctx, s.folder, "/")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, object := range objects {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(object, s.folder), stateSuffix); ok && name != "" {
			names = append(names, name)
		}
	}
	return backend.ListWorkspaces(names), nil
}

func (s *service) DeleteWorkspace(ctx context.Context, workspace string) error {
	return s.plain.Delete(ctx, s.folder+workspace+stateSuffix)
}

func (s *service) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	return s.lock(workspace).release(ctx, lockID)
}

func (s *service) Close() error {
	s.plain.Close()
	return nil
}
