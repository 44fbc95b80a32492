package states

import (
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// Exists reports whether a session has a state, if only in its journal.
func Exists(session *backend.Session) bool { return len(session.Stored()) > 0 || session.Behind() }

// Missing is the error of a command that needs a state and has none.
func Missing() hcl.Diagnostics {
	return diag.Errorf("No state was found", "This command works on a state, and this workspace has none yet. "+
		"Run it where an apply has run, or name a state file with -state.")
}

// MissingIn is that error for a file, or for the workspace if the name is empty.
func (m *Manager) MissingIn(file string) hcl.Diagnostics {
	if file == "" {
		return Missing()
	}
	problem := "is empty"
	if _, err := os.Stat(m.Project.Path(file)); err != nil {
		problem = "does not exist"
	}
	return diag.Sentence("No state was found", fmt.Errorf("the file %s %s", file, problem))
}

// Pull gives the state as it is stored, with all that an interrupted apply recorded, or nil if there is none.
func (m *Manager) Pull(ctx context.Context) (*statefile.State, hcl.Diagnostics) {
	session, diags := m.Open(ctx, Request{})
	if diags.HasErrors() {
		return nil, diags
	}
	var state *statefile.State
	if Exists(session) {
		state = session.State()
	}
	return state, append(diags, session.Close(ctx)...)
}

// Existing is Pull for what cannot do without a state.
func (m *Manager) Existing(ctx context.Context) (*statefile.State, hcl.Diagnostics) {
	state, diags := m.Pull(ctx)
	if state == nil && !diags.HasErrors() {
		diags = append(diags, Missing()...)
	}
	return state, diags
}

// Read gives the state in a file, which must exist, or with no path the workspace's own.
func (m *Manager) Read(ctx context.Context, path string) (*statefile.State, hcl.Diagnostics) {
	if path != "" {
		if _, err := os.Stat(m.Project.Path(path)); err != nil {
			return nil, diag.FromError("Cannot read the file", err)
		}
	}
	session, diags := m.Open(ctx, Request{File: path, OwnFile: true})
	if diags.HasErrors() {
		return nil, diags
	}
	state := session.State()
	return state, diags.Extend(session.Close(ctx))
}

// ReadFile reads a local file, with what its journal adds, or the workspace's state if the name is empty.
func (m *Manager) ReadFile(ctx context.Context, file string) (*statefile.State, hcl.Diagnostics) {
	state, _, diags := m.ReadFileAndForm(ctx, file)
	return state, diags
}

// ReadFileAndForm is ReadFile, and also reports whether the state was encrypted.
func (m *Manager) ReadFileAndForm(ctx context.Context, file string) (state *statefile.State, encrypted bool, diags hcl.Diagnostics) {
	session, diags := m.Open(ctx, Request{File: file})
	if diags.HasErrors() {
		return nil, false, diags
	}
	if !Exists(session) {
		diags = append(diags, m.MissingIn(file)...)
	}
	return session.State(), session.Encrypted(), append(diags, session.Close(ctx)...)
}

// Written is what WriteFile has done.
type Written struct {
	// Backup has the state that the file held, if any.
	Backup    string
	Encrypted bool
}

// WriteFile writes a local file under its lock, with the encryption that goes with the file unless it is to be in the clear.
// It does not overwrite a file that holds anything but a state.
func (m *Manager) WriteFile(ctx context.Context, file string, data []byte, inClear bool) (Written, hcl.Diagnostics) {
	session, diags := m.Open(ctx, Request{Operation: "state-write", File: file, Backup: local.NoBackup, Replacing: true})
	if diags.HasErrors() {
		return Written{}, diags
	}
	overwrite := session.Overwrite
	if inClear {
		overwrite = session.OverwriteInClear
	}
	diags = append(diags, overwrite(ctx, data)...)
	return Written{m.Project.ShortPath(session.Original()), session.Encrypted()}, append(diags, session.Close(ctx)...)
}

// Outputs gives the root module's outputs as the state has them.
func (m *Manager) Outputs(ctx context.Context) (map[string]statefile.Output, hcl.Diagnostics) {
	session, diags := m.Open(ctx, Request{})
	if diags.HasErrors() {
		return nil, diags
	}
	outputs := session.State().Outputs
	return outputs, diags.Extend(session.Close(ctx))
}

// Providers gives the providers that the objects of the state need.
func (m *Manager) Providers(ctx context.Context, cfg *config.Config) ([]addrs.Provider, hcl.Diagnostics) {
	session, diags := m.Open(ctx, Request{})
	if diags.HasErrors() {
		return nil, diags
	}
	inState := stateup.RequiredProviders(session.State(), stateup.Options{Config: cfg, Registry: cfg.Module.Registry})
	return inState, diags.Extend(session.Close(ctx))
}

// Normalize upgrades an old state in memory, so that it plans as it would after `state upgrade`.
// The pool has the providers that stateup.RequiredProviders names. The configuration may be nil.
func (m *Manager) Normalize(ctx context.Context, state *statefile.State, cfg *config.Config, pool *providers.Pool) hcl.Diagnostics {
	defer trace.Phase(ctx, "normalize state")()
	selected, _ := m.Project.ProviderSelections() // The pool was made from the same lock file, whose faults were reported then.
	options := stateup.Options{Config: cfg, Registry: m.Project.Registry(), Providers: pool, Versions: project.VersionsIn(pool, selected)}
	_, err := stateup.Normalize(ctx, state, options)
	return diag.FromError("Cannot upgrade the state", err)
}

// readRemote reads for terraform_remote_state. It gives nil if there is no state.
func (m *Manager) readRemote(
	ctx context.Context, backendType string, arguments cty.Value, workspace string,
) (*statefile.State, hcl.Diagnostics) {
	if diags := CheckWorkspaceName(workspace); diags.HasErrors() {
		return nil, diags
	}
	chosen, err := settings.New(backendType, arguments.AsValueMap())
	if err != nil {
		return nil, diag.Errorf("Invalid backend configuration", "%s", backend.Sentence(err))
	}
	place, diags := m.Connect(ctx, chosen.In(m.Project.Dialect()))
	if diags.HasErrors() {
		return nil, diags
	}
	defer place.Close()
	store, diags := storeOf(place, workspace)
	if diags.HasErrors() {
		return nil, diags
	}
	if foreseen := m.Foreseen[store.Location()]; foreseen != nil {
		return foreseen, nil
	}
	setup, diags := m.Encryption(ctx, "")
	if diags.HasErrors() {
		return nil, diags
	}
	session, diags := openWith(ctx, m.sessionOptions(store, Request{Workspace: workspace}), setup.Remote(builtin.Reader(ctx)))
	if diags.HasErrors() {
		return nil, diags
	}
	defer session.Close(ctx)
	if len(session.Stored()) == 0 {
		return nil, diags
	}
	return session.State(), diags
}
