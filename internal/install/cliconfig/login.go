package cliconfig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/textfile"
)

// LoginServiceName is the name under which a host offers a LoginService.
const LoginServiceName = "login.v1"

// LoginService is the OAuth client that a host has for command lines.
type LoginService struct {
	Client     string   `json:"client"`
	GrantTypes []string `json:"grant_types" hcl:"grant_types"`
	Authz      string   `json:"authz"`
	Token      string   `json:"token"`
	Scopes     []string `json:"scopes"`
	// Ports are the lowest and the highest that the host will redirect to.
	Ports []int `json:"ports"`
}

func (c *Config) decodeLogin(host svchost.Hostname, item *ast.ObjectItem) error {
	var service LoginService
	err := hcl1.DecodeObject(&service, item.Val)
	if err == nil {
		c.Logins[host], err = json.Marshal(service)
	}
	return err
}

// Keeper is where `login` keeps one host's token: the credentials file, or the credentials helper.
type Keeper struct {
	config *Config
	host   svchost.Hostname
	// file is empty for the helper.
	file string
}

// KeeperFor chooses the helper if there is one, unless the file already has a token that would hide the helper's.
// It refuses a host whose token is in a file that the user has written.
func (c *Config) KeeperFor(host svchost.Hostname) (Keeper, error) {
	if c.userDir() == "" {
		return Keeper{}, errors.New("the environment names no home directory for the credentials file")
	}
	k := Keeper{c, host, filepath.Join(c.userDir(), "credentials.tfrc.json")}
	switch stored, ok := c.tokens[host]; {
	case ok && filepath.Clean(stored.file) != k.file:
		return Keeper{}, fmt.Errorf("the token for %s is in %s, which is written by hand. Change or remove its credentials block there",
			host.ForDisplay(), stored.file)
	case !ok && c.helper != nil:
		k.file = ""
	}
	return k, nil
}

// String names the place.
func (k Keeper) String() string {
	if k.file == "" {
		return fmt.Sprintf("the credentials helper %q", k.config.helper.name)
	}
	return k.file
}

// HiddenBy names the variable that keeps later commands from using this place's token, if there is one.
func (k Keeper) HiddenBy() string {
	env := k.config.env
	if _, ok := k.config.tokenInEnvironment(k.host); ok {
		return TokenVariable(k.host)
	}
	for _, variable := range []string{"TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"} {
		if named := env.Get(variable); named != "" && k.file != "" && k.config.abs(named) != k.file {
			return variable
		}
	}
	return ""
}

// Store keeps a token in place of any other.
func (k Keeper) Store(ctx context.Context, token string) error {
	entry, err := json.Marshal(map[string]string{"token": token})
	if err != nil {
		return err
	}
	if k.file == "" {
		_, err = k.config.runHelper(ctx, "store", k.host, entry)
	} else {
		_, err = k.rewrite(entry)
	}
	return err
}

// Forget reports false if it is known that there was no token.
func (k Keeper) Forget(ctx context.Context) (bool, error) {
	if k.file != "" {
		return k.rewrite(nil)
	}
	_, err := k.config.runHelper(ctx, "forget", k.host, nil)
	return true, err
}

// rewrite sets or removes the host's entry, keeps all else in the file, and reports whether there was an entry.
func (k Keeper) rewrite(entry json.RawMessage) (bool, error) {
	document, hosts, err := readCredentialsFile(k.file)
	if err != nil {
		return false, err
	}
	before := len(hosts)
	maps.DeleteFunc(hosts, func(name string, _ json.RawMessage) bool {
		named, err := svchost.ForComparison(name)
		return err == nil && named == k.host
	})
	had := len(hosts) < before
	if entry != nil {
		hosts[k.host.ForDisplay()] = entry
	} else if !had {
		return false, nil
	}
	document["credentials"], err = json.Marshal(hosts)
	data, indentErr := json.MarshalIndent(document, "", "  ")
	if err := cmp.Or(err, indentErr, os.MkdirAll(filepath.Dir(k.file), 0o700)); err != nil {
		return had, err
	}
	return had, atomicfile.Write(k.file, append(data, '\n'), 0o600)
}

func readCredentialsFile(name string) (document, hosts map[string]json.RawMessage, err error) {
	document, hosts = map[string]json.RawMessage{}, map[string]json.RawMessage{}
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return document, hosts, nil
	} else if err != nil {
		return nil, nil, err
	}
	data, err = textfile.Decode(data)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	if existing := document["credentials"]; err == nil && existing != nil {
		err = json.Unmarshal(existing, &hosts)
	}
	// The decoder's own message may quote a token.
	if err != nil || document == nil || hosts == nil {
		return nil, nil, errors.New("it is not a JSON object of credentials. Mend or remove it")
	}
	return document, hosts, nil
}
