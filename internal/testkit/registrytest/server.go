// Package registrytest is a provider registry, a module registry, a network mirror and an OCI registry for tests,
// served with TLS on loopback.
package registrytest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
)

// Server serves what has been published to it. Its mirror is at URL + "/mirror/".
type Server struct {
	URL string
	// Host is the hostname for source addresses.
	Host string
	// Trust is the environment entry that makes a program accept the server's certificate.
	Trust string

	t   testing.TB
	key *openpgp.Entity

	mu        sync.Mutex
	files     map[string][]byte
	locations map[string]string
	versions  map[string][]string
	intercept func(http.ResponseWriter, *http.Request) bool
	requests  []*http.Request
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, key: NewKey(t), files: map[string][]byte{}, locations: map[string]string{}, versions: map[string][]string{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)

	certificate := filepath.Join(t.TempDir(), "authority.pem")
	check(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	s.URL, s.Host, s.Trust = server.URL, strings.TrimPrefix(server.URL, "https://"), "SSL_CERT_FILE="+certificate
	s.putJSON("/.well-known/terraform.json", object{"providers.v1": "/providers/", "modules.v1": s.URL + "/modules/", "login.v1": object{}})
	return s
}

type object = map[string]any

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	file, isFile := s.files[r.URL.Path]
	location, intercept := s.locations[r.URL.Path], s.intercept
	s.mu.Unlock()
	switch {
	case intercept != nil && intercept(w, r):
	case strings.HasPrefix(r.URL.Path, "/v2/"):
		s.serveOCI(w, r)
	case location != "":
		w.Header().Set("X-Terraform-Get", location)
		w.WriteHeader(http.StatusNoContent)
	case !isFile:
		http.NotFound(w, r)
	default:
		if json.Valid(file) {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = w.Write(file)
	}
}

// Put serves a file at a path, in place of any that was there.
func (s *Server) Put(path string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = content
}

// File gives what is served at a path.
func (s *Server) File(path string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[path]
}

func (s *Server) putJSON(path string, value object) {
	data, err := json.Marshal(value)
	check(s.t, err)
	s.Put(path, data)
}

// Point answers a path with a module's source address.
func (s *Server) Point(path, location string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.locations[path] = location
}

// Intercept shows every request to a function first, which reports whether it has answered.
func (s *Server) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Requests gives the requests since it was last called.
func (s *Server) Requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// addVersion gives all versions of a provider or a module, with the new one.
func (s *Server) addVersion(name, version string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions[name] = append(s.versions[name], version)
	return s.versions[name]
}

// PublishModule adds a version of "NAMESPACE/NAME/SYSTEM", whose package is at location.
func (s *Server) PublishModule(name, version, location string) {
	var listed []object
	for _, v := range s.addVersion(name, version) {
		listed = append(listed, object{"version": v})
	}
	s.putJSON("/modules/"+name+"/versions", object{"modules": []object{{"source": name, "versions": listed}}})
	s.Point("/modules/"+name+"/"+version+"/download", location)
}

// Zip packs executable files, by name.
func Zip(t testing.TB, files map[string]string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o755)
		file, err := writer.CreateHeader(header)
		check(t, err)
		_, err = io.WriteString(file, files[name])
		check(t, err)
	}
	check(t, writer.Close())
	return archive.Bytes()
}
