package servers

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
)

// BlobHandler stands in for Blob Storage where Azurite is not installed. It lets everyone in.
type BlobHandler struct {
	mu    sync.Mutex
	blobs map[string]*standInBlob
	last  int
}

type standInBlob struct {
	data        []byte
	metadata    http.Header
	etag, lease string
	snapshots   int
}

// blobRefusal is a status and an error code. The zero value is none.
type blobRefusal struct {
	status int
	code   string
}

// NewBlobHandler has no blobs.
func NewBlobHandler() *BlobHandler { return &BlobHandler{blobs: map[string]*standInBlob{}} }

func (h *BlobHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var refusal blobRefusal
	switch container, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"+StorageAccount)[1:], "/"); {
	case container != Bucket:
		refusal = blobRefusal{http.StatusNotFound, "ContainerNotFound"}
	case name == "":
		h.list(w, r)
	default:
		refusal = h.serveBlob(w, r, name, body)
	}
	if refusal.status != 0 {
		w.Header().Set("X-Ms-Error-Code", refusal.code)
		w.WriteHeader(refusal.status)
	}
}

func (h *BlobHandler) list(w http.ResponseWriter, r *http.Request) {
	type item struct{ Name string }
	var page struct {
		XMLName    xml.Name `xml:"EnumerationResults"`
		Blobs      struct{ Blob []item }
		NextMarker string
	}
	for _, name := range slices.Sorted(maps.Keys(h.blobs)) {
		if !strings.HasPrefix(name, r.FormValue("prefix")) || name < r.FormValue("marker") {
			continue
		}
		if len(page.Blobs.Blob) >= standInPage {
			page.NextMarker = name
			break
		}
		page.Blobs.Blob = append(page.Blobs.Blob, item{name})
		if strings.Contains(r.FormValue("include"), "snapshots") {
			page.Blobs.Blob = append(page.Blobs.Blob, slices.Repeat([]item{{name}}, h.blobs[name].snapshots)...)
		}
	}
	_ = xml.NewEncoder(w).Encode(page)
}

func (h *BlobHandler) serveBlob(w http.ResponseWriter, r *http.Request, name string, body []byte) blobRefusal {
	operation := strings.TrimSpace(r.Method + " " + r.URL.Query().Get("comp"))
	blob := h.blobs[name]
	if blob == nil && operation != http.MethodPut {
		return blobRefusal{http.StatusNotFound, "BlobNotFound"}
	} else if blob == nil {
		blob = &standInBlob{}
	}
	if refusal := blob.checkConditions(r, operation); refusal.status != 0 {
		return refusal
	}
	switch operation {
	case "PUT lease":
		return blob.changeLease(w, r)
	case "PUT snapshot":
		blob.snapshots++
		w.WriteHeader(http.StatusCreated)
	case "PUT metadata":
		h.renew(w, r, blob)
	case http.MethodPut:
		h.blobs[name], blob.data = blob, body
		h.renew(w, r, blob)
		w.WriteHeader(http.StatusCreated)
	case http.MethodDelete:
		if blob.snapshots > 0 && r.Header.Get("X-Ms-Delete-Snapshots") == "" {
			return blobRefusal{http.StatusConflict, "SnapshotsPresent"}
		}
		delete(h.blobs, name)
		w.WriteHeader(http.StatusAccepted)
	default:
		maps.Copy(w.Header(), blob.metadata)
		w.Header().Set("ETag", blob.etag)
		w.Header().Set("Content-Length", strconv.Itoa(len(blob.data)))
		if blob.lease != "" {
			w.Header().Set("X-Ms-Lease-Status", "locked")
		}
		_, _ = w.Write(blob.data)
	}
	return blobRefusal{}
}

// renew gives a blob the request's metadata and a new ETag.
func (h *BlobHandler) renew(w http.ResponseWriter, r *http.Request, blob *standInBlob) {
	h.last++
	blob.etag, blob.metadata = fmt.Sprintf(`"%d"`, h.last), r.Header.Clone()
	maps.DeleteFunc(blob.metadata, func(name string, _ []string) bool { return !strings.HasPrefix(name, "X-Ms-Meta-") })
	w.Header().Set("ETag", blob.etag)
}

func (b *standInBlob) checkConditions(r *http.Request, operation string) blobRefusal {
	needsLease := slices.Contains([]string{http.MethodPut, "PUT metadata", http.MethodDelete}, operation)
	switch lease, etag := r.Header.Get("X-Ms-Lease-Id"), r.Header.Get("If-Match"); {
	case r.Header.Get("If-None-Match") == "*" && b.etag != "":
		return blobRefusal{http.StatusConflict, "BlobAlreadyExists"}
	case etag != "" && etag != b.etag:
		return blobRefusal{http.StatusPreconditionFailed, "ConditionNotMet"}
	case operation == "PUT lease" || lease == b.lease || lease == "" && !needsLease:
		return blobRefusal{}
	case lease == "":
		return blobRefusal{http.StatusPreconditionFailed, "LeaseIdMissing"}
	case b.lease == "":
		return blobRefusal{http.StatusPreconditionFailed, "LeaseNotPresentWithBlobOperation"}
	}
	return blobRefusal{http.StatusPreconditionFailed, "LeaseIdMismatchWithBlobOperation"}
}

func (b *standInBlob) changeLease(w http.ResponseWriter, r *http.Request) blobRefusal {
	action, proposed, given := r.Header.Get("X-Ms-Lease-Action"), r.Header.Get("X-Ms-Proposed-Lease-Id"), r.Header.Get("X-Ms-Lease-Id")
	switch {
	case uuid.Validate(proposed+given) != nil:
		return blobRefusal{http.StatusBadRequest, "InvalidHeaderValue"}
	case action == "acquire" && b.lease != "" && b.lease != proposed:
		return blobRefusal{http.StatusConflict, "LeaseAlreadyPresent"}
	case action == "acquire":
		w.WriteHeader(http.StatusCreated)
	case given != b.lease:
		return blobRefusal{http.StatusConflict, "LeaseIdMismatchWithLeaseOperation"}
	}
	b.lease = proposed
	return blobRefusal{}
}
