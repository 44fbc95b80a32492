// Package consul keeps states in Consul's key-value store, with the keys and the lock of Terraform's "consul" backend.
package consul

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
)

// Arguments is the type of a backend "consul" block.
func Arguments() cty.Type {
	return backend.Arguments(
		backend.Of(cty.String, "path", "address", "scheme", "datacenter", "access_token", "http_auth", "ca_file", "cert_file", "key_file"),
		backend.Of(cty.Bool, "gzip", "lock"),
	)
}

const workspaceInfix = "-env:"

type service struct {
	agent         *agent
	path          string
	gzip, locking bool

	// open ends at Close, and with it the renewals of the stores' sessions.
	open     context.Context
	close    context.CancelFunc
	renewals sync.WaitGroup
}

// Open gives the backend that the arguments describe.
func Open(ctx context.Context, v backend.Values) (backend.Backend, error) {
	s := &service{path: v.Text("path"), gzip: v.Flag("gzip"), locking: !v.Has("lock") || v.Flag("lock")}
	if s.path == "" {
		return nil, errors.New("path is not set")
	}
	if key := "/" + strings.TrimSuffix(s.path, "/"); key == "/" || path.Clean(key) != key {
		return nil, fmt.Errorf("path %q is no key that Consul can serve: it begins with a slash, or has an empty, . or .. segment", s.path)
	}
	var err error
	s.agent, err = newAgent(v)
	if err != nil {
		return nil, err
	}
	s.open, s.close = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

func (s *service) Store(workspace string) (backend.Store, error) {
	st := s.store(workspace)
	return backend.Store{Store: st, Log: journal.InParts(log{st}, pieceLimit), LockID: st.lockID}, nil
}

func (s *service) store(workspace string) *store {
	key := s.path
	if workspace != backend.DefaultWorkspace {
		key += workspaceInfix + workspace
	}
	return &store{service: s, key: key, folder: strings.TrimSuffix(key, "/") + "/"}
}

func (s *service) Workspaces(ctx context.Context) ([]string, error) {
	keys, err := s.agent.children(ctx, s.path+workspaceInfix)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, key := range keys {
		if name := strings.TrimPrefix(key, s.path+workspaceInfix); name != "" && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return backend.ListWorkspaces(names), nil
}

func (s *service) DeleteWorkspace(ctx context.Context, workspace string) error {
	st := s.store(workspace)
	sweep, err := st.sweepChunks(ctx, "")
	if err == nil {
		_, err = s.agent.transact(ctx, append(sweep, operation{Verb: "delete", Key: st.key})...)
	}
	return err
}

func (s *service) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	return s.store(workspace).forceUnlock(ctx, lockID)
}

func (s *service) Close() error {
	s.close()
	s.renewals.Wait()
	s.agent.client.HTTP.CloseIdleConnections()
	return nil
}
