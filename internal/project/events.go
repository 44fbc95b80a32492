package project

import (
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
)

// Events are told of progress, from several goroutines. Any may be nil.
type Events struct {
	Phase    func(Phase)
	Module   func(modules.Progress)
	Provider func(install.Progress)
}

// Phase is a part of init's work.
type Phase string

// The phases, in order.
const (
	CopyPhase      Phase = "copy"
	ModulesPhase   Phase = "modules"
	BackendPhase   Phase = "backend"
	ProvidersPhase Phase = "providers"
)

// TellPhase says that a phase begins.
func (e Events) TellPhase(phase Phase) {
	if e.Phase != nil {
		e.Phase(phase)
	}
}

// TellProvider says how far a provider's package has got.
func (e Events) TellProvider(progress install.Progress) {
	if e.Provider != nil {
		e.Provider(progress)
	}
}

func (e Events) tellModule(progress modules.Progress) {
	if e.Module != nil {
		e.Module(progress)
	}
}
