package ui

import (
	"maps"
	"runtime"
	"slices"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// Version opens with the lines that wrappers look for, and then says what this really is.
func (p *Printer) Version(providers map[addrs.Provider]string, dialect tfhost.Dialect) {
	p.Printf("Terraform v%s\non %s\n", compat.TerraformVersion, platform)
	for _, provider := range slices.SortedFunc(maps.Keys(providers), addrs.Provider.Compare) {
		p.Printf("+ provider %s v%s\n", provider, providers[provider])
	}
	p.Printf("\n%s\n", dialectLine(dialect))
	p.Printf("This is tfhost v%s, which stands in for that release of Terraform.\n", compat.Version)
}

// dialectLine names no release of OpenTofu, which a wrapper might take for the program's.
func dialectLine(dialect tfhost.Dialect) string {
	if dialect.ToldBy == "" {
		return "Dialect: " + dialect.Name + `, as nothing tells otherwise. For OpenTofu, write dialect = "opentofu" in tfhost.hcl.`
	}
	return "Dialect: " + dialect.Name + ", going by " + dialect.ToldBy + "."
}

// VersionDocument writes the document of version -json.
func (p *Printer) VersionDocument(providers map[addrs.Provider]string, dialect tfhost.Dialect) error {
	selections := make(map[string]string, len(providers))
	for provider, version := range providers {
		selections[provider.String()] = version
	}
	return p.Document(struct {
		Terraform  string            `json:"terraform_version"`
		Tfhost     string            `json:"tfhost_version"`
		Dialect    string            `json:"tfhost_dialect"`
		Platform   string            `json:"platform"`
		Selections map[string]string `json:"provider_selections"`
		Outdated   bool              `json:"terraform_outdated"`
	}{compat.TerraformVersion, compat.Version, dialect.Name, platform, selections, false})
}
