// Package modules installs the modules that a configuration calls, and finds them again.
package modules

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/config"
)

// Source is a module's source address. One of local, registry and location is set.
type Source struct {
	// local is a path from the calling module.
	local    string
	registry *tfaddr.ModulePackage
	// location is a package's URL, with the name of its getter before "::" where the scheme does not tell.
	location string
	// subdir is the module's place inside the package.
	subdir string
	// A registry can say that location is an archive, whatever its name, and that its own token goes with the download.
	isArchive bool
	token     string
}

// ParseSource reads an address. registry is the host of one that names none.
func ParseSource(text, registry string) (Source, error) {
	if config.IsLocalSource(text) {
		local := path.Clean(strings.ReplaceAll(text, `\`, "/"))
		if local == "." || local == ".." {
			local += "/"
		} else if !config.IsLocalSource(local) {
			local = "./" + local
		}
		return Source{local: local}, nil
	}
	if module, err := tfaddr.ParseModuleSource(text); err == nil {
		if name, _ := getter.SourceDirSubdir(text); strings.Count(name, "/") == 2 {
			module.Package.Host = svchost.Hostname(registry)
		}
		return Source{registry: &module.Package, subdir: module.Subdir}, nil
	}
	return parseRemote(text)
}

func parseRemote(text string) (Source, error) {
	name, subdir := getter.SourceDirSubdir(text)
	expanded, err := expand(name)
	if err != nil {
		return Source{}, err
	}
	location, implied := getter.SourceDirSubdir(expanded)
	subdir = path.Join(implied, subdir)
	if subdir == "." {
		subdir = ""
	}
	if subdir == ".." || strings.HasPrefix(subdir, "../") {
		return Source{}, fmt.Errorf("the subdirectory %q leads outside the package", subdir)
	}
	return Source{location: location, subdir: subdir}, nil
}

// splitGetter parts "git::https://..." into the getter and the rest.
func splitGetter(location string) (forced, rest string) {
	if forced, rest, ok := strings.Cut(location, "::"); ok && !strings.ContainsAny(forced, "/:@.?") {
		return forced, rest
	}
	return "", location
}

// expand turns a shorthand into a URL, spelled as Terraform records it.
func expand(text string) (string, error) {
	forced, rest := splitGetter(text)
	if parsed, err := url.Parse(rest); err == nil && parsed.Scheme != "" && !filepath.IsAbs(rest) {
		return text, nil
	}
	expanded, err := expandShorthand(rest)
	if _, bare := splitGetter(expanded); forced != "" && err == nil {
		return forced + "::" + bare, nil
	}
	return expanded, err
}

func expandShorthand(text string) (string, error) {
	name, query, hasQuery := strings.Cut(text, "?")
	if hasQuery {
		query = "?" + query
	}
	host, rest, _ := strings.Cut(name, "/")
	switch {
	case filepath.IsAbs(text):
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(text), "/"), nil
	case host == "github.com" || host == "bitbucket.org":
		parts := strings.SplitN(rest, "/", 3)
		if len(parts) < 2 {
			return "", fmt.Errorf("write %s/OWNER/REPOSITORY", host)
		}
		location := fmt.Sprintf("git::https://%s/%s/%s.git", host, parts[0], strings.TrimSuffix(parts[1], ".git"))
		return strings.Join(append([]string{location}, parts[2:]...), "//") + query, nil
	case strings.HasSuffix(host, ".amazonaws.com"):
		// BUCKET.s3, BUCKET.s3-REGION and BUCKET.s3.REGION move their bucket into the path.
		if labels := strings.Split(host, "."); len(labels) == 4 && labels[0] != "s3" || len(labels) == 5 && labels[1] == "s3" {
			name = path.Join(strings.Join(labels[1:], "."), labels[0], rest)
		}
		return "s3::https://" + name + query, nil
	case strings.HasSuffix(host, ".googleapis.com"):
		return "gcs::https://" + text, nil
	}
	if location, ok, err := new(getter.GitDetector).Detect(text, ""); ok || err != nil {
		return location, err
	}
	return "", errors.New(`it is no registry address, URL or known shorthand. A local path must start with "./" or "../"`)
}

// String is the spelling that the manifest has.
func (s Source) String() string {
	name := s.local + s.location
	if s.registry != nil {
		name = s.registry.String()
	}
	if s.subdir == "" {
		return name
	}
	if name, query, ok := strings.Cut(name, "?"); ok {
		return name + "//" + s.subdir + "?" + query
	}
	return name + "//" + s.subdir
}

// Redact gives a source address without the secrets that it may hold: of its query, only ref, depth, tag and digest stay.
func Redact(source string) string {
	name, query, _ := strings.Cut(source, "?")
	if scheme, rest, ok := strings.Cut(name, "://"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndex(authority, "@"); at >= 0 && authority[:at] != "git" {
			name = scheme + "://redacted" + rest[at:]
		}
	}
	shown := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		key, _, hasValue := strings.Cut(parameter, "=")
		return !hasValue || !slices.Contains([]string{"ref", "depth", "tag", "digest"}, key)
	})
	if len(shown) > 0 {
		name += "?" + strings.Join(shown, "&")
	}
	return name
}
