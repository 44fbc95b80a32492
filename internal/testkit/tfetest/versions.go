package tfetest

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type version struct {
	id string
	of *workspace
	announcement
	// content is nil until it is uploaded, and looks counts the requests for the version.
	content []byte
	looks   int
	whole   bool
}

type announcement struct {
	Serial       int
	Lineage, MD5 string
	Force        bool
	State        []byte
	Outputs      []byte `json:"json-state-outputs"`
}

func (s *Server) createVersion(r request, w *workspace) answer {
	var sent struct {
		Data struct{ Attributes announcement }
	}
	err := json.Unmarshal(r.body, &sent)
	v := &version{id: s.newID("sv"), of: w, announcement: sent.Data.Attributes}
	switch {
	case err != nil || v.MD5 == "":
		return problem(http.StatusBadRequest, "invalid version")
	case s.options.InlineOnly && v.State == nil:
		return problem(http.StatusUnprocessableEntity, "param is missing or the value is empty: state")
	case !w.locked:
		return problem(http.StatusConflict, "The workspace must be locked to create a state version")
	case w.current != nil && !v.Force && (v.Serial <= w.current.Serial || v.Lineage != w.current.Lineage):
		return problem(http.StatusConflict, "The serial is not higher than the current one, or the lineage is another")
	}
	s.versions[v.id], w.pending = v, v
	if v.State != nil {
		v.content, v.looks = v.State, s.options.Processing
		s.settle(v)
	}
	return answer{http.StatusCreated, object{"data": s.versionRecord(r, v)}}
}

func (s *Server) upload(r request) answer {
	v := s.versions[r.PathValue("version")]
	switch {
	case v == nil || v.of.pending != v || v.content != nil:
		return problem(http.StatusForbidden, "this address takes no more uploads")
	case fmt.Sprintf("%x", md5.Sum(r.body)) != v.MD5:
		return problem(http.StatusUnprocessableEntity, "the content does not match its MD5")
	}
	v.content = r.body
	s.settle(v)
	return answer{http.StatusOK, []byte{}}
}

func (s *Server) settle(v *version) {
	if w := v.of; w.pending == v && v.content != nil && v.looks >= s.options.Processing {
		w.current, w.pending, v.whole = v, nil, true
	}
}

func (s *Server) versionRecord(r request, v *version) object {
	host := "http://" + r.Host
	if r.TLS != nil {
		host = "https://" + r.Host
	}
	attributes := object{"serial": v.Serial, "status": "discarded"}
	switch {
	case v.whole:
		attributes["status"], attributes["hosted-state-download-url"] = "finalized", host+"/api/state-versions/"+v.id+"/hosted_state"
	case v.of.pending == v:
		attributes["status"], attributes["hosted-state-upload-url"] = "pending", host+"/upload/"+v.id
		attributes["hosted-json-state-upload-url"] = host + "/upload/" + v.id + "/json"
	}
	return resource("state-versions", v.id, attributes)
}

func (s *Server) showVersion(r request) answer {
	v := s.versions[r.PathValue("version")]
	if v == nil {
		return notFound()
	}
	v.looks++
	s.settle(v)
	return found(s.versionRecord(r, v))
}

func (s *Server) showCurrentVersion(r request, w *workspace) answer {
	if w.current == nil || s.options.OutputsOnly {
		return notFound()
	}
	return found(s.versionRecord(r, w.current))
}

func (s *Server) download(r request) answer {
	if v := s.versions[r.PathValue("version")]; v != nil && v.whole {
		return answer{http.StatusOK, v.content}
	}
	return notFound()
}

// outputs are those that the client announced, and not those of the state's content.
func (v *version) outputs(withSecrets bool) map[string]object {
	var outputs map[string]struct {
		Sensitive   bool
		Value, Type json.RawMessage
	}
	_ = json.Unmarshal(v.Outputs, &outputs)
	records := map[string]object{}
	for name, output := range outputs {
		if output.Sensitive && !withSecrets {
			output.Value = nil
		}
		records[name] = resource("state-version-outputs", v.id+"."+name,
			object{"name": name, "sensitive": output.Sensitive, "value": output.Value, "detailed-type": output.Type})
	}
	return records
}

func (s *Server) listOutputs(_ request, w *workspace) answer {
	if w.current == nil {
		return notFound()
	}
	records := []object{}
	for _, record := range w.current.outputs(false) {
		records = append(records, record)
	}
	return found(records)
}

func (s *Server) showOutput(r request) answer {
	id, name, _ := strings.Cut(r.PathValue("output"), ".")
	if v := s.versions[id]; v != nil {
		return found(v.outputs(true)[name])
	}
	return notFound()
}
