package tfhost_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/statefile"
)

// memoryStore is the simplest store that a caller can bring.
type memoryStore struct {
	data   []byte
	locked bool
}

func (s *memoryStore) Location() string                     { return "memory" }
func (s *memoryStore) Read(context.Context) ([]byte, error) { return s.data, nil }

func (s *memoryStore) Write(_ context.Context, data []byte) error {
	s.data = data
	return nil
}

func (s *memoryStore) Lock(context.Context, statefile.LockInfo) error {
	if s.locked {
		return &statefile.LockedError{}
	}
	s.locked = true
	return nil
}

func (s *memoryStore) Unlock(context.Context) error {
	s.locked = false
	return nil
}

// world is a workspace in memory, with the test provider in process.
type world struct {
	*tfhost.Workspace
	t     *testing.T
	files fstest.MapFS
	store *memoryStore
	cloud testprovider.Cloud

	mu sync.Mutex
	// fault decides what goes wrong with a call. calls has the creates, updates and deletes since the last apply began.
	fault   func(testprovider.Call) testprovider.Fault
	calls   []string
	events  []tfhost.ObjectEvent
	onEvent func(tfhost.ObjectEvent)
}

func newWorld(t *testing.T, cloud testprovider.Cloud, adjustments ...func(*tfhost.Options)) *world {
	t.Helper()
	w := &world{t: t, files: fstest.MapFS{}, store: &memoryStore{}, cloud: cloud}
	provider := testprovider.Options{Cloud: cloud, Hook: w.hook}
	options := tfhost.Options{
		Env: []string{}, FS: w.files, State: tfhost.StateOptions{Store: w.store},
		InProcess: []tfhost.InProcessProvider{{Source: testprovider.Source, Protocol6: func() tfprotov6.ProviderServer {
			return testprovider.New6(provider)
		}}},
		Events: func(event tfhost.Event) {
			if object, ok := event.(tfhost.ObjectEvent); ok {
				w.events = append(w.events, object)
				if w.onEvent != nil {
					w.onEvent(object)
				}
			}
		},
	}
	for _, adjust := range adjustments {
		adjust(&options)
	}
	var err error
	w.Workspace, err = tfhost.Open(t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}

func (w *world) hook(call testprovider.Call) testprovider.Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Contains([]string{"create", "update", "delete"}, call.Op) {
		w.calls = append(w.calls, call.String())
	}
	if w.fault == nil {
		return ""
	}
	return w.fault(call)
}

func (w *world) write(name, text string) { w.files[name] = &fstest.MapFile{Data: []byte(text)} }

func (w *world) must(diags hcl.Diagnostics) {
	w.t.Helper()
	if diags.HasErrors() {
		w.t.Fatal(diags.Errs())
	}
}

func (w *world) init() {
	w.t.Helper()
	_, diags := w.Init(w.t.Context(), tfhost.InitOptions{PluginDirs: []string{"."}})
	w.must(diags)
}

func (w *world) plan(options tfhost.PlanOptions) *tfhost.Plan {
	w.t.Helper()
	plan, diags := w.Plan(w.t.Context(), options)
	w.must(diags)
	return plan
}

func (w *world) apply(plan *tfhost.Plan) hcl.Diagnostics {
	w.calls, w.events = nil, nil
	_, diags := w.Apply(w.t.Context(), plan, tfhost.ApplyOptions{})
	return diags
}

// converge applies a configuration, and gives the provider's calls.
func (w *world) converge(main string) []string {
	w.t.Helper()
	w.write("main.tf", main)
	w.must(w.apply(w.plan(tfhost.PlanOptions{})))
	calls := w.calls
	if again := w.plan(tfhost.PlanOptions{}); again.HasChanges() {
		w.t.Fatalf("after the apply there are still changes: %v", again.Changes())
	}
	return calls
}

func (w *world) state() *statefile.State {
	w.t.Helper()
	state, err := statefile.Decode(w.store.data)
	if err != nil {
		w.t.Fatal(err)
	}
	return state
}
