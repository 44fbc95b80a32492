package tfhost

import (
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/install"
)

// InitPhase is a part of Init's work.
type InitPhase string

// The phases, in order. One with nothing to do may be left out.
const (
	InitCopy      InitPhase = "copy"
	InitModules   InitPhase = "modules"
	InitBackend   InitPhase = "backend"
	InitProviders InitPhase = "providers"
)

// InitEvent opens a phase of Init.
type InitEvent struct{ Phase InitPhase }

func (InitEvent) event() {}

// ModuleEvent tells of a module that is being installed.
type ModuleEvent struct {
	Module addrs.Module
	// Source has no secrets, and Version is set for a module from a registry.
	// Dir is empty when a download starts, and set once the module is installed.
	Source, Version, Dir string
}

func (ModuleEvent) event() {}

// PackageStage is how far a provider's package has got.
type PackageStage string

// A package is fetched in the first three stages, or else reused from the directory or taken from the plugin cache.
const (
	PackageFetching    PackageStage = "fetching"
	PackageDownloading PackageStage = "downloading"
	PackageFetched     PackageStage = "fetched"
	PackageReused      PackageStage = "reused"
	PackageCached      PackageStage = "cached"
)

// ProviderEvent tells of a provider's package that is being installed, locked or mirrored.
type ProviderEvent struct {
	Provider          addrs.Provider
	Version, Platform string
	Stage             PackageStage
	// Done and Total are the bytes of a download. Total is negative if it is not known.
	Done, Total int64
	// KeyID names the OpenPGP key that signed a fetched package, if one did.
	KeyID string
}

func (ProviderEvent) event() {}

func newProviderEvent(p install.Progress) ProviderEvent {
	stages := [...]PackageStage{
		install.Fetching: PackageFetching, install.Downloading: PackageDownloading, install.Fetched: PackageFetched,
		install.Reused: PackageReused, install.Cached: PackageCached,
	}
	return ProviderEvent{
		Provider: p.Provider, Version: p.Version.String(), Platform: string(p.Platform),
		Stage: stages[p.Step], Done: p.Done, Total: p.Total, KeyID: p.KeyID,
	}
}
