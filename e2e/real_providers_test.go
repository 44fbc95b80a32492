package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// thingServer is a REST service that keeps JSON objects by their id.
type thingServer struct {
	mu     sync.Mutex
	things map[string]string
}

func (s *thingServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := filepath.Base(r.URL.Path)
	if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost || r.Method == http.MethodPut {
		var thing struct{ ID string }
		if err := json.Unmarshal(body, &thing); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		id, s.things[thing.ID] = thing.ID, string(body)
	}
	thing, found := s.things[id]
	if !found {
		http.NotFound(w, r)
		return
	}
	if r.Method == http.MethodDelete {
		delete(s.things, id)
	}
	fmt.Fprint(w, thing)
}

// restapi speaks protocol 6, and local protocol 5.
const twoProtocols = `
variable "uri" {}
variable "colour" {}
provider "restapi" {
  uri                  = var.uri
  write_returns_object = true
}
resource "restapi_object" "thing" {
  path = "/things"
  data = jsonencode({ id = "1", colour = var.colour })
}
resource "local_file" "note" {
  filename = "note.txt"
  content  = "${restapi_object.thing.id} is ${var.colour}"
}
`

func TestLifeOfObjectsThroughRealProviders(t *testing.T) {
	t.Parallel()
	service := &thingServer{things: map[string]string{}}
	server := httptest.NewServer(service)
	defer server.Close()
	dir, env := t.TempDir(), testenv.Env(t).With("TF_VAR_uri="+server.URL)
	tfhost, terraform := testenv.Tfhost(t), testenv.Program(t, "terraform")
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(twoProtocols), 0o600); err != nil {
		t.Fatal(err)
	}
	expect := func(note string, things map[string]string) {
		t.Helper()
		service.mu.Lock()
		defer service.mu.Unlock()
		if got, _ := os.ReadFile(filepath.Join(dir, "note.txt")); string(got) != note || !maps.Equal(service.things, things) {
			t.Errorf("the note is %q and the service has %q, want %q and %q", got, service.things, note, things)
		}
	}
	testenv.Run(t, dir, env, tfhost, "init", "-plugin-dir="+testenv.Mirror(t))
	for _, colour := range []string{"red", "blue"} {
		env = env.With("TF_VAR_colour=" + colour)
		testenv.Run(t, dir, env, tfhost, "apply", "-auto-approve")
		expect("1 is "+colour, map[string]string{"1": `{"colour":"` + colour + `","id":"1"}`})
		testenv.Run(t, dir, env, terraform, "plan", "-detailed-exitcode")
	}
	testenv.Run(t, dir, env, tfhost, "destroy", "-auto-approve")
	expect("", nil)
	testenv.Run(t, dir, env, terraform, "plan", "-destroy", "-detailed-exitcode")
}
