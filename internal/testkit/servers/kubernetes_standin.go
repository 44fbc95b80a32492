package servers

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// kubernetesStandIn has the secrets and leases of an API server, in any namespace, for a machine that has none.
type kubernetesStandIn struct {
	mu      sync.Mutex
	version int
	// objects are by their paths.
	objects map[string]kubernetesObject
}

type kubernetesObject struct {
	Metadata struct {
		Name            string            `json:"name"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels"`
		Annotations     map[string]string `json:"annotations"`
	} `json:"metadata"`
	Data map[string][]byte `json:"data,omitempty"`
	Spec json.RawMessage   `json:"spec,omitempty"`
}

// NewKubernetesStandIn gives one with no objects. It asks for KubernetesToken.
func NewKubernetesStandIn() http.Handler {
	return &kubernetesStandIn{objects: map[string]kubernetesObject{}}
}

func (k *kubernetesStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, message string) { writeJSON(w, status, map[string]string{"message": message}) }
	var sent kubernetesObject
	err, path := json.NewDecoder(r.Body).Decode(&sent), r.URL.Path
	if r.Method == http.MethodPost {
		path += "/" + sent.Metadata.Name
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch old, exists := k.objects[path]; {
	case r.Header.Get("Authorization") != "Bearer "+KubernetesToken:
		refuse(http.StatusUnauthorized, "Unauthorized")
	case r.URL.Query().Has("labelSelector"):
		k.list(w, path, r.URL.Query().Get("labelSelector"))
	case r.Method == http.MethodPost && exists:
		refuse(http.StatusConflict, "it already exists")
	case r.Method != http.MethodPost && !exists:
		refuse(http.StatusNotFound, "not found")
	case r.Method == http.MethodGet:
		writeJSON(w, http.StatusOK, old)
	case r.Method == http.MethodDelete:
		delete(k.objects, path)
	case err != nil || len(slices.Concat(slices.Collect(maps.Values(sent.Data))...)) > 1<<20:
		refuse(http.StatusUnprocessableEntity, "invalid")
	case sent.Metadata.ResourceVersion != old.Metadata.ResourceVersion:
		refuse(http.StatusConflict, "it has been modified")
	default:
		k.version++
		sent.Metadata.ResourceVersion = fmt.Sprint(k.version)
		k.objects[path] = sent
		writeJSON(w, http.StatusOK, sent)
	}
}

func (k *kubernetesStandIn) list(w http.ResponseWriter, collection, selector string) {
	list := struct {
		Kind  string             `json:"kind"`
		Items []kubernetesObject `json:"items"`
	}{Kind: "List"}
	for path, object := range k.objects {
		lacks := func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			return object.Metadata.Labels[key] != value
		}
		if strings.HasPrefix(path, collection+"/") && !slices.ContainsFunc(strings.Split(selector, ","), lacks) {
			list.Items = append(list.Items, object)
		}
	}
	writeJSON(w, http.StatusOK, list)
}
