// Package compat says which release this is, and which Terraform it stands in for.
package compat

const (
	// Version is tfhost's own release.
	Version = "0.1.0"
	// TerraformVersion is what providers, states, required_version and wrappers are told.
	TerraformVersion = "1.15.5"
	// OpenTofuVersion is the release whose ways a directory of OpenTofu's keeps. There it satisfies required_version too.
	OpenTofuVersion = "1.11.5"
)
