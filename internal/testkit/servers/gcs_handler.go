package servers

import (
	"encoding/json"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// standInPage is how many names a stand-in lists at a time: few, so that tests meet a second page.
const standInPage = 2

// GCSObject is what a GCSHandler keeps of an object.
type GCSObject struct {
	Data []byte
	// CustomerKey and KMSKey are those that it was written with.
	CustomerKey, KMSKey string
	generation          int
}

// GCSHandler stands in for the JSON API of Cloud Storage, with the bucket Bucket, where no emulator is installed.
// Unlike fake-gcs-server it demands an object's key, and heeds the condition of a delete.
type GCSHandler struct {
	mux *http.ServeMux

	mu      sync.Mutex
	objects map[string]GCSObject
	last    int
}

// NewGCSHandler has no objects.
func NewGCSHandler() *GCSHandler {
	h := &GCSHandler{mux: http.NewServeMux(), objects: map[string]GCSObject{}}
	const objects = "/storage/v1/b/" + Bucket + "/o"
	h.mux.HandleFunc("GET "+objects, h.list)
	h.mux.HandleFunc("GET "+objects+"/{name}", h.get)
	h.mux.HandleFunc("DELETE "+objects+"/{name}", h.delete)
	h.mux.HandleFunc("POST /upload"+objects, h.upload)
	return h
}

func (h *GCSHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mux.ServeHTTP(w, r)
}

// Objects gives all that there are, by name.
func (h *GCSHandler) Objects() map[string]GCSObject {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.objects)
}

// Put writes an object, and gives its generation.
func (h *GCSHandler) Put(name string, data []byte) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.put(name, GCSObject{Data: data})
}

func (h *GCSHandler) put(name string, object GCSObject) string {
	h.last++
	object.generation = h.last
	h.objects[name] = object
	return strconv.Itoa(h.last)
}

// is reports whether a parameter of the request, if it has that, is the object's generation.
func (o GCSObject) is(r *http.Request, parameter string) bool {
	return !r.URL.Query().Has(parameter) || r.URL.Query().Get(parameter) == strconv.Itoa(o.generation)
}

func (h *GCSHandler) list(w http.ResponseWriter, r *http.Request) {
	var page struct {
		Items         []map[string]string `json:"items,omitempty"`
		NextPageToken string              `json:"nextPageToken,omitempty"`
	}
	for _, name := range slices.Sorted(maps.Keys(h.objects)) {
		rest, ok := strings.CutPrefix(name, r.FormValue("prefix"))
		if !ok || name < r.FormValue("pageToken") || r.FormValue("delimiter") != "" && strings.Contains(rest, "/") {
			continue
		}
		if len(page.Items) == standInPage {
			page.NextPageToken = name
			break
		}
		page.Items = append(page.Items, map[string]string{"name": name})
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (h *GCSHandler) get(w http.ResponseWriter, r *http.Request) {
	switch object, ok := h.objects[r.PathValue("name")]; {
	case !ok || !object.is(r, "generation"):
		http.NotFound(w, r)
	case r.FormValue("alt") != "media":
		_ = json.NewEncoder(w).Encode(map[string]string{"generation": strconv.Itoa(object.generation)})
	case object.CustomerKey != r.Header.Get("X-Goog-Encryption-Key"):
		http.Error(w, "the object has another key", http.StatusBadRequest)
	default:
		w.Header().Set("X-Goog-Generation", strconv.Itoa(object.generation))
		_, _ = w.Write(object.Data)
	}
}

func (h *GCSHandler) delete(w http.ResponseWriter, r *http.Request) {
	switch object, ok := h.objects[r.PathValue("name")]; {
	case !ok:
		http.NotFound(w, r)
	case !object.is(r, "ifGenerationMatch"):
		w.WriteHeader(http.StatusPreconditionFailed)
	default:
		delete(h.objects, r.PathValue("name"))
		w.WriteHeader(http.StatusNoContent)
	}
}

func (h *GCSHandler) upload(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch data, err := secondPart(r); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !h.objects[query.Get("name")].is(r, "ifGenerationMatch"):
		w.WriteHeader(http.StatusPreconditionFailed)
	default:
		object := GCSObject{Data: data, CustomerKey: r.Header.Get("X-Goog-Encryption-Key"), KMSKey: query.Get("kmsKeyName")}
		_ = json.NewEncoder(w).Encode(map[string]string{"generation": h.put(query.Get("name"), object)})
	}
}

func secondPart(r *http.Request) ([]byte, error) {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	parts := multipart.NewReader(r.Body, parameters["boundary"])
	if _, err := parts.NextPart(); err != nil {
		return nil, err
	}
	part, err := parts.NextPart()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(part)
}
