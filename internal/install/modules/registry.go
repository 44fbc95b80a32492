package modules

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	goversion "github.com/hashicorp/go-version"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/httpclient"
)

// constraint is a module block's version argument. Unlike a provider's, it follows go-version's rules.
type constraint struct {
	text   string
	bounds goversion.Constraints
}

func parseConstraint(text string) (constraint, error) {
	if text == "" {
		return constraint{}, nil
	}
	bounds, err := goversion.NewConstraint(text)
	return constraint{text, bounds}, err
}

// allows takes a pre-release only if the constraint is just that version.
func (c constraint) allows(version *goversion.Version) bool {
	if version.Prerelease() != "" && (len(c.bounds) != 1 || strings.ContainsAny(c.text, "<>~!")) {
		return false
	}
	return c.bounds.Check(version)
}

// accepts reports whether an installed version still does.
func (c constraint) accepts(installed string) bool {
	if c.text == "" {
		return true
	}
	version, err := goversion.NewVersion(installed)
	return err == nil && c.bounds.Check(version)
}

func (f *Fetcher) callRegistry(ctx context.Context, pkg tfaddr.ModulePackage, rest ...string) (httpclient.Document, error) {
	return f.client.Call(ctx, pkg.Host.ForDisplay(), "modules.v1", append([]string{pkg.Namespace, pkg.Name, pkg.TargetSystem}, rest...)...)
}

func (f *Fetcher) listVersions(ctx context.Context, pkg tfaddr.ModulePackage) ([]*goversion.Version, error) {
	doc, err := f.callRegistry(ctx, pkg, "versions")
	if httpclient.IsNotFound(err) {
		return nil, fmt.Errorf("the registry %s has no such module", pkg.Host.ForDisplay())
	} else if err != nil {
		return nil, err
	}
	var answer struct {
		Modules []struct{ Versions []struct{ Version string } }
	}
	if err := doc.Decode(&answer); err != nil {
		return nil, err
	}
	var listed []*goversion.Version
	// Further entries would be the module's dependencies.
	for _, module := range answer.Modules[:min(1, len(answer.Modules))] {
		for _, entry := range module.Versions {
			if version, err := goversion.NewVersion(entry.Version); err == nil {
				listed = append(listed, version)
			}
		}
	}
	return listed, nil
}

func (f *Fetcher) selectVersion(ctx context.Context, pkg tfaddr.ModulePackage, wanted constraint) (string, error) {
	listed, err := f.versions.get(pkg, func() ([]*goversion.Version, error) { return f.listVersions(ctx, pkg) })
	if err != nil {
		return "", err
	}
	var best, newest *goversion.Version
	for _, version := range listed {
		if newest == nil || version.GreaterThan(newest) {
			newest = version
		}
		if wanted.allows(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	switch {
	case newest == nil:
		return "", errors.New("the registry lists no version of it")
	case best == nil:
		return "", fmt.Errorf("no release matches the version constraint %q. The newest is %s", wanted.text, newest)
	}
	return best.String(), nil
}

// resolve gives the package that a source stands for and, for a registry's, the selected version.
func (f *Fetcher) resolve(ctx context.Context, source Source, wanted constraint) (Source, string, error) {
	if source.registry == nil {
		return source, "", nil
	}
	version, err := f.selectVersion(ctx, *source.registry, wanted)
	if err != nil {
		return source, "", err
	}
	doc, err := f.callRegistry(ctx, *source.registry, version, "download")
	if err != nil {
		return source, "", err
	}
	// Terraform's registry answers in a header, and OpenTofu's in the body.
	answer := struct {
		Location string
		UseToken *bool `json:"use_registry_credentials"`
	}{Location: doc.Header.Get(locationHeader)}
	if answer.Location == "" && len(doc.Body) > 0 {
		if err := doc.Decode(&answer); err != nil {
			return source, "", err
		}
	}
	pkg, err := redirected(doc, answer.Location)
	pkg.subdir, pkg.isArchive = path.Join(pkg.subdir, source.subdir), answer.UseToken != nil
	if err == nil && pkg.isArchive && *answer.UseToken {
		pkg.token, err = f.client.Token(ctx, source.registry.Host.ForDisplay())
	}
	return pkg, version, err
}

// redirected reads the source address that a server answered with, which may be a relative URL.
func redirected(doc httpclient.Document, location string) (Source, error) {
	if location == "" {
		return Source{}, fmt.Errorf("%s does not say where the module is", httpclient.Redact(doc.URL))
	}
	if config.IsLocalSource(location) || strings.HasPrefix(location, "/") {
		absolute, err := doc.Resolve(location)
		if err != nil {
			return Source{}, err
		}
		location = absolute.String()
	}
	source, err := parseRemote(location)
	if err != nil {
		return source, fmt.Errorf("%s gives the address %q: %w", httpclient.Redact(doc.URL), Redact(location), err)
	}
	return source, nil
}
