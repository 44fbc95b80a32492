package cliconfig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"github.com/tfhost/tfhost/internal/textfile"
)

// OCILogin is how a user is known to an OCI registry. The zero value is anonymous.
type OCILogin struct {
	Username, Password        string
	AccessToken, RefreshToken string
}

// scopedLogin is a login, or the Docker credential helper that has it.
type scopedLogin struct {
	// scope is a registry's host, perhaps with the start of a repository's path. If it is empty, it covers all.
	scope string
	OCILogin
	helper string
}

func (s scopedLogin) covers(repository string) bool {
	return s.scope == "" || strings.HasPrefix(repository+"/", s.scope+"/")
}

// ociDefaults is the oci_default_credentials block.
type ociDefaults struct {
	Discover *bool     `hcl:"discover_ambient_credentials"`
	Files    *[]string `hcl:"docker_style_config_files"`
	Helper   string    `hcl:"docker_credentials_helper"`
}

func (c *Config) decodeOCICredentials(item *ast.ObjectItem) error {
	var fields struct {
		Username, Password string
		AccessToken        string `hcl:"access_token"`
		RefreshToken       string `hcl:"refresh_token"`
		Helper             string `hcl:"docker_credentials_helper"`
	}
	// The decoder's errors may quote a value.
	if hcl1.DecodeObject(&fields, item.Val) != nil {
		return fmt.Errorf("%s must be a block whose arguments are strings", key(item))
	}
	ways := []string{fields.Username + fields.Password, fields.AccessToken + fields.RefreshToken, fields.Helper}
	if len(slices.DeleteFunc(ways, func(way string) bool { return way == "" })) != 1 || (fields.Username == "") != (fields.Password == "") {
		return fmt.Errorf("%s needs just one of: username and password, access_token and refresh_token, or docker_credentials_helper", key(item))
	}
	login := OCILogin{fields.Username, fields.Password, fields.AccessToken, fields.RefreshToken}
	c.ociLogins = append(c.ociLogins, scopedLogin{key(item), login, fields.Helper})
	return nil
}

// OCILogin gives the login for a repository, written as HOST/PATH. The one with the longest scope counts, and of
// several such the first: the CLI configuration's come before those in the files of Docker and its kin.
func (c *Config) OCILogin(ctx context.Context, repository string) (OCILogin, error) {
	logins := slices.Clone(c.ociLogins)
	if c.ociDefaults.Helper != "" {
		logins = append(logins, scopedLogin{helper: c.ociDefaults.Helper})
	}
	for _, name := range c.dockerFiles() {
		found, err := readDockerFile(name)
		if err != nil && (c.ociDefaults.Files != nil || !errors.Is(err, fs.ErrNotExist)) {
			return OCILogin{}, fmt.Errorf("the logins in %s cannot be read: %w", name, err)
		}
		logins = append(logins, found...)
	}
	logins = slices.DeleteFunc(logins, func(login scopedLogin) bool { return !login.covers(repository) })
	if len(logins) == 0 {
		return OCILogin{}, nil
	}
	best := slices.MaxFunc(logins, func(a, b scopedLogin) int { return cmp.Compare(len(a.scope), len(b.scope)) })
	if best.helper == "" {
		return best.OCILogin, nil
	}
	host, _, _ := strings.Cut(repository, "/")
	login, err := c.askDockerHelper(ctx, best.helper, host)
	if err != nil {
		return login, fmt.Errorf("the Docker credential helper %q gave no login for %s: %w", best.helper, host, err)
	}
	return login, nil
}

func (c *Config) dockerFiles() []string {
	var names []string
	under := func(base, name string) {
		if base != "" {
			names = append(names, filepath.Join(base, name))
		}
	}
	switch defaults := c.ociDefaults; {
	case defaults.Discover != nil && !*defaults.Discover:
	case defaults.Files != nil:
		for _, name := range *defaults.Files {
			names = append(names, c.abs(name))
		}
	default:
		under(c.env.Get("XDG_RUNTIME_DIR"), "containers/auth.json")
		if xdg := c.env.Get("XDG_CONFIG_HOME"); xdg != "" {
			under(xdg, "containers/auth.json")
		} else {
			under(c.env.Home(), ".config/containers/auth.json")
		}
		under(c.env.Home(), ".docker/config.json")
		under(c.env.Home(), ".dockercfg")
	}
	return names
}

func readDockerFile(name string) ([]scopedLogin, error) {
	data, err := os.ReadFile(name)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		Auths       map[string]struct{ Auth, IdentityToken string }
		CredHelpers map[string]string
		CredsStore  string
	}
	if json.Unmarshal(data, &file) != nil {
		return nil, errors.New("it is not JSON in the form of Docker's config.json")
	}
	var logins []scopedLogin
	for _, scope := range slices.Sorted(maps.Keys(file.Auths)) {
		entry := file.Auths[scope]
		pair, err := base64.StdEncoding.DecodeString(entry.Auth)
		if err != nil {
			return nil, fmt.Errorf("the auth of %s is not base64", scope)
		}
		login := OCILogin{RefreshToken: entry.IdentityToken}
		login.Username, login.Password, _ = strings.Cut(string(pair), ":")
		// Docker leaves an empty entry for each login that a helper keeps.
		if login != (OCILogin{}) {
			logins = append(logins, scopedLogin{scope: dockerScope(scope), OCILogin: login})
		}
	}
	for _, host := range slices.Sorted(maps.Keys(file.CredHelpers)) {
		logins = append(logins, scopedLogin{scope: dockerScope(host), helper: file.CredHelpers[host]})
	}
	if file.CredsStore != "" {
		logins = append(logins, scopedLogin{helper: file.CredsStore})
	}
	return logins, nil
}

// dockerScope takes a key that is a URL, as Docker once wrote them, for its whole host.
func dockerScope(key string) string {
	if _, rest, isURL := strings.Cut(key, "://"); isURL {
		key, _, _ = strings.Cut(rest, "/")
	}
	return key
}

func (c *Config) askDockerHelper(ctx context.Context, helper, host string) (OCILogin, error) {
	if strings.ContainsAny(helper, `/\`) {
		return OCILogin{}, errors.New("its name must not be a path")
	}
	program, err := c.env.LookPath("docker-credential-" + helper)
	if err != nil {
		return OCILogin{}, err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = c.dir, c.env, strings.NewReader("https://"+host), &complaint, time.Second
	output, err := cmd.Output()
	switch {
	case err != nil && bytes.Contains(output, []byte("credentials not found")):
		// These words are the protocol's way to say that the helper has no login.
		return OCILogin{}, nil
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return OCILogin{}, fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	var answer struct{ Username, Secret string }
	if json.Unmarshal(output, &answer) != nil {
		return OCILogin{}, errors.New("its answer is not a JSON object")
	}
	if answer.Username == "<token>" {
		return OCILogin{RefreshToken: answer.Secret}, nil
	}
	return OCILogin{Username: answer.Username, Password: answer.Secret}, nil
}
