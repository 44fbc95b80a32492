package eval

import (
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

// attributesOf lists what may follow "count.", "each.", "path." or "terraform.".
func attributesOf(kind Kind) (object string, names []string) {
	switch kind {
	case Count:
		return "count", []string{"index"}
	case Each:
		return "each", []string{"key", "value"}
	case Path:
		return "path", []string{"module", "root", "cwd"}
	default:
		return "terraform", []string{"workspace", "applying"}
	}
}

func (m *Module) path(name string) cty.Value {
	switch name {
	case "module":
		return cty.StringVal(m.Config.Module.Dir)
	case "root":
		// It is "." unless a test runs another module as the root.
		root := m.Config
		for root.Parent != nil {
			root = root.Parent
		}
		return cty.StringVal(root.Module.Dir)
	default:
		return cty.StringVal(filepath.ToSlash(m.world.Dir))
	}
}

func (w *World) attribute(name string) cty.Value {
	if name == "applying" {
		return cty.BoolVal(w.Applying).Mark(marks.Ephemeral)
	}
	return cty.StringVal(w.Workspace)
}
