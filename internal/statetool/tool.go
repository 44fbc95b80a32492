// Package statetool carries out the state commands: it lists, shows, edits, upgrades, converts and compares states. The changes
// themselves are those of stateops, stateup and statedown; here they get their locks, providers and backups.
package statetool

import (
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/states"
)

// Tool works on the states of one project, and on state files.
type Tool struct {
	project *project.Project
	states  *states.Manager
}

// New gives the tool for a manager's states.
func New(manager *states.Manager) *Tool { return &Tool{project: manager.Project, states: manager} }
