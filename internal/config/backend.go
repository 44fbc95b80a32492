package config

import "github.com/hashicorp/hcl/v2"

// LoadBackend gives the root module's backend block, or nil, and the files that it parsed for it, to which
// the evaluation of the block's arguments may add. It overlooks all that is wrong with the rest of the configuration.
func LoadBackend(options LoadOptions) (*Backend, map[string]*hcl.File, hcl.Diagnostics) {
	var d decoder
	sources := map[string]*hcl.File{}
	base, override := d.skimSettings(options, sources, schema("", "backend type", Cloud))
	block := d.storage(&base, &override)
	if block == nil || d.diags.HasErrors() {
		return nil, sources, d.diags
	}
	found := &Backend{Type: backendType(block), Body: block.Body, Range: block.DefRange, Dialect: options.Dialect}
	found.Early = newEarly(options, sources)
	return found, sources, d.diags
}

// Cloud is the type of the Backend that a cloud block declares.
const Cloud = "cloud"

func backendType(storage *hcl.Block) string {
	if storage.Type == Cloud {
		return Cloud
	}
	return storage.Labels[0]
}

// ParseBody reads a file that is no part of a module, such as one of -backend-config.
func ParseBody(name string, data []byte) (hcl.Body, hcl.Diagnostics) {
	file, diags := parseFile(name, data)
	return file.Body, diags
}
