package refs

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// Import is an import block.
type Import struct {
	Block
	Config *config.Import
}

// imports adds to root the blocks that are to be generated.
func (f *finder) imports(root *Module) map[addrs.ConfigResource][]*Import {
	imports := map[addrs.ConfigResource][]*Import{}
	for _, block := range f.Config.Module.Imports {
		imp, site := &Import{Config: block}, f.site(f.Config)
		f.expressions(&imp.Block, site, block.ForEach)
		if block.ForEach != nil {
			site.Repeats = addrs.KindString
		}
		f.expressions(&imp.Block, site, block.ID, block.Identity)
		f.expressions(&imp.Block, site, block.ToKeys...)
		imports[block.To] = append(imports[block.To], imp)

		switch target := f.Config.Resource(block.To); {
		case block.ForEach == nil && !block.LiteralTo && f.Config.Dialect() == config.Terraform:
			f.report(&imp.Block, diag.ErrorAt(block.ToRange, "Invalid import address",
				"Without for_each, a key in this address must be a literal string or whole number. "+
					"To work one out, write for_each = [EXPRESSION], and each.value as the key."))
		case target != nil:
		case !block.To.Module.IsRoot() || block.ForEach == nil && block.ToKeys[0] != nil:
			f.report(&imp.Block, imp.NoTarget())
		case f.Generate && block.ForEach == nil:
			root.Resources[block.To.Resource] = f.resource(site, &config.Resource{
				Addr: block.To.Resource, ProviderRef: block.ProviderRef, Provider: block.Provider, Range: block.Range, TypeRange: block.ToRange,
			})
		}
	}
	return imports
}

// NoTarget is the error of an import whose resource has no block.
func (imp *Import) NoTarget() hcl.Diagnostics {
	block := imp.Config
	wayOut := "One can be generated only in the root module, and with no instance key."
	if block.To.Module.IsRoot() && block.ForEach == nil && block.ToKeys[0] == nil {
		wayOut = "Write one, or have one written with `tfhost plan -generate-config-out=generated.tf`."
	}
	return diag.ErrorAt(block.ToRange, "Configuration for import target does not exist",
		"There is no resource block for %s. %s", block.To, wayOut)
}
