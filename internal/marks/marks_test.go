package marks_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

func TestApplyMarksWhatCtyDoes(t *testing.T) {
	pair := []cty.Value{cty.StringVal("0"), cty.StringVal("a.b")}
	value := cty.ObjectVal(map[string]cty.Value{
		"list": cty.ListVal(pair), "set": cty.SetVal(pair), "unknown": cty.DynamicVal, "other": cty.True.Mark(marks.Ephemeral),
		"map": cty.MapVal(map[string]cty.Value{"0": pair[0], "a.b": pair[1]}),
	})
	paths := []cty.Path{cty.GetAttrPath("list").IndexString("0"), cty.GetAttrPath("map").GetAttr("0"), cty.GetAttrPath("absent")}
	for path := range cty.DeepValues(value) {
		paths = append(paths, path.Copy())
	}
	for _, first := range paths {
		for _, second := range paths {
			sensitive := cty.NewValueMarks(marks.Sensitive)
			want := value.MarkWithPaths([]cty.PathValueMarks{{Path: first, Marks: sensitive}, {Path: second, Marks: sensitive}})
			if got := marks.Sensitive.Apply(value, []cty.Path{first, second}); !got.RawEquals(want) {
				t.Errorf("at %#v and %#v: got %#v, want %#v", first, second, got, want)
			}
		}
	}
}
