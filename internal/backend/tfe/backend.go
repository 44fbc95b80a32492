// Package tfe keeps states in HCP Terraform, Terraform Enterprise or another server of their API, as Terraform's
// "remote" backend and its cloud block do for workspaces that execute locally.
package tfe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

type service struct {
	*api
	choice
	organization string
	// forceLocal has operations run here whatever the workspace says.
	forceLocal bool
	// runID names the server's own run, if this is part of one.
	runID string
}

// Store takes a workspace's local name.
func (s *service) Store(workspace string) (backend.Store, error) {
	st, err := s.store(workspace)
	if err != nil {
		return backend.Store{}, err
	}
	return backend.Store{Store: st, KeepsSerials: true, Name: st.name, Admit: st.admit}, nil
}

func (s *service) store(workspace string) (*store, error) {
	name, err := s.remoteName(workspace)
	return &store{service: s, name: name}, err
}

func (s *service) Workspaces(ctx context.Context) ([]string, error) {
	if s.name != "" {
		return []string{s.soleName()}, nil
	}
	query := s.filter()
	if s.project != "" {
		project, err := s.findProject(ctx)
		if err != nil {
			return nil, err
		}
		if project != "" {
			query.Set("filter[project][id]", project)
		}
	}
	found, err := s.listWorkspaces(ctx, query)
	var names []string
	for _, w := range found {
		// The server finds the prefix anywhere in a name.
		if name, ok := strings.CutPrefix(w.Attributes.Name, s.prefix); ok && name != "" {
			names = append(names, name)
		}
	}
	return backend.ListWorkspaces(names)[1:], err
}

// DeleteWorkspace asks for the safe kind of deletion if the token is allowed no other. The server grants that only
// for a workspace that is unlocked and manages nothing.
func (s *service) DeleteWorkspace(ctx context.Context, workspace string) error {
	st, err := s.store(workspace)
	if err != nil {
		return err
	}
	w, err := st.find(ctx)
	if err != nil || w.ID == "" {
		return err
	}
	if mayForce := w.Attributes.Permissions.CanForceDelete; mayForce == nil || *mayForce {
		return s.send(ctx, http.MethodDelete, st.path(), nil)
	}
	if err := s.send(ctx, http.MethodPost, w.path("actions/unlock"), nil); err != nil && !webapi.Refused(err, http.StatusConflict) {
		return err
	}
	return s.send(ctx, http.MethodPost, st.path()+"/actions/safe-delete", nil)
}

func (s *service) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	st, err := s.store(workspace)
	if err != nil {
		return err
	}
	return st.forceUnlock(ctx, lockID)
}

func (s *service) Close() error {
	s.client.HTTP.CloseIdleConnections()
	return nil
}

func (s *service) organizationPath(rest string) string {
	return "organizations/" + url.PathEscape(s.organization) + "/" + rest
}

// runsOperations reports whether the organization's plan has remote execution at all.
func (s *service) runsOperations(ctx context.Context) (bool, error) {
	set, err := fetch[struct{ Attributes struct{ Operations bool } }](ctx, s.api, http.MethodGet, s.organizationPath("entitlement-set"), nil)
	return set.Attributes.Operations, s.explainMissing(err)
}

// explainMissing is for a request about the organization itself. The server hides what a token may not see.
func (s *service) explainMissing(err error) error {
	if missing(err) {
		return fmt.Errorf("the organization %q does not exist at %s, or the token has no access to it", s.organization, s.hostname)
	}
	return err
}

var errNotTheAPI = errors.New("the answer is not that of a server for the remote backend")
