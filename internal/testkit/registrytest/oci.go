package registrytest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The types of OpenTofu's artifacts in an OCI registry.
const (
	ModuleArtifact   = "application/vnd.opentofu.modulepkg"
	providerArtifact = "application/vnd.opentofu.provider"
	platformArtifact = "application/vnd.opentofu.provider-target"
)

// Digest is how an OCI registry names content.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func descriptor(mediaType string, content []byte) object {
	return object{"mediaType": mediaType, "digest": Digest(content), "size": len(content)}
}

func (s *Server) pushBlob(repository, mediaType string, content []byte) object {
	s.Put("/v2/"+repository+"/blobs/"+Digest(content), content)
	return descriptor(mediaType, content)
}

func (s *Server) pushManifest(repository, tag, mediaType string, manifest object) object {
	manifest["schemaVersion"], manifest["mediaType"] = 2, mediaType
	content, err := json.Marshal(manifest)
	check(s.t, err)
	s.Put("/v2/"+repository+"/manifests/"+Digest(content), content)
	if tag != "" {
		s.Put("/v2/"+repository+"/manifests/"+tag, content)
		s.addVersion("/v2/"+repository+"/tags/list", tag)
	}
	return descriptor(mediaType, content)
}

func (s *Server) pushZips(repository, tag, artifactType string, zips ...[]byte) object {
	layers := []object{s.pushBlob(repository, "text/markdown", []byte("# Read me"))}
	for _, zip := range zips {
		layers = append(layers, s.pushBlob(repository, "archive/zip", zip))
	}
	return s.pushManifest(repository, tag, "application/vnd.oci.image.manifest.v1+json", object{
		"artifactType": artifactType, "config": s.pushBlob(repository, "application/vnd.oci.empty.v1+json", []byte("{}")), "layers": layers,
	})
}

// PushArtifact puts zip archives under a tag of an OCI repository, and gives the manifest's digest.
func (s *Server) PushArtifact(repository, tag, artifactType string, zips ...[]byte) string {
	return fmt.Sprint(s.pushZips(repository, tag, artifactType, zips...)["digest"])
}

// PushProvider puts a provider under a tag of an OCI repository, with a zip archive for each platform.
func (s *Server) PushProvider(repository, tag string, zips map[string][]byte) {
	var manifests []object
	for platform, zip := range zips {
		system, architecture, _ := strings.Cut(platform, "_")
		entry := s.pushZips(repository, "", platformArtifact, zip)
		entry["artifactType"], entry["platform"] = platformArtifact, object{"os": system, "architecture": architecture}
		manifests = append(manifests, entry)
	}
	s.pushManifest(repository, tag, "application/vnd.oci.image.index.v1+json",
		object{"artifactType": providerArtifact, "manifests": manifests})
}

// serveOCI answers as an OCI registry that lists one tag on a page.
func (s *Server) serveOCI(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, isFile := s.files[r.URL.Path]
	tags := s.versions[r.URL.Path]
	s.mu.Unlock()
	switch {
	case r.URL.Path == "/v2/":
	case len(tags) > 0:
		at := slices.Index(tags, r.FormValue("last")) + 1
		if at+1 < len(tags) {
			w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, tags[at]))
		}
		_ = json.NewEncoder(w).Encode(object{"tags": tags[at : at+1]})
	case !isFile:
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(object{"errors": []object{{"code": "NAME_UNKNOWN"}}})
	default:
		var manifest struct{ MediaType string }
		if json.Unmarshal(file, &manifest) == nil {
			w.Header().Set("Content-Type", manifest.MediaType)
		}
		w.Header().Set("Docker-Content-Digest", Digest(file))
		w.Header().Set("Content-Length", fmt.Sprint(len(file)))
		_, _ = w.Write(file)
	}
}

// RequireOCIToken makes the OCI registry ask for a token, which it grants for the secret as a password or as a refresh token.
// With no secret it grants one to anybody, as public registries do.
func (s *Server) RequireOCIToken(secret string) {
	const token = "granted"
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/token" && r.FormValue("service") == "test" && password+r.PostFormValue("refresh_token") == secret:
			_ = json.NewEncoder(w).Encode(object{"access_token": token})
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test",scope="repository:x:pull,push"`, s.URL))
			w.WriteHeader(http.StatusUnauthorized)
		default:
			return false
		}
		return true
	})
}
