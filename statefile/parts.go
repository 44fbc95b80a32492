package statefile

import (
	"runtime"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// minPart is the number of resources that is worth a goroutine.
const minPart = 64

// split divides a list of resources among the processors.
func split(resources []addrs.AbsResource) [][]addrs.AbsResource {
	return slices.Collect(slices.Chunk(resources, max(minPart, len(resources)/runtime.GOMAXPROCS(0)+1)))
}
