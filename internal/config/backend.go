package config

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// LoadBackend gives the root module's backend block, or nil, and the files that it parsed for it, to which
// the evaluation of the block's arguments may add. It overlooks all that is wrong with the rest of the configuration.
func LoadBackend(options LoadOptions) (*Backend, map[string]*hcl.File, hcl.Diagnostics) {
	var d decoder
	sources := map[string]*hcl.File{}
	base, override := d.skimSettings(options, sources, schema("", "backend type", "cloud"))
	switch block := d.storage(&base, &override); {
	case block == nil || d.diags.HasErrors():
		return nil, sources, d.diags
	case block.Type == "cloud":
		return nil, sources, refuseCloud(block.DefRange)
	default:
		found := &Backend{Type: block.Labels[0], Body: block.Body, Range: block.DefRange, Dialect: options.Dialect}
		found.Early = newEarly(options, sources)
		return found, sources, d.diags
	}
}

func refuseCloud(at hcl.Range) hcl.Diagnostics {
	return diag.Unsupported(diag.ErrorAt(at, "Unsupported feature",
		"tfhost does not support the cloud block. Move the state to a backend with Terraform first."))
}

// ParseBody reads a file that is no part of a module, such as one of -backend-config.
func ParseBody(name string, data []byte) (hcl.Body, hcl.Diagnostics) {
	file, diags := parseFile(name, data)
	return file.Body, diags
}
