package tfe

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

// workspace is the server's record of one. It has no ID if there is none.
type workspace struct {
	ID         string
	Attributes struct {
		Name string
		// Old servers have only Operations, which is true for every mode but the local one.
		ExecutionMode string `json:"execution-mode"`
		Operations    bool
		Locked        bool
		LockedReason  string `json:"locked-reason"`
		Permissions   struct {
			CanForceDelete *bool `json:"can-force-delete"`
		}
	}
	Relationships struct {
		Current struct{ Data struct{ ID string } } `json:"current-state-version"`
	}
}

func (w workspace) path(rest string) string { return "workspaces/" + url.PathEscape(w.ID) + "/" + rest }

func (s *store) path() string { return s.organizationPath("workspaces/" + url.PathEscape(s.name)) }

// fullName is also the ID by which Terraform knows the workspace's lock.
func (s *store) fullName() string { return s.organization + "/" + s.name }

// find believes that a workspace is missing only if its organization is there.
func (s *store) find(ctx context.Context) (workspace, error) {
	w, err := fetch[workspace](ctx, s.api, http.MethodGet, s.path(), nil)
	if missing(err) {
		_, err = s.runsOperations(ctx)
	}
	return w, err
}

func (s *store) findOrCreate(ctx context.Context) (workspace, error) {
	w, err := s.find(ctx)
	if err != nil || w.ID != "" {
		return w, err
	}
	w, err = s.create(ctx)
	if webapi.Refused(err, http.StatusUnprocessableEntity) {
		// Another run was quicker, or a try whose answer was lost.
		if w, _ := s.find(ctx); w.ID != "" {
			return w, nil
		}
	}
	if err != nil {
		return w, fmt.Errorf("the workspace %s does not exist or the token has no access to it, and it cannot be created: %w", s.fullName(), err)
	}
	return w, nil
}

// create makes a workspace that executes locally, as the organization's default is likely to be another mode.
func (s *store) create(ctx context.Context) (workspace, error) {
	fresh := resource{Type: "workspaces", Attributes: attributes{Name: s.name, ExecutionMode: "local"}}
	if len(s.tags) > 0 {
		fresh.Relationships.Tags = &document[[]resource]{s.tagResources()}
	} else if len(s.bindings) > 0 {
		fresh.Relationships.Bindings = &document[[]resource]{s.tagResources()}
	}
	if s.project != "" {
		project, err := s.findOrCreateProject(ctx)
		if err != nil {
			return workspace{}, fmt.Errorf("the project %q: %w", s.project, err)
		}
		fresh.Relationships.Project = &document[resource]{resource{Type: "projects", ID: project}}
	}
	return fetch[workspace](ctx, s.api, http.MethodPost, s.organizationPath("workspaces"), encode(fresh))
}

func (c choice) tagResources() (tags []resource) {
	for _, name := range c.tags {
		tags = append(tags, resource{Type: "tags", Attributes: attributes{Name: name}})
	}
	for _, key := range slices.Sorted(maps.Keys(c.bindings)) {
		tags = append(tags, resource{Type: "tag-bindings", Attributes: attributes{Key: key, Value: c.bindings[key]}})
	}
	return tags
}

// admit makes sure that the workspace exists, is one of the directory's, and executes locally.
func (s *store) admit(ctx context.Context, adopt bool) error {
	tagged := true
	if s.byTags() {
		query := s.filter()
		query.Set("search[name]", s.name)
		found, err := s.listWorkspaces(ctx, query)
		if err != nil {
			return err
		}
		tagged = slices.ContainsFunc(found, func(w workspace) bool { return w.Attributes.Name == s.name })
	}
	if !tagged && !adopt {
		return fmt.Errorf("the workspace %s does not exist, or lacks the tags of the cloud block. "+
			"\"tfhost workspace new %s\" creates it or adds them", s.fullName(), s.name)
	}
	existing, err := s.findOrCreate(ctx)
	if err == nil {
		err = s.checkLocal(ctx, existing)
	}
	if err != nil || tagged {
		return err
	}
	if len(s.tags) > 0 {
		return s.send(ctx, http.MethodPost, existing.path("relationships/tags"), encode(s.tagResources()))
	}
	return s.send(ctx, http.MethodPatch, existing.path("tag-bindings"), encode(s.tagResources()))
}

func (s *store) checkLocal(ctx context.Context, w workspace) error {
	mode := w.Attributes.ExecutionMode
	if mode == "" && w.Attributes.Operations {
		mode = "remote"
	}
	if mode == "" || mode == "local" || s.forceLocal {
		return nil
	}
	remote, err := s.runsOperations(ctx)
	if err != nil || !remote {
		return err
	}
	return fmt.Errorf("the workspace %s has the execution mode %q, and %w. Set its execution mode to \"local\" in its general settings "+
		"at %s, or run this with Terraform", s.fullName(), mode, backend.ErrRemoteExecution, s.hostname)
}

func (s *service) listWorkspaces(ctx context.Context, query url.Values) ([]workspace, error) {
	var all []workspace
	query.Set("page[size]", "100")
	for number := 1; ; {
		query.Set("page[number]", strconv.Itoa(number))
		found, err := fetchPage[[]workspace](ctx, s.api, http.MethodGet, s.organizationPath("workspaces?"+query.Encode()), nil)
		if err != nil {
			return nil, s.explainMissing(err)
		}
		all = append(all, *found.Data...)
		if found.Meta.Pagination.Next <= number {
			return all, nil
		}
		number = found.Meta.Pagination.Next
	}
}

type project struct {
	ID         string
	Attributes struct{ Name string }
}

// findProject gives its ID, or nothing.
func (s *service) findProject(ctx context.Context) (string, error) {
	query := url.Values{"filter[names]": {s.project}}
	found, err := fetch[[]project](ctx, s.api, http.MethodGet, s.organizationPath("projects?"+query.Encode()), nil)
	for _, p := range found {
		if p.Attributes.Name == s.project {
			return p.ID, nil
		}
	}
	return "", s.explainMissing(err)
}

func (s *service) findOrCreateProject(ctx context.Context) (string, error) {
	id, err := s.findProject(ctx)
	if err != nil || id != "" {
		return id, err
	}
	fresh := resource{Type: "projects", Attributes: attributes{Name: s.project}}
	created, err := fetch[project](ctx, s.api, http.MethodPost, s.organizationPath("projects"), encode(fresh))
	return created.ID, err
}
