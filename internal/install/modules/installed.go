package modules

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// Locator finds a called module for the configuration loader.
type Locator = func(context.Context, config.Request) (config.Location, hcl.Diagnostics)

// Store is where a working directory's modules are installed.
type Store struct {
	// Root is the absolute path of the root module.
	Root string
	// Dir is the directory of the manifest and the packages, as the user spelled the data directory.
	Dir string
	// Registry is the host of a registry address that names none.
	Registry string
}

func (s Store) abs(name string) string {
	name = filepath.FromSlash(name)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Root, name)
}

func keyOf(module addrs.Module) string { return strings.Join(module.Calls(), ".") }

// wanted is what a module block asks for.
type wanted struct {
	source  Source
	version constraint
}

func (s Store) wantedBy(call *config.ModuleCall) (wanted, hcl.Diagnostics) {
	source, err := ParseSource(call.Source, s.Registry)
	if err != nil {
		return wanted{}, diag.ErrorAt(call.SourceExpr.Range(),
			"Invalid module source address", "%q cannot be used: %s.", Redact(call.Source), err)
	}
	if call.Version != "" && source.registry == nil {
		return wanted{}, diag.ErrorAt(call.SourceExpr.Range(), "Invalid registry module source address",
			"Only a module from a registry takes a version, and %q is not of the form [HOSTNAME/]NAMESPACE/NAME/SYSTEM.", Redact(call.Source))
	}
	version, err := parseConstraint(call.Version)
	if err != nil {
		return wanted{}, diag.ErrorAt(call.Range, "Invalid version constraint", "%s.", err)
	}
	return wanted{source, version}, nil
}

// sameSource also knows the spellings that older releases recorded.
func (s Store) sameSource(record Record, source Source) bool {
	recorded, err := ParseSource(record.Source, s.Registry)
	return record.Source == source.String() || err == nil && recorded.String() == source.String()
}

// Installed finds the modules that the manifest records, and refuses any other.
func (s Store) Installed() Locator {
	read := sync.OnceValues(func() (manifest, error) { return readManifest(s.abs(s.Dir)) })
	return func(_ context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		want, diags := s.wantedBy(request.Call)
		if diags.HasErrors() {
			return config.Location{}, diags
		}
		refuse := func(summary, detail string, args ...any) (config.Location, hcl.Diagnostics) {
			return config.Location{}, diag.ErrorAt(request.Call.Range, summary, detail+` Run "tfhost init" to install the modules.`, args...)
		}
		records, err := read()
		switch record, ok := records[keyOf(request.Path)]; {
		case err != nil:
			return refuse("Cannot read the list of installed modules", "%s.", err)
		case !ok:
			return refuse("Module not installed", "%s is not installed yet.", request.Path)
		case !s.sameSource(record, want.source):
			return refuse("Module source has changed", "%s was installed from %q.", request.Path, Redact(record.Source))
		case !want.version.accepts(record.Version):
			return refuse("Module version requirements have changed", "The installed version %s of %s no longer fits.", record.Version, request.Path)
		case request.Local != "":
			return config.Location{Dir: request.Local}, nil
		case !isDir(s.abs(record.Dir)):
			return refuse("Module not installed", "The directory %s of %s is gone.", record.Dir, request.Path)
		default:
			return config.Location{Dir: record.Dir, Version: record.Version}, nil
		}
	}
}

// LocalOrInstalled is Installed, but finds a local module with no init.
func (s Store) LocalOrInstalled() Locator {
	installed := s.Installed()
	return func(ctx context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		if request.Local != "" {
			return config.Location{Dir: request.Local}, nil
		}
		return installed(ctx, request)
	}
}
