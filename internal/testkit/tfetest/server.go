// Package tfetest is a server for the remote backend and the cloud block, as far as workspaces that execute locally need one.
// The real service cannot be run on loopback. So this one is written from the API's behaviour, and e2e/storage
// holds it to account by running Terraform against it.
package tfetest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// What the server accepts.
const (
	Token        = "test-tfe-token"
	Organization = "acme"
)

// Options are ways in which real servers and tokens differ.
type Options struct {
	// HideReason keeps a lock's reason out of the workspace's record.
	HideReason bool
	// InlineOnly is an old server, which has no uploads.
	InlineOnly bool
	// NoOperations is an organization that is not entitled to remote execution.
	NoOperations bool
	// SafeDeleteOnly and OutputsOnly are tokens that may not force a deletion, and may not read states.
	SafeDeleteOnly, OutputsOnly bool
	// DefaultMode is the execution mode of a new workspace that names none. Without it that is "local".
	DefaultMode string
	// Processing is how often a version must be asked for after its upload before it is the current one.
	Processing int
}

// Server is an http.Handler.
type Server struct {
	options Options
	routes  *http.ServeMux

	mu         sync.Mutex
	serial     int
	workspaces map[string]*workspace
	versions   map[string]*version
	projects   map[string]string
}

// object is any JSON object of an answer.
type object = map[string]any

// request is one that has been let in, with its body.
type request struct {
	*http.Request
	body []byte
}

// answer is a status with a body: bytes, or what is to be JSON.
type answer struct {
	status int
	body   any
}

// New gives a server with one organization and no workspaces.
func New(options Options) *Server {
	s := &Server{
		options: options, routes: http.NewServeMux(),
		workspaces: map[string]*workspace{}, versions: map[string]*version{}, projects: map[string]string{},
	}
	const base, organization = "/api/v2/", "/api/v2/organizations/" + Organization
	for pattern, handler := range map[string]func(request) answer{
		"GET /.well-known/terraform.json": always(object{"tfe.v2": base, "tfe.v2.1": base, "state.v2": base}),
		"GET /api/v2/ping":                always(object{}),
		"GET /api/v2/account/details":     always(object{"data": resource("users", "user-1", object{"username": "me"})}),
		"GET " + organization + "/entitlement-set": always(object{
			"data": resource("entitlement-sets", "org-1", object{"operations": !options.NoOperations}),
		}),
		"GET " + organization + "/projects":                               s.listProjects,
		"POST " + organization + "/projects":                              s.createProject,
		"GET " + organization + "/workspaces":                             s.listWorkspaces,
		"POST " + organization + "/workspaces":                            s.createWorkspace,
		"GET " + organization + "/workspaces/{name}":                      s.in(s.showWorkspace),
		"DELETE " + organization + "/workspaces/{name}":                   s.in(s.deleteWorkspace),
		"POST " + organization + "/workspaces/{name}/actions/safe-delete": s.in(s.deleteWorkspace),
		"GET /api/v2/workspaces/{id}":                                     s.in(s.showWorkspace),
		"PATCH /api/v2/workspaces/{id}":                                   s.in(s.showWorkspace),
		"/api/v2/workspaces/{id}/tag-bindings":                            s.in(s.tagWorkspace),
		"POST /api/v2/workspaces/{id}/relationships/tags":                 s.in(s.tagWorkspace),
		"POST /api/v2/workspaces/{id}/actions/{action}":                   s.in(s.lockOrUnlock),
		"POST /api/v2/workspaces/{id}/state-versions":                     s.in(s.createVersion),
		"GET /api/v2/workspaces/{id}/current-state-version":               s.in(s.showCurrentVersion),
		"GET /api/v2/workspaces/{id}/current-state-version-outputs":       s.in(s.listOutputs),
		"GET /api/v2/state-version-outputs/{output}":                      s.showOutput,
		"GET /api/v2/state-versions/{version}":                            s.showVersion,
		"GET /api/state-versions/{version}/hosted_state":                  s.download,
		"PUT /upload/{version}":                                           s.upload,
		"PUT /upload/{version}/json":                                      always(object{}),
	} {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handler) })
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request, handler func(request) answer) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	var result answer
	switch authorization := r.Header.Get("Authorization"); {
	case err != nil || strings.HasPrefix(r.URL.Path, "/upload/") && authorization != "":
		result = problem(http.StatusBadRequest, "a broken request, or a token where none belongs")
	case strings.HasPrefix(r.URL.Path, "/api/") && authorization != "Bearer "+Token:
		result = problem(http.StatusUnauthorized, "unauthorized")
	default:
		result = handler(request{r, body})
	}
	data, raw := result.body.([]byte)
	if !raw {
		data, _ = json.Marshal(result.body)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("TFP-API-Version", "2.6")
	w.WriteHeader(result.status)
	_, _ = w.Write(data)
}

func (s *Server) newID(kind string) string {
	s.serial++
	return fmt.Sprint(kind, "-", s.serial)
}

func always(body object) func(request) answer {
	return func(request) answer { return answer{http.StatusOK, body} }
}

func resource(kind, id string, attributes object) object {
	return object{"type": kind, "id": id, "attributes": attributes}
}

func found[T any](data T) answer { return answer{http.StatusOK, object{"data": data}} }

func problem(status int, detail string) answer {
	return answer{status, object{"errors": []object{{"status": fmt.Sprint(status), "title": http.StatusText(status), "detail": detail}}}}
}

func notFound() answer { return problem(http.StatusNotFound, "not found") }
