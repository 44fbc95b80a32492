//go:build linux

package main

import (
	"os"
	"path/filepath"

	"github.com/tfhost/tfhost/internal/testkit/shapes"
	"github.com/tfhost/tfhost/statefile"
)

// shapeWorkloads apply each shape with 500 instances. With -scale=10 none should take over 13 times as long.
func shapeWorkloads() []workload {
	var all []workload
	for _, shape := range shapes.All() {
		build := func(scale float64) estate {
			files, objects := shape.Files(scaled(500, scale))
			return estate{objects: objects, files: files}
		}
		apply := task{args: []string{"apply", "-no-color", "-auto-approve"}, count: storedObjects}
		all = append(all, workload{name: "shape-" + shape.Name, estate: build, task: apply})
	}
	return all
}

func storedObjects(dir, _ string) int {
	data, err := os.ReadFile(filepath.Join(dir, stateFile))
	if err != nil {
		return 0
	}
	state, err := statefile.Decode(data)
	if err != nil {
		return 0
	}
	return state.Len()
}
