package marks

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// PathSet tells at once whether it has a path. cty's own keeps all the elements of one collection in one bucket.
type PathSet struct {
	byHash map[string][]cty.Path
}

// NewPathSet keeps the paths themselves, and no copies.
func NewPathSet(paths []cty.Path) PathSet {
	s := PathSet{make(map[string][]cty.Path, len(paths))}
	for _, path := range paths {
		hash := string(appendHash(nil, path))
		s.byHash[hash] = append(s.byHash[hash], path)
	}
	return s
}

// Has reports whether one of the paths equals this one.
func (s PathSet) Has(path cty.Path) bool {
	return slices.ContainsFunc(s.byHash[string(appendHash(make([]byte, 0, 64), path))], path.Equals)
}

// appendHash gives the same bytes for equal paths.
func appendHash(hash []byte, path cty.Path) []byte {
	for _, step := range path {
		hash = append(hash, '.')
		switch step := step.(type) {
		case cty.GetAttrStep:
			hash = append(hash, step.Name...)
		case cty.IndexStep:
			switch key, _ := step.Key.Unmark(); {
			case !key.IsKnown() || key.IsNull():
			case key.Type() == cty.String:
				hash = append(hash, key.AsString()...)
			case key.Type() == cty.Number:
				whole, _ := key.AsBigFloat().Int64()
				hash = strconv.AppendInt(hash, whole, 10)
			}
		}
	}
	return hash
}
