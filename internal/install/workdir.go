package install

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/install/checksum"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/textfile"
)

// Workdir is a root module's directory, as a place where providers are installed. Its paths are absolute.
type Workdir struct {
	Dir, DataDir string
	// Files, if set, holds the configuration, and perhaps a lock file for when Dir has none.
	Files fs.FS
	Env   environ.Env
	// Registry is the host of providers whose source names none.
	Registry string
	// CacheDir is tfhost's own for this user, or empty.
	CacheDir string
}

func (w Workdir) providers() Directory { return Directory(filepath.Join(w.DataDir, "providers")) }

func (w Workdir) hashes() checksum.Cache {
	if w.CacheDir == "" {
		return checksum.Cache{}
	}
	return checksum.Cache{Dir: filepath.Join(w.CacheDir, "hashes")}
}

// SharedCacheDir is tfhost's place in the plugin cache, or nothing if there is none. It must hold only files:
// Terraform and OpenTofu take what lies deeper for providers.
func (w Workdir) SharedCacheDir() string {
	config, diags := w.CLIConfig()
	if diags.HasErrors() || config.PluginCacheDir == "" || !isDir(config.PluginCacheDir) {
		return ""
	}
	return filepath.Join(config.PluginCacheDir, ".tfhost")
}

// CLIConfig reads the user's CLI configuration.
func (w Workdir) CLIConfig() (*cliconfig.Config, hcl.Diagnostics) {
	return cliconfig.Load(w.Env, w.Dir, w.Registry)
}

// LockText gives the lock file's text, which is empty if there is no file.
func (w Workdir) LockText() ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(w.Dir, lockfile.Name))
	if errors.Is(err, fs.ErrNotExist) && w.Files != nil {
		data, err = fs.ReadFile(w.Files, lockfile.Name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return textfile.Decode(data)
}

// Locks reads the lock file. With no file there are no locks.
func (w Workdir) Locks() (lockfile.Locks, hcl.Diagnostics) {
	text, err := w.LockText()
	if err != nil {
		return nil, diag.Errorf("Cannot read the dependency lock file", "%s: %s.", lockfile.Name, err)
	}
	return lockfile.Decode(text)
}

// SaveLocks writes the lock file.
func (w Workdir) SaveLocks(locks lockfile.Locks) hcl.Diagnostics {
	err := atomicfile.Write(filepath.Join(w.Dir, lockfile.Name), locks.Encode(w.Registry), 0o644)
	return diag.FromError("Cannot write the dependency lock file", err)
}

// recordPluginDirs leaves the -plugin-dir directories where Terraform seeks its provisioners.
func (w Workdir) recordPluginDirs(dirs []string) error {
	data, err := json.MarshalIndent(dirs, "", "  ")
	err = errors.Join(err, os.MkdirAll(w.DataDir, 0o755))
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(w.DataDir, "plugin_path"), data, 0o644)
}
