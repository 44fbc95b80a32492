package tfe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/backend"
)

// DefaultHostname is Terraform's. OpenTofu has none.
const DefaultHostname = "app.terraform.io"

// RemoteArguments is the type of a backend "remote" block.
func RemoteArguments() cty.Type {
	return arguments(backend.Of(cty.String, "name", "prefix"))
}

// CloudArguments is the type of a cloud block.
func CloudArguments() cty.Type {
	return arguments(backend.Of(cty.String, "name", "project"), backend.Of(cty.DynamicPseudoType, "tags"))
}

func arguments(workspaces ...backend.ArgumentGroup) cty.Type {
	return backend.Arguments(
		backend.Of(cty.String, "hostname", "organization", "token"), backend.Of(backend.Arguments(workspaces...), "workspaces"),
	)
}

// choice says which of an organization's workspaces are the directory's: one by its name, or those with a prefix or with tags.
type choice struct {
	name, prefix string
	// tags are bare names, and bindings are keys with values. Only one of the two is set.
	tags     []string
	bindings map[string]string
	project  string
	// asDefault says that the one workspace has the local name "default".
	asDefault bool
}

// OpenRemote gives the backend that a backend "remote" block describes.
func OpenRemote(ctx context.Context, v backend.Values) (backend.Backend, error) {
	block := v.Nested("workspaces")
	c := choice{name: block.Text("name"), prefix: block.Text("prefix"), asDefault: true}
	if (c.name == "") == (c.prefix == "") {
		return nil, errors.New("the workspaces block must have either name or prefix")
	}
	if v.Text("organization") == "" {
		return nil, errors.New("organization is not set")
	}
	services := []string{"tfe.v2.1"}
	if v.Getenv(forceLocalVariable) != "" {
		services = []string{"state.v2", "tfe.v2.1"}
	}
	return open(ctx, v, &service{choice: c, organization: v.Text("organization")}, v.Text("hostname"), services...)
}

// OpenCloud gives the backend that a cloud block describes.
func OpenCloud(ctx context.Context, v backend.Values) (backend.Backend, error) {
	c, err := cloudChoice(v.Nested("workspaces"))
	if err != nil {
		return nil, err
	}
	s := &service{choice: c, organization: v.Text("organization", "TF_CLOUD_ORGANIZATION")}
	if s.organization == "" {
		return nil, errors.New("organization is not set, and neither is TF_CLOUD_ORGANIZATION")
	}
	return open(ctx, v, s, v.Text("hostname", "TF_CLOUD_HOSTNAME"), "tfe.v2")
}

const forceLocalVariable = "TF_FORCE_LOCAL_BACKEND"

func open(ctx context.Context, v backend.Values, s *service, hostname string, services ...string) (backend.Backend, error) {
	if hostname == "" && v.OpenTofu {
		return nil, errors.New("hostname is not set, and in a directory of OpenTofu's it has no default")
	}
	s.forceLocal, s.runID = v.Getenv(forceLocalVariable) != "", v.Getenv("TFE_RUN_ID")
	var err error
	s.api, err = connect(ctx, v, cmp.Or(hostname, DefaultHostname), services)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func cloudChoice(block backend.Values) (choice, error) {
	c := choice{name: block.Text("name"), project: block.Text("project", "TF_CLOUD_PROJECT")}
	if block.Has("tags") {
		if err := c.setTags(block); err != nil {
			return c, err
		}
	}
	switch {
	case c.byTags() && c.name != "":
		return c, errors.New("the workspaces block must have either name or tags, and has both")
	case !c.byTags():
		c.name = cmp.Or(c.name, block.Getenv("TF_WORKSPACE"))
		if c.name == "" {
			return c, errors.New("no workspace is named: set name or tags in the workspaces block, or TF_WORKSPACE")
		}
	}
	return c, nil
}

func (c *choice) setTags(block backend.Values) error {
	tags := block.Object.GetAttr("tags")
	as := func(ty cty.Type) (backend.Values, bool) {
		converted, err := convert.Convert(tags, ty)
		if err != nil {
			return backend.Values{}, false
		}
		return backend.Values{Object: cty.ObjectVal(map[string]cty.Value{"tags": converted})}, true
	}
	if names, ok := as(cty.Set(cty.String)); ok {
		c.tags = names.Texts("tags")
	} else if pairs, ok := as(cty.Map(cty.String)); ok {
		c.bindings = pairs.TextMap("tags")
	} else {
		return errors.New("tags must be a list of strings or a map of strings")
	}
	return nil
}

func (c choice) byTags() bool { return len(c.tags)+len(c.bindings) > 0 }

// soleName is the local name of the one workspace that is chosen by name.
func (c choice) soleName() string {
	if c.asDefault {
		return backend.DefaultWorkspace
	}
	return c.name
}

// otherWorkspace is backend.ErrNoWorkspaces for a backend whose one workspace has a name.
type otherWorkspace struct{ sole string }

func (e otherWorkspace) Error() string {
	return fmt.Sprintf("the cloud block has no workspace but %q", e.sole)
}

func (otherWorkspace) Unwrap() error { return backend.ErrNoWorkspaces }

// remoteName gives the server's name for a workspace.
func (c choice) remoteName(local string) (string, error) {
	switch {
	case c.name == "" && local == backend.DefaultWorkspace:
		return "", backend.ErrNoDefaultWorkspace
	case c.name == "":
		return c.prefix + local, nil
	case local == c.soleName():
		return c.name, nil
	case c.asDefault:
		return "", backend.ErrNoWorkspaces
	}
	return "", otherWorkspace{c.name}
}

// filter is the query for the workspaces with the prefix or the tags.
func (c choice) filter() url.Values {
	query, keys := url.Values{}, slices.Sorted(maps.Keys(c.bindings))
	if c.prefix != "" {
		query.Set("search[name]", c.prefix)
	}
	if c.byTags() {
		query.Set("search[tags]", strings.Join(slices.Concat(c.tags, keys), ","))
	}
	for i, key := range keys {
		query.Set(fmt.Sprintf("filter[tagged][%d][key]", i), key)
		query.Set(fmt.Sprintf("filter[tagged][%d][value]", i), c.bindings[key])
	}
	return query
}
