package project

import (
	"maps"
	"sync"

	"github.com/hashicorp/hcl/v2"
)

// Sources are the files that have been read, by the names that diagnostics use. It is safe for concurrent use.
type Sources struct {
	mu    sync.Mutex
	files map[string]*hcl.File
}

// Add keeps files, in place of any of the same name.
func (s *Sources) Add(files map[string]*hcl.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]*hcl.File{}
	}
	maps.Copy(s.files, files)
}

// All gives a copy.
func (s *Sources) All() map[string]*hcl.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.files)
}
