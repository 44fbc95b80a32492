package statefile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/statefile"
)

// manyResources is a state that is large enough to be written and compared in several parts.
func manyResources(t *testing.T) *statefile.State {
	t.Helper()
	var resources []string
	for i := range 300 {
		resources = append(resources,
			fmt.Sprintf(`"null_resource.r%d": {"primary": {"id": "%[1]d", "attributes": {"a": "1", "key%d": "2"}}}`, i, i%3))
	}
	state, err := statefile.Decode(fmt.Appendf(nil,
		`{"version": 3, "modules": [{"path": ["root"], "resources": {%s}}]}`, strings.Join(resources, ",")))
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestTheNumberOfProcessorsDoesNotChangeTheBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	state := manyResources(t)
	want, err := statefile.Encode(state)
	if err != nil || !json.Valid(want) {
		t.Fatalf("no valid JSON: %v", err)
	}
	for _, processors := range []int{2, 3, 16} {
		runtime.GOMAXPROCS(processors)
		if got, err := statefile.Encode(state); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d processors write other bytes (%v)", processors, err)
		}
	}
}

func TestAFaultInAnyPartIsFound(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	sound, state := manyResources(t), manyResources(t)
	for addr, resource := range state.Resources {
		object := resource.Objects[statefile.ObjectKey{}]
		object.Attributes = []byte(`{"id":`)
		if _, err := statefile.Encode(state); err == nil || !strings.Contains(err.Error(), addr.String()+":") {
			t.Fatalf("the broken JSON of %s gives the error %v", addr, err)
		}
		if state.SameContent(sound) {
			t.Fatalf("the change of %s is not seen", addr)
		}
		object.Attributes = nil
	}
	if !state.SameContent(sound) {
		t.Error("equal states differ")
	}
}
