package tfetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// pageSize is small whatever a client asks for, so that every list has pages.
const pageSize = 2

// Workspace is what a test may set and see of one.
type Workspace struct {
	Mode, Project string
	// Tags has an empty value for a bare name.
	Tags map[string]string
}

type workspace struct {
	Workspace
	id, name string
	locked   bool
	reason   string
	// current is the version that is served, and pending one that is announced and not yet whole.
	current, pending *version
}

// Put creates a workspace, or changes its settings.
func (s *Server) Put(name string, settings Workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workspaces[name] == nil {
		s.workspaces[name] = &workspace{id: s.newID("ws"), name: name}
	}
	s.workspaces[name].Workspace = settings
}

// Workspaces gives all of them by name.
func (s *Server) Workspaces() map[string]Workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string]Workspace{}
	for name, w := range s.workspaces {
		all[name] = Workspace{w.Mode, w.Project, maps.Clone(w.Tags)}
	}
	return all
}

// in finds the workspace that a path names.
func (s *Server) in(handler func(request, *workspace) answer) func(request) answer {
	return func(r request) answer {
		for _, w := range s.workspaces {
			if w.name == r.PathValue("name") || w.id == r.PathValue("id") {
				return handler(r, w)
			}
		}
		return notFound()
	}
}

func (s *Server) record(w *workspace) object {
	attributes := object{
		"name": w.name, "execution-mode": w.Mode, "operations": w.Mode != "local", "terraform-version": "1.15.5", "locked": w.locked,
		"permissions": object{"can-force-delete": !s.options.SafeDeleteOnly},
	}
	if !s.options.HideReason {
		attributes["locked-reason"] = w.reason
	}
	record := resource("workspaces", w.id, attributes)
	if w.current != nil {
		record["relationships"] = object{"current-state-version": object{"data": object{"type": "state-versions", "id": w.current.id}}}
	}
	return record
}

func (s *Server) showWorkspace(_ request, w *workspace) answer { return found(s.record(w)) }

func (s *Server) listWorkspaces(r request) answer {
	query := r.URL.Query()
	records := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.workspaces)) {
		w, project := s.workspaces[name], query.Get("filter[project][id]")
		fits := strings.Contains(name, query.Get("search[name]")) && (project == "" || s.projects[project] == w.Project)
		for tag := range strings.FieldsFuncSeq(query.Get("search[tags]"), func(r rune) bool { return r == ',' }) {
			_, has := w.Tags[tag]
			fits = fits && has
		}
		for i := 0; query.Has(fmt.Sprintf("filter[tagged][%d][key]", i)); i++ {
			fits = fits && w.Tags[query.Get(fmt.Sprintf("filter[tagged][%d][key]", i))] == query.Get(fmt.Sprintf("filter[tagged][%d][value]", i))
		}
		if fits {
			records = append(records, s.record(w))
		}
	}
	number, _ := strconv.Atoi(cmp.Or(query.Get("page[number]"), "1"))
	pages := object{"current-page": number, "total-pages": max((len(records)+pageSize-1)/pageSize, 1)}
	if number*pageSize < len(records) {
		pages["next-page"] = number + 1
	}
	records = records[min((number-1)*pageSize, len(records)):min(number*pageSize, len(records))]
	return answer{http.StatusOK, object{"data": records, "meta": object{"pagination": pages}}}
}

// tagList is either kind of tags in a request.
type tagList struct {
	Data []struct {
		Attributes struct{ Name, Key, Value string }
	}
}

func (w *workspace) add(tags tagList) {
	for _, tag := range tags.Data {
		if w.Tags == nil {
			w.Tags = map[string]string{}
		}
		w.Tags[cmp.Or(tag.Attributes.Name, tag.Attributes.Key)] = tag.Attributes.Value
	}
}

func (s *Server) createWorkspace(r request) answer {
	var sent struct {
		Data struct {
			Attributes struct {
				Name string
				Mode string `json:"execution-mode"`
			}
			Relationships struct {
				Tags     tagList
				Bindings tagList `json:"tag-bindings"`
				Project  struct{ Data struct{ ID string } }
			}
		}
	}
	if json.Unmarshal(r.body, &sent) != nil || s.workspaces[sent.Data.Attributes.Name] != nil {
		return problem(http.StatusUnprocessableEntity, "Name has already been taken")
	}
	related := sent.Data.Relationships
	w := &workspace{id: s.newID("ws"), name: sent.Data.Attributes.Name, Workspace: Workspace{
		Mode: cmp.Or(sent.Data.Attributes.Mode, s.options.DefaultMode, "local"), Project: s.projects[related.Project.Data.ID],
	}}
	w.add(related.Tags)
	w.add(related.Bindings)
	s.workspaces[w.name] = w
	return answer{http.StatusCreated, object{"data": s.record(w)}}
}

func (s *Server) tagWorkspace(r request, w *workspace) answer {
	var sent tagList
	_ = json.Unmarshal(r.body, &sent)
	w.add(sent)
	bindings := []object{}
	for key, value := range w.Tags {
		bindings = append(bindings, resource("tag-bindings", key, object{"key": key, "value": value}))
	}
	return found(bindings)
}

func (s *Server) deleteWorkspace(r request, w *workspace) answer {
	switch {
	case r.Method == http.MethodDelete && s.options.SafeDeleteOnly:
		return problem(http.StatusForbidden, "only a safe deletion is allowed")
	case r.Method == http.MethodPost && w.locked:
		return problem(http.StatusConflict, "Workspace is currently locked")
	}
	delete(s.workspaces, w.name)
	return answer{http.StatusNoContent, []byte{}}
}

func (s *Server) lockOrUnlock(r request, w *workspace) answer {
	var sent struct {
		Data struct{ Attributes struct{ Reason string } }
	}
	_ = json.Unmarshal(r.body, &sent)
	action := r.PathValue("action")
	switch {
	case w.locked == (action == "lock"):
		return problem(http.StatusConflict, "Unable to "+action+" workspace.")
	case action == "unlock" && w.pending != nil:
		return problem(http.StatusBadRequest, "Unable to unlock workspace. The latest state version is still pending.")
	}
	w.locked, w.reason, w.pending = action == "lock", sent.Data.Attributes.Reason, nil
	return found(s.record(w))
}

func (s *Server) listProjects(r request) answer {
	records := []object{}
	for id, name := range s.projects {
		if name == r.URL.Query().Get("filter[names]") {
			records = append(records, resource("projects", id, object{"name": name}))
		}
	}
	return found(records)
}

func (s *Server) createProject(r request) answer {
	var sent struct {
		Data struct{ Attributes struct{ Name string } }
	}
	_ = json.Unmarshal(r.body, &sent)
	id := s.newID("prj")
	s.projects[id] = sent.Data.Attributes.Name
	return found(resource("projects", id, object{"name": s.projects[id]}))
}
