// Package azurerm keeps states in a container of Azure Blob Storage, locked by a lease as in Terraform's "azurerm" backend.
package azurerm

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/objectlog"
	"github.com/tfhost/tfhost/internal/login"
	"github.com/tfhost/tfhost/internal/login/azure"
)

// workspaceMark stands between the key and the name of any workspace but the default one.
const workspaceMark = "env:"

// Arguments is the type of a backend "azurerm" block.
func Arguments() cty.Type {
	return backend.Arguments(append(azure.Arguments(),
		backend.Of(cty.String, "storage_account_name", "container_name", "key", "resource_group_name", "access_key", "sas_token", "endpoint"),
		backend.Of(cty.Bool, "snapshot", "use_azuread_auth", "lookup_blob_endpoint"),
		backend.Of(cty.Number, "timeout_seconds"),
	)...)
}

type service struct {
	blobs    *blobs
	key      string
	snapshot bool
	client   *http.Client
}

// Open gives the backend that the arguments describe.
func Open(ctx context.Context, v backend.Values) (backend.Backend, error) {
	for _, name := range []string{"storage_account_name", "container_name", "key"} {
		if v.Text(name) == "" {
			return nil, fmt.Errorf("%s is not set", name)
		}
	}
	client := login.NewClient(v.Env)
	blobs, err := connect(ctx, v, client)
	if err != nil {
		client.CloseIdleConnections()
		return nil, err
	}
	return &service{blobs: blobs, key: v.Text("key"), snapshot: v.Flag("snapshot", "ARM_SNAPSHOT"), client: client}, nil
}

func (s *service) store(workspace string) *store {
	name := s.key
	if workspace != backend.DefaultWorkspace {
		name += workspaceMark + workspace
	}
	return &store{blobs: s.blobs, name: name, snapshot: s.snapshot}
}

// Store names the pieces so that they do not start as a workspace does. It goes by the blob's name alone,
// since readers often give a workspace's whole name as their key.
func (s *service) Store(workspace string) (backend.Store, error) {
	st := s.store(workspace)
	prefix := strings.ReplaceAll(st.name, workspaceMark, "."+workspaceMark) + ".tfjournal."
	return backend.Store{Store: st, Log: &objectlog.Log{Objects: s.blobs, Prefix: prefix, Check: st.check}}, nil
}

func (s *service) Workspaces(ctx context.Context) ([]string, error) {
	found, err := s.blobs.List(ctx, s.key+workspaceMark)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, blob := range found {
		if name := strings.TrimPrefix(blob, s.key+workspaceMark); name != "" && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return backend.ListWorkspaces(names), nil
}

// DeleteWorkspace names the lease, which its caller has taken through another store.
func (s *service) DeleteWorkspace(ctx context.Context, workspace string) error {
	name := s.store(workspace).name
	current, err := s.blobs.head(ctx, name, "")
	if err != nil {
		return err
	}
	err = s.blobs.remove(ctx, name, current.holder().ID)
	if hasCode(err, bloberror.SnapshotsPresent) {
		return fmt.Errorf("the blob %q has snapshots, and stays for as long as they do. Delete them first", name)
	}
	return err
}

func (s *service) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	return s.store(workspace).release(ctx, lockID)
}

func (s *service) Close() error {
	s.client.CloseIdleConnections()
	return nil
}
