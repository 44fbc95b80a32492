// Command service is an HTTP service that embeds tfhost. Each environment is a workspace with a
// state of its own, and any number of them are applied at once.
//
//	go run ./examples/service DIRECTORY
//	curl -X PUT 'localhost:8080/environments/staging?size=2'
//	curl -X DELETE localhost:8080/environments/staging
package main

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/hashicorp/hcl/v2"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost"
)

//go:embed environment
var embedded embed.FS

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: service DIRECTORY")
	}
	handler, err := newHandler(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "localhost:8080", Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

type service struct {
	root   string
	config fs.FS
	names  *regexp.Regexp
}

func newHandler(root string) (http.Handler, error) {
	config, err := fs.Sub(embedded, "environment")
	s := &service{root: root, config: config, names: regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)}
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /environments/{name}", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, r.FormValue("size"), false) })
	mux.HandleFunc("DELETE /environments/{name}", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, "1", true) })
	return mux, err
}

type answer struct {
	Added     int                                `json:"added"`
	Destroyed int                                `json:"destroyed"`
	Outputs   map[string]ctyjson.SimpleJSONValue `json:"outputs"`
}

func (s *service) serve(w http.ResponseWriter, r *http.Request, size string, destroy bool) {
	name := r.PathValue("name")
	if !s.names.MatchString(name) {
		http.Error(w, "a name is lower-case letters, digits and dashes", http.StatusBadRequest)
		return
	}
	workspace, err := s.open(name)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer workspace.Close()

	inputs := tfhost.Inputs{Variables: []tfhost.Variable{tfhost.VarText("name", name), tfhost.VarText("size", size)}}
	result, diags := converge(r.Context(), workspace, tfhost.PlanOptions{Inputs: inputs, Destroy: destroy, WillApply: true})
	if diags.HasErrors() {
		http.Error(w, diags.Error(), http.StatusUnprocessableEntity)
		return
	}
	reply := answer{Added: result.Added, Destroyed: result.Destroyed, Outputs: map[string]ctyjson.SimpleJSONValue{}}
	for name, output := range result.Outputs {
		if !output.Sensitive {
			reply.Outputs[name] = ctyjson.SimpleJSONValue{Value: output.Value}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(reply); err != nil {
		log.Print(err)
	}
}

func (s *service) open(name string) (*tfhost.Workspace, error) {
	dir := filepath.Join(s.root, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return tfhost.Open(dir, tfhost.Options{
		FS:    s.config,
		State: tfhost.StateOptions{LockTimeout: time.Minute},
		Events: func(event tfhost.Event) {
			if e, ok := event.(tfhost.ObjectEvent); ok && e.Stage == tfhost.StageCompleted {
				log.Println(name, e.Action, e.Addr)
			}
		},
	})
}

// converge holds the lock from the plan to the end of the apply, so that requests for one environment take turns.
func converge(ctx context.Context, workspace *tfhost.Workspace, options tfhost.PlanOptions) (*tfhost.ApplyResult, hcl.Diagnostics) {
	if diags := workspace.Lock(ctx, "apply"); diags.HasErrors() {
		return nil, diags
	}
	plan, diags := workspace.Plan(ctx, options)
	if diags.HasErrors() {
		return nil, diags
	}
	return workspace.Apply(ctx, plan, tfhost.ApplyOptions{})
}
