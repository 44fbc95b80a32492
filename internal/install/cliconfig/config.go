// Package cliconfig reads the user's CLI configuration (~/.terraformrc and its kin):
// where providers come from, and the tokens for registries.
package cliconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/hcl/v2"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
)

// Config is the CLI configuration, with the environment's settings laid over it. Its paths are absolute.
type Config struct {
	PluginCacheDir string
	// TrustPluginCache lets a cached package be used although the lock file has no hash for it.
	TrustPluginCache bool
	// Methods is the provider_installation block, or nil if there is none.
	Methods []Method
	// DevOverrides gives the directory of each provider that is being developed.
	DevOverrides map[addrs.Provider]string
	// Services stand in for the discovery documents of hosts.
	Services map[svchost.Hostname]map[string]string
	// Logins has, as JSON, the LoginService of each of those hosts that names one.
	Logins map[svchost.Hostname]json.RawMessage
	// MissingFile is the file that the environment names, if it does not exist.
	MissingFile string

	tokens map[svchost.Hostname]storedToken
	helper *credentialsHelper

	ociLogins   []scopedLogin
	ociDefaults ociDefaults

	env      environ.Env
	dir      string
	reading  string // The file that is being read.
	registry string
}

// Load reads the configuration for a working directory with the given default registry.
func Load(env environ.Env, dir, registry string) (*Config, hcl.Diagnostics) {
	c := &Config{
		DevOverrides: map[addrs.Provider]string{},
		Services:     map[svchost.Hostname]map[string]string{},
		Logins:       map[svchost.Hostname]json.RawMessage{},
		tokens:       map[svchost.Hostname]storedToken{},
		env:          env, dir: dir, registry: registry,
	}
	files := []string{c.abs(cmp.Or(env.Get("TF_CLI_CONFIG_FILE"), env.Get("TERRAFORM_CONFIG")))}
	named := files[0] != ""
	if !named {
		files = c.defaultFiles()
	}
	for _, name := range files {
		switch err := c.read(name); {
		case errors.Is(err, fs.ErrNotExist):
			if named {
				c.MissingFile = name
			}
		case err != nil:
			return nil, diag.Errorf("Invalid CLI configuration", "%s: %s.", name, err)
		}
	}
	c.PluginCacheDir = c.abs(cmp.Or(env.Get("TF_PLUGIN_CACHE_DIR"), c.PluginCacheDir))
	if trust := env.Get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"); trust != "" && trust != "0" {
		c.TrustPluginCache = true
	}
	return c, nil
}

func (c *Config) abs(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

// userPath gives a path in the user's home ("~/.NAME"), or on Windows in the application data.
func (c *Config) userPath(unixName, windowsName string) string {
	base, name := c.env.Home(), unixName
	if runtime.GOOS == "windows" {
		base, name = c.env.Get("APPDATA"), windowsName
	}
	if base == "" {
		return ""
	}
	return filepath.Join(base, name)
}

func (c *Config) userDir() string { return c.userPath(".terraform.d", "terraform.d") }

// defaultFiles gives the main file, and then those of the user's directory.
func (c *Config) defaultFiles() []string {
	candidates := []string{c.userPath(".terraformrc", "terraform.rc")}
	if c.registry == addrs.OpenTofuRegistry {
		candidates = append([]string{c.userPath(".tofurc", "tofu.rc")}, candidates...)
		if xdg := c.env.Get("XDG_CONFIG_HOME"); xdg != "" {
			candidates = append(candidates, filepath.Join(xdg, "opentofu", "tofurc"))
		}
	}
	var files []string
	for _, name := range candidates {
		if _, err := os.Stat(name); err == nil {
			files = append(files, name)
			break
		}
	}
	entries, _ := os.ReadDir(c.userDir()) // Most users have no such directory.
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
			files = append(files, filepath.Join(c.userDir(), entry.Name()))
		}
	}
	return files
}

// ImpliedMirrors gives the directories that are mirrors when there is no provider_installation block.
func (c *Config) ImpliedMirrors() []string {
	dirs := []string{filepath.Join(c.dir, "terraform.d", "plugins")}
	under := func(base string, path ...string) {
		if base != "" {
			dirs = append(dirs, filepath.Join(base, filepath.Join(path...), "plugins"))
		}
	}
	under(c.userDir())
	switch runtime.GOOS {
	case "windows":
		under(c.env.Get("APPDATA"), "HashiCorp", "Terraform")
	case "darwin":
		under(c.env.Home(), "Library", "Application Support", "io.terraform")
		under("/Library", "Application Support", "io.terraform")
	default:
		under(cmp.Or(c.env.Get("XDG_DATA_HOME"), c.userPath(".local/share", "")), "terraform")
		for _, base := range filepath.SplitList(cmp.Or(c.env.Get("XDG_DATA_DIRS"), "/usr/local/share:/usr/share")) {
			under(base, "terraform")
		}
	}
	return dirs
}
