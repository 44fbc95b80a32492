// Package kubernetes keeps states in secrets, with the names, labels and lease of Terraform's "kubernetes" backend.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
)

// Arguments is the type of a backend "kubernetes" block.
func Arguments() cty.Type {
	exec := backend.Arguments(
		backend.Of(cty.String, "api_version", "command"), backend.Of(cty.List(cty.String), "args"), backend.Of(cty.Map(cty.String), "env"),
	)
	return backend.Arguments(
		backend.Of(cty.String, "secret_suffix", "namespace", "host", "username", "password", "token", "client_certificate", "client_key",
			"cluster_ca_certificate", "config_path", "config_context", "config_context_auth_info", "config_context_cluster", "proxy_url"),
		backend.Of(cty.Bool, "in_cluster_config", "load_config_file", "insecure"),
		backend.Of(cty.List(cty.String), "config_paths"),
		backend.Of(cty.Map(cty.String), "labels"),
		backend.Of(exec, "exec"),
	)
}

// The labels by which every tool finds a state.
const (
	stateLabel     = "tfstate"
	suffixLabel    = "tfstateSecretSuffix"
	workspaceLabel = "tfstateWorkspace"
	managerLabel   = "app.kubernetes.io/managed-by"
)

type service struct {
	*cluster
	suffix string
	// labels are the user's.
	labels map[string]string
}

// Open gives the backend that the arguments describe.
func Open(_ context.Context, v backend.Values) (backend.Backend, error) {
	s := &service{suffix: v.Text("secret_suffix"), labels: v.TextMap("labels")}
	if s.suffix == "" {
		return nil, errors.New("secret_suffix is not set")
	}
	if regexp.MustCompile(`-\d+$`).MatchString(s.suffix) {
		return nil, fmt.Errorf("secret_suffix %q ends in a dash and a number, as only the parts of a large state may", s.suffix)
	}
	if _, err := labels.ValidatedSelectorFromSet(s.labels); err != nil {
		return nil, fmt.Errorf("labels are not valid: %w", err)
	}
	namespace := cmp.Or(v.Text("namespace", "KUBE_NAMESPACE"), "default")
	if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
		return nil, fmt.Errorf("namespace %q is not valid: %s", namespace, problems[0])
	}
	var err error
	s.cluster, err = newCluster(v, namespace)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *service) Store(workspace string) (backend.Store, error) {
	st, err := s.store(workspace)
	if err != nil {
		return backend.Store{}, err
	}
	return backend.Store{Store: st, Log: journal.InParts(log{st}, partSize)}, nil
}

func (s *service) store(workspace string) (*store, error) {
	name := "tfstate-" + workspace + "-" + s.suffix
	problems := append(validation.IsDNS1123Subdomain(name), validation.IsValidLabelValue(workspace)...)
	problems = append(problems, validation.IsValidLabelValue(s.suffix)...)
	if len(problems) > 0 {
		return nil, fmt.Errorf("the secret's name %q is not valid: %s", name, strings.Join(problems, "; "))
	}
	all := map[string]string{stateLabel: "true", suffixLabel: s.suffix, workspaceLabel: workspace, managerLabel: "terraform"}
	maps.Copy(all, s.labels)
	return &store{cluster: s.cluster, name: name, labels: all, parts: map[int]object{}}, nil
}

func (s *service) Workspaces(ctx context.Context) ([]string, error) {
	found, err := s.secrets.listMetadata(ctx, labels.Set{stateLabel: "true", suffixLabel: s.suffix})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, object := range found {
		if name := object.Metadata.Labels[workspaceLabel]; name != "" {
			names = append(names, name)
		}
	}
	return backend.ListWorkspaces(names), nil
}

func (s *service) DeleteWorkspace(ctx context.Context, workspace string) error {
	st, err := s.store(workspace)
	if err != nil {
		return err
	}
	if err := st.delete(ctx); err != nil {
		return err
	}
	return s.leases.delete(ctx, st.leaseName())
}

func (s *service) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	st, err := s.store(workspace)
	if err != nil {
		return err
	}
	return st.release(ctx, lockID)
}

func (s *service) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}
