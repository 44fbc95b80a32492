package project

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/lockfile"
)

// Dialect says whether the directory is Terraform's or OpenTofu's. The disk is asked only once.
func (p *Project) Dialect() config.Dialect { return p.dialect() }

// Registry is the host of addresses that name none.
func (p *Project) Registry() string { return p.Dialect().Registry() }

// detectDialect goes by TFHOST_DIALECT, or else by the lock file, and failing that by other traces.
func (p *Project) detectDialect() config.Dialect {
	switch strings.ToLower(p.Env.Get("TFHOST_DIALECT")) {
	case "terraform":
		return config.Terraform
	case "opentofu":
		return config.OpenTofu
	}
	text, _ := install.Workdir{Dir: p.Dir, Files: p.FS}.LockText() // Whoever needs the locks reports a failure.
	switch lockfile.Registry(text) {
	case addrs.TerraformRegistry:
		return config.Terraform
	case addrs.OpenTofuRegistry:
		return config.OpenTofu
	}
	if p.hasTofuFiles() || onlyOpenTofu(p.hasInstalledFrom) || onlyOpenTofu(p.localStateNames()) {
		return config.OpenTofu
	}
	return config.Terraform
}

func onlyOpenTofu(uses func(registry string) bool) bool {
	return uses(addrs.OpenTofuRegistry) && !uses(addrs.TerraformRegistry)
}

func (p *Project) hasTofuFiles() bool {
	files := p.FS
	if files == nil {
		files = os.DirFS(p.Dir)
	}
	entries, _ := fs.ReadDir(files, ".") // The loader reports a failure.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return !entry.IsDir() && name[0] != '.' && strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tofu")
	})
}

func (p *Project) hasInstalledFrom(registry string) bool {
	manifest, _ := os.ReadFile(filepath.Join(p.DataDir(), "modules", "modules.json"))
	info, err := os.Stat(filepath.Join(p.DataDir(), "providers", registry))
	return err == nil && info.IsDir() || bytes.Contains(manifest, []byte(`"`+registry+"/"))
}

// localStateNames looks only at the start of the state, which may be very large.
func (p *Project) localStateNames() func(registry string) bool {
	var start []byte
	if file, err := os.Open(filepath.Join(p.Dir, "terraform.tfstate")); err == nil {
		start, _ = io.ReadAll(io.LimitReader(file, 256<<10))
		file.Close()
	}
	return func(registry string) bool { return bytes.Contains(start, []byte(`provider[\"`+registry+"/")) }
}
