package testenv

import (
	"slices"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob gives the sorted paths that match a pattern, in which ** is any number of folders.
// It fails the test if there is none, since a loop over nothing would pass.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := doublestar.FilepathGlob(pattern, doublestar.WithFailOnIOErrors())
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	slices.Sort(paths)
	return paths
}
