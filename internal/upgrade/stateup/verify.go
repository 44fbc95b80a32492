package stateup

import (
	"errors"
	"fmt"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// Verify checks the bytes of an upgraded state before they replace the old ones.
func Verify(upgraded *statefile.State, data []byte) error {
	read, err := statefile.Decode(data)
	switch {
	case err != nil:
		return fmt.Errorf("the upgraded state cannot be read back: %w", err)
	case read.IsLegacy():
		return errors.New("the upgraded state still has a legacy provider")
	case !read.SameContent(upgraded):
		return errors.New("the upgraded state does not read back as it was written")
	}
	return nil
}

// managedObjects counts the real objects, of which an upgrade may lose none.
func managedObjects(state *statefile.State) (objects int) {
	for addr, resource := range state.Resources {
		if addr.Resource.Mode == addrs.Managed {
			objects += len(resource.Objects)
		}
	}
	return objects
}
