package project

import (
	"maps"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/encryption/keys"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Memory keeps what cannot, or should not, be got twice, from one project of a directory to the next.
// It is safe for concurrent use, and its zero value is empty.
type Memory struct {
	keys keys.Ring

	mu sync.Mutex
	// answers are the values that the user typed for variables that were needed early.
	answers map[string]cty.Value
	// pipes has the variables files that give their text only once, as with -var-file=<(COMMAND), by their paths.
	pipes map[string]variablesFile
}

type variablesFile struct {
	assignments []config.Assignment
	file        *hcl.File
	diags       hcl.Diagnostics
}

func (m *Memory) answered() map[string]cty.Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.answers)
}

func (m *Memory) noteAnswer(name string, value cty.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil {
		m.answers = map[string]cty.Value{}
	}
	m.answers[name] = value
}

// readValues is config.ReadValues, but reads a pipe only once.
func (m *Memory) readValues(dir workdir.Dir, name string) ([]config.Assignment, *hcl.File, hcl.Diagnostics) {
	if info, err := dir.Stat(name); err != nil || info.Mode().IsRegular() {
		return config.ReadValues(dir, name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	read, ok := m.pipes[dir.Abs(name)]
	if !ok {
		read.assignments, read.file, read.diags = config.ReadValues(dir, name)
		if m.pipes == nil {
			m.pipes = map[string]variablesFile{}
		}
		m.pipes[dir.Abs(name)] = read
	}
	return read.assignments, read.file, read.diags
}
