package walk

import (
	"fmt"
	"runtime"
)

// describePanic leaves out a message that is not the runtime's own, as it may quote a sensitive value.
func describePanic(cause any, stack []byte) string {
	if err, ok := cause.(runtime.Error); ok {
		return fmt.Sprintf("%s\n%s", err, stack)
	}
	return string(stack)
}
