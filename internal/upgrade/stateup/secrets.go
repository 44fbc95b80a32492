package stateup

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/statefile"
)

// minSecretLength keeps a short secret from being found by chance.
const minSecretLength = 8

// secrets are the sensitive values that providers have generated, such as keys and passwords.
type secrets struct {
	all     map[string]bool
	byBlock map[addrs.ConfigResource][]string
}

// markCopies marks the arguments that hold a secret of another object. Today sensitivity follows a
// value through the configuration; old releases did not record that, and a plan would update the object to do so.
func (u *upgrader) markCopies(work []*resourceUpgrade) {
	s := secrets{map[string]bool{}, map[addrs.ConfigResource][]string{}}
	unrecorded := u.old
	for _, r := range work {
		unrecorded = unrecorded || r.Changed
		if resource := u.state.Resources[r.addr]; resource != nil && r.schema != nil && r.schema.Block.HasSensitive() {
			s.collect(r, resource)
		}
	}
	if len(s.all) == 0 || !unrecorded {
		return
	}
	for _, r := range work {
		resource := u.state.Resources[r.addr]
		if resource == nil || r.schema == nil {
			continue
		}
		for key, object := range resource.Objects {
			paths := s.copiesIn(r, object)
			if len(paths) > 0 {
				next := *object
				next.SensitivePaths = slices.Concat(object.SensitivePaths, paths)
				resource.Objects[key] = &next
				name := statefile.Entry{Addr: r.addr.Instance(key.Instance), Deposed: key.Deposed}.String()
				u.report.change(Repaired, name, "%s marked as sensitive, for holding another object's sensitive value", formatPaths(paths))
			}
		}
	}
}

func (s secrets) collect(r *resourceUpgrade, resource *statefile.Resource) {
	for name, attribute := range r.schema.Block.Attributes {
		if !attribute.Sensitive || attribute.Required || attribute.Optional {
			continue
		}
		for _, object := range resource.Objects {
			if text := strings.TrimSpace(jsonscan.New(jsonscan.Member(object.Attributes, name)).Text()); len(text) >= minSecretLength {
				s.all[text], s.byBlock[r.addr.Config()] = true, append(s.byBlock[r.addr.Config()], text)
			}
		}
	}
}

// copiesIn finds a secret of any object as a whole value, and one of a dependency also within a longer text.
func (s secrets) copiesIn(r *resourceUpgrade, object *statefile.Object) (paths []cty.Path) {
	holdsSecret := func(text string) bool {
		return s.all[strings.TrimSpace(text)] || slices.ContainsFunc(object.Dependencies, func(block addrs.ConfigResource) bool {
			return slices.ContainsFunc(s.byBlock[block], func(secret string) bool { return strings.Contains(text, secret) })
		})
	}
	var search func(path cty.Path, value []byte, ty cty.Type)
	search = func(path cty.Path, value []byte, ty cty.Type) {
		switch {
		case slices.ContainsFunc(object.SensitivePaths, path.Equals):
		case ty == cty.String && holdsSecret(jsonscan.New(value).Text()):
			paths = append(paths, path)
		case ty.IsListType():
			for i, element := range jsonscan.Array(value) {
				search(path.IndexInt(i), element, ty.ElementType())
			}
		case ty.IsMapType() || ty.IsObjectType():
			members := jsonscan.Object(value)
			for _, key := range slices.Sorted(maps.Keys(members)) {
				if ty.IsMapType() {
					search(path.IndexString(key), members[key], ty.ElementType())
				} else if attribute := r.schema.Block.Attributes[key]; ty.HasAttribute(key) &&
					(len(path) > 0 || attribute == nil || attribute.Required || attribute.Optional) {
					search(path.GetAttr(key), members[key], ty.AttributeType(key))
				}
			}
		}
	}
	search(nil, object.Attributes, r.schema.Type)
	return paths
}
