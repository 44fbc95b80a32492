package config

import "github.com/tfhost/tfhost/addrs"

// Dialect says whose directory a configuration is, where Terraform and OpenTofu differ.
type Dialect int

const (
	// Terraform is the dialect of a directory with no trace of OpenTofu.
	Terraform Dialect = iota
	// OpenTofu reads .tofu files too, and has its own registry.
	OpenTofu
)

// Registry is the host of providers and modules whose source names none.
func (d Dialect) Registry() string {
	if d == OpenTofu {
		return addrs.OpenTofuRegistry
	}
	return addrs.TerraformRegistry
}

// Dialect is the one that the whole tree was loaded in.
func (c *Config) Dialect() Dialect { return c.Module.Dialect }
