package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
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

// CLIConfig reads the user's CLI configuration.
func (w Workdir) CLIConfig() (*cliconfig.Config, hcl.Diagnostics) {
	return cliconfig.Load(w.Env, w.Dir, w.Registry())
}

// lockText gives the lock file's text, which is empty if there is no file.
func (w Workdir) lockText() ([]byte, error) {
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
	text, err := w.lockText()
	if err != nil {
		return nil, diag.Errorf("Cannot read the dependency lock file", "%s: %s.", lockfile.Name, err)
	}
	return lockfile.Decode(text)
}

// SaveLocks writes the lock file.
func (w Workdir) SaveLocks(locks lockfile.Locks) hcl.Diagnostics {
	err := atomicfile.Write(filepath.Join(w.Dir, lockfile.Name), locks.Encode(w.Registry()), 0o644)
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

// Registry gives the host of providers and modules whose source names none: OpenTofu's in a
// directory of OpenTofu's, else Terraform's. The lock file decides, and failing that, other traces.
func (w Workdir) Registry() string {
	switch strings.ToLower(w.Env.Get("TFHOST_DIALECT")) {
	case "terraform":
		return addrs.TerraformRegistry
	case "opentofu":
		return addrs.OpenTofuRegistry
	}
	text, _ := w.lockText() // Whoever needs the locks reports a failure.
	if registry := lockfile.Registry(text); registry != "" {
		return registry
	}
	if w.hasTofuFiles() || onlyOpenTofu(w.hasInstalledFrom) || onlyOpenTofu(w.localStateNames()) {
		return addrs.OpenTofuRegistry
	}
	return addrs.TerraformRegistry
}

func onlyOpenTofu(uses func(registry string) bool) bool {
	return uses(addrs.OpenTofuRegistry) && !uses(addrs.TerraformRegistry)
}

func (w Workdir) hasTofuFiles() bool {
	files := w.Files
	if files == nil {
		files = os.DirFS(w.Dir)
	}
	entries, _ := fs.ReadDir(files, ".") // The loader reports a failure.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return !entry.IsDir() && name[0] != '.' && strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tofu")
	})
}

func (w Workdir) hasInstalledFrom(registry string) bool {
	manifest, _ := os.ReadFile(filepath.Join(w.DataDir, "modules", "modules.json"))
	return isDir(filepath.Join(string(w.providers()), registry)) || bytes.Contains(manifest, []byte(`"`+registry+"/"))
}

// localStateNames looks only at the start of the state, which may be very large.
func (w Workdir) localStateNames() func(registry string) bool {
	var start []byte
	if file, err := os.Open(filepath.Join(w.Dir, "terraform.tfstate")); err == nil {
		start, _ = io.ReadAll(io.LimitReader(file, 256<<10))
		file.Close()
	}
	return func(registry string) bool { return bytes.Contains(start, []byte(`provider[\"`+registry+"/")) }
}
