package project

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/statefile"
)

// DialectChoice is a directory's dialect, and what tells it.
type DialectChoice struct {
	Dialect config.Dialect
	// ToldBy is such as "the lock file". It is empty if nothing tells, and Terraform is assumed.
	ToldBy string
}

// Dialect says whether the directory is Terraform's or OpenTofu's. The disk is asked only once.
func (p *Project) Dialect() config.Dialect {
	choice, _ := p.dialect()
	return choice.Dialect
}

// DialectChoice also gives the faults of the settings, which every load of the configuration reports.
func (p *Project) DialectChoice() (DialectChoice, hcl.Diagnostics) {
	choice, diags := p.dialect()
	return choice, slices.Clone(diags)
}

// Registry is the host of addresses that name none.
func (p *Project) Registry() string { return p.Dialect().Registry() }

// LearnDialect lets the providers of a backend's state tell what the directory does not. It reports whether the dialect has changed.
func (p *Project) LearnDialect(inState []addrs.Provider) bool {
	names := func(registry string) bool {
		return slices.ContainsFunc(inState, func(provider addrs.Provider) bool { return provider.Hostname == registry })
	}
	choice, diags := p.dialect()
	if choice.ToldBy != "" || !onlyOpenTofu(names) {
		return false
	}
	p.dialect = func() (DialectChoice, hcl.Diagnostics) { return DialectChoice{config.OpenTofu, "the state"}, diags }
	return true
}

// DialectInDoubt reports whether nothing tells the dialect, and the state may be OpenTofu's. The release that wrote it tells
// as much: OpenTofu began at 1.6, and tfhost writes the number of the Terraform that it stands in for.
func (p *Project) DialectInDoubt(state *statefile.State) bool {
	if choice, _ := p.dialect(); choice.ToldBy != "" {
		return false
	}
	writer, err := version.NewVersion(state.TerraformVersion)
	return err == nil && version.MustConstraints(version.NewConstraint(">= 1.6, < 1.15")).Check(writer.Core())
}

// detectDialect goes by the settings, or else by what the two programs leave behind.
func (p *Project) detectDialect() (DialectChoice, hcl.Diagnostics) {
	inFile, file, diags := policy.ReadDialect(p.Files())
	if file != nil {
		p.Sources.Add(map[string]*hcl.File{policy.FileName: file})
	}
	setting := p.Env.Get("TFHOST_DIALECT")
	if dialect, ok := config.ParseDialect(setting); ok {
		return DialectChoice{dialect, "TFHOST_DIALECT"}, diags
	}
	if setting != "" {
		diags = diags.Extend(diag.Warningf("TFHOST_DIALECT is ignored", "It must be terraform or opentofu, and is %q.", setting))
	}
	if inFile != nil {
		return DialectChoice{*inFile, policy.FileName}, diags
	}
	return p.dialectOfTraces(), diags
}

func (p *Project) dialectOfTraces() DialectChoice {
	text, _ := install.Workdir{Dir: p.Dir, Files: p.FS}.LockText() // Whoever needs the locks reports a failure.
	switch registry := lockfile.Registry(text); {
	case registry == addrs.TerraformRegistry:
		return DialectChoice{config.Terraform, "the lock file"}
	case registry == addrs.OpenTofuRegistry:
		return DialectChoice{config.OpenTofu, "the lock file"}
	case p.hasTofuFiles():
		return DialectChoice{config.OpenTofu, "a .tofu file"}
	case onlyOpenTofu(p.hasInstalledFrom):
		return DialectChoice{config.OpenTofu, "what is installed"}
	}
	switch stateNames := p.localStateNames(); {
	case onlyOpenTofu(stateNames):
		return DialectChoice{config.OpenTofu, "the state"}
	case stateNames(addrs.TerraformRegistry):
		return DialectChoice{config.Terraform, "the state"}
	case p.hasInstalledFrom(addrs.TerraformRegistry):
		return DialectChoice{config.Terraform, "what is installed"}
	case config.HasEncryption(config.LoadOptions{Dir: p.Files()}):
		return DialectChoice{config.OpenTofu, "the encryption block"}
	}
	return DialectChoice{Dialect: config.Terraform}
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
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() && config.IsTofuFile(entry.Name()) })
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
