package config

import (
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// Dialect says whose directory a configuration is, where Terraform and OpenTofu differ.
type Dialect int

const (
	// Terraform is the dialect of a directory with no trace of OpenTofu.
	Terraform Dialect = iota
	// OpenTofu reads .tofu files too, and has its own registry.
	OpenTofu
)

// String is the program's name.
func (d Dialect) String() string {
	if d == OpenTofu {
		return "OpenTofu"
	}
	return "Terraform"
}

// Setting is the value that selects the dialect in tfhost.hcl and in TFHOST_DIALECT.
func (d Dialect) Setting() string { return strings.ToLower(d.String()) }

// ParseDialect reads a Setting, in any letter case.
func ParseDialect(setting string) (Dialect, bool) {
	for _, d := range []Dialect{Terraform, OpenTofu} {
		if strings.EqualFold(setting, d.Setting()) {
			return d, true
		}
	}
	return Terraform, false
}

// DialectHint says how to settle the dialect.
const DialectHint = `Write dialect = "terraform" or dialect = "opentofu" in tfhost.hcl, or set TFHOST_DIALECT.`

// Registry is the host of providers and modules whose source names none.
func (d Dialect) Registry() string {
	if d == OpenTofu {
		return addrs.OpenTofuRegistry
	}
	return addrs.TerraformRegistry
}

// Dialect is the one that the whole tree was loaded in.
func (c *Config) Dialect() Dialect { return c.Module.Dialect }
