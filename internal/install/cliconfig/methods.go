package cliconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"github.com/tfhost/tfhost/addrs"
)

// MethodKind is the type of a block inside provider_installation.
type MethodKind string

// The kinds of Method.
const (
	Direct           MethodKind = "direct"
	FilesystemMirror MethodKind = "filesystem_mirror"
	NetworkMirror    MethodKind = "network_mirror"
	OCIMirror        MethodKind = "oci_mirror"
)

// Method is one way to get providers.
type Method struct {
	Kind MethodKind
	// Location is a mirror's directory, URL or repository_template.
	Location string

	include, exclude []pattern
}

// pattern is a provider address of which a last part or more may be "*".
type pattern addrs.Provider

// Serves reports whether the method's include and exclude lists let it provide p.
func (m Method) Serves(p addrs.Provider) bool {
	matches := func(pat pattern) bool {
		return (pat.Hostname == "*" || pat.Hostname == p.Hostname) &&
			(pat.Namespace == "*" || pat.Namespace == p.Namespace) && (pat.Type == "*" || pat.Type == p.Type)
	}
	return (len(m.include) == 0 || slices.ContainsFunc(m.include, matches)) && !slices.ContainsFunc(m.exclude, matches)
}

// Varying names the parts of an address that are not the same for all providers that the method includes.
func (m Method) Varying() []string {
	var varying []string
	for i, name := range []string{"hostname", "namespace", "type"} {
		values := map[string]bool{}
		for _, pat := range m.include {
			values[[]string{pat.Hostname, pat.Namespace, pat.Type}[i]] = true
		}
		if len(values) != 1 || values["*"] {
			varying = append(varying, name)
		}
	}
	return varying
}

func (c *Config) decodeMethod(item *ast.ObjectItem) error {
	if key(item) == "dev_overrides" {
		return eachChild(item, c.decodeOverride)
	}
	var fields struct {
		Path, URL        string
		Include, Exclude []string
		Template         string `hcl:"repository_template"`
	}
	if err := hcl1.DecodeObject(&fields, item.Val); err != nil {
		return err
	}
	method := Method{Kind: MethodKind(key(item))}
	switch method.Kind {
	case Direct:
	case OCIMirror:
		method.Location = fields.Template
	case FilesystemMirror:
		method.Location = c.abs(fields.Path)
		if fields.Path == "" {
			return errors.New("a filesystem_mirror block needs a path")
		}
	case NetworkMirror:
		method.Location = fields.URL
		if fields.URL == "" {
			return errors.New("a network_mirror block needs a url")
		}
	default:
		return fmt.Errorf("%q is no installation method: use direct, filesystem_mirror, network_mirror, oci_mirror or dev_overrides", key(item))
	}
	var includeErr, excludeErr error
	method.include, includeErr = c.parsePatterns(fields.Include)
	method.exclude, excludeErr = c.parsePatterns(fields.Exclude)
	c.Methods = append(c.Methods, method)
	return errors.Join(includeErr, excludeErr)
}

func (c *Config) parsePatterns(texts []string) ([]pattern, error) {
	patterns := make([]pattern, len(texts))
	for i, text := range texts {
		parts := strings.Split(strings.ToLower(text), "/")
		if len(parts) == 2 {
			parts = slices.Insert(parts, 0, c.registry)
		}
		if len(parts) != 3 || !validPattern(parts) {
			return nil, fmt.Errorf(`%q is not a pattern: write [HOSTNAME/]NAMESPACE/TYPE, with "*" for whole parts from the right`, text)
		}
		patterns[i] = pattern{Hostname: parts[0], Namespace: parts[1], Type: parts[2]}
	}
	return patterns, nil
}

func validPattern(parts []string) bool {
	wild := false
	for _, part := range parts {
		if part != "*" && (wild || part == "" || strings.Contains(part, "*")) {
			return false
		}
		wild = part == "*"
	}
	return true
}

func (c *Config) decodeOverride(item *ast.ObjectItem) error {
	provider, err := addrs.ParseProviderIn(c.registry, key(item))
	if err != nil {
		return err
	}
	dir, ok := stringValue(item)
	if !ok || dir == "" {
		return fmt.Errorf("the override of %s must be the path of a directory", provider)
	}
	c.DevOverrides[provider] = c.abs(dir)
	return nil
}
