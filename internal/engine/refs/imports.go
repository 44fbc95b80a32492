package refs

import (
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

		generable := block.To.Module.IsRoot() && block.ForEach == nil && block.ToKeys[0] == nil
		switch target := f.Config.Resource(block.To); {
		case target != nil && target.KeyKind() != addrs.KindNone && block.ToKeys[len(block.ToKeys)-1] == nil:
			f.report(&imp.Block,
				diag.ErrorAt(block.ToRange, "Invalid import address", "%s has count or for_each, so the address needs a key.", block.To))
		case target != nil, f.ValidateOnly && block.To.Module.IsRoot():
		case f.Generate && generable:
			root.Resources[block.To.Resource] = f.resource(site, &config.Resource{
				Addr: block.To.Resource, ProviderRef: block.ProviderRef, Provider: block.Provider, Range: block.Range, TypeRange: block.ToRange,
			})
		case generable:
			f.report(&imp.Block, diag.ErrorAt(block.ToRange, "Configuration for import target does not exist",
				"There is no resource block for %s. Write one, or have one written with `tfhost plan -generate-config-out=generated.tf`.", block.To))
		default:
			f.report(&imp.Block, diag.ErrorAt(block.ToRange, "Configuration for import target does not exist",
				"There is no resource block for %s. One can be generated only in the root module, and with no instance key.", block.To))
		}
	}
	return imports
}
