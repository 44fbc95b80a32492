package tfhost

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/parallel"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// UpgradeStateOptions say which states to upgrade, and how. The zero value upgrades the workspace's.
type UpgradeStateOptions struct {
	// Files are local states to upgrade in place of the workspace's: see FindStates.
	// Each goes by the configuration and the providers of its own directory, if that has any.
	Files []string
	// AllWorkspaces upgrades the state of every workspace of the backend.
	AllWorkspaces bool
	StateProviders
	// DryRun writes nothing, and takes no lock.
	DryRun bool
	// Out is a file that takes the result, in which case the one state stays as it is.
	Out string
}

// StateUpgrade is the outcome for one state. It is also an Event, sent as each state is finished.
type StateUpgrade struct {
	// Location is the file, or the place in the backend.
	Location string `json:"location"`
	// Format and TerraformVersion are those of the state as it was. Format is 0 if there was none.
	Format           int    `json:"format"`
	TerraformVersion string `json:"terraform_version"`
	// Due says that the state was not current, and Written that the result was stored.
	Due     bool `json:"due"`
	Written bool `json:"written"`
	// Backup holds what was overwritten. It is itself never overwritten.
	Backup string `json:"backup,omitempty"`
	// Of the Objects, Shaped had their flatmap turned into JSON, and Flat still have one.
	Objects int         `json:"objects"`
	Shaped  int         `json:"shaped"`
	Flat    int         `json:"flat"`
	Notes   []StateNote `json:"notes"`
	// Diagnostics has an error if this state could not be upgraded. It is then unchanged.
	Diagnostics hcl.Diagnostics `json:"-"`
}

func (StateUpgrade) event() {}

// UpgradeState rewrites states of any format as current ones, each under its lock. It never configures
// a provider or reads a real object. A state that fails stops no other: the diagnostics are those of all.
func (w *Workspace) UpgradeState(ctx context.Context, options UpgradeStateOptions) ([]StateUpgrade, hcl.Diagnostics) {
	requests, diags := w.upgradeRequests(ctx, options)
	if diags.HasErrors() {
		return nil, diags
	}
	results := parallel.Map(requests, func(_ int, request stateRequest) StateUpgrade {
		result := StateUpgrade{Location: cmp.Or(request.file, request.workspace), Notes: []StateNote{}}
		result.Diagnostics = w.upgradeOne(ctx, request, options, &result)
		w.emit(result)
		return result
	})
	for _, result := range results {
		diags = append(diags, result.Diagnostics...)
	}
	return results, diags
}

func (w *Workspace) upgradeRequests(ctx context.Context, options UpgradeStateOptions) (requests []stateRequest, diags hcl.Diagnostics) {
	const summary = "Cannot upgrade the state"
	// The original gets a backup of its own, so the usual one keeps what it has.
	request := stateRequest{operation: "state-upgrade", backup: local.NoBackup}
	if options.DryRun || options.Out != "" {
		request.operation = ""
	}
	workspaces := []string{""}
	switch {
	case options.AllWorkspaces && (len(options.Files) > 0 || w.options.State.Path != "" || w.options.State.Store != nil):
		return nil, diag.Errorf(summary, "Upgrade either all workspaces or the states that are named, not both.")
	case options.AllWorkspaces:
		workspaces, diags = w.Workspaces(ctx)
	case len(options.Files) > 0:
		workspaces = nil
	}
	for _, request.workspace = range workspaces {
		requests = append(requests, request)
	}
	for _, request.file = range options.Files {
		requests = append(requests, request)
	}
	if options.Out != "" && len(requests) > 1 {
		return nil, diag.Errorf(summary, "-out takes one state, and there are %d.", len(requests))
	}
	return requests, diags
}

func (w *Workspace) upgradeOne(
	ctx context.Context, request stateRequest, options UpgradeStateOptions, result *StateUpgrade,
) (diags hcl.Diagnostics) {
	if ctx.Err() != nil {
		return diag.Errorf("Interrupted", "%s was not upgraded.", result.Location)
	}
	session, diags := w.openState(ctx, request)
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	result.Location = w.shortPath(session.Location())
	if !hasState(session) {
		if options.AllWorkspaces {
			return diags
		}
		return append(diags, w.noStateIn(request.file)...)
	}
	state := session.State()
	result.Format, result.TerraformVersion = state.Origin.Format, state.TerraformVersion
	report, upgradeDiags := w.upgradeInMemory(ctx, result.Location, request.file, state, options.StateProviders)
	diags = append(diags, upgradeDiags...)
	if diags.HasErrors() {
		return diags
	}
	result.Due, result.Objects, result.Shaped, result.Flat, result.Notes = report.Changed,
		state.Len(), report.Shaped, report.Flat, stateNotes(report.Notes)
	switch {
	case options.DryRun || options.Out == "" && !report.Changed:
		return diags
	case options.Out != "":
		result.Backup, upgradeDiags = w.writeUpgraded(ctx, options.Out, state, report.Changed)
	default:
		result.Backup, upgradeDiags = w.saveUpgraded(ctx, session, state)
	}
	result.Written = !upgradeDiags.HasErrors()
	return append(diags, upgradeDiags...)
}

// upgradeInMemory upgrades a state by what is at hand for its file, or for the workspace if that is empty.
func (w *Workspace) upgradeInMemory(
	ctx context.Context, name, file string, state *statefile.State, given StateProviders,
) (*stateup.Report, hcl.Diagnostics) {
	home, given := w.homeOf(file, given)
	tools, diags := home.openStateTools(ctx, given, state)
	if diags.HasErrors() {
		return nil, diags
	}
	defer tools.close()
	report, err := stateup.Upgrade(ctx, state, tools.Options)
	if err != nil {
		return nil, append(diags, stateError("Cannot upgrade "+name, err)...)
	}
	if tools.configIgnored && report.Changed {
		report.Add(stateup.Todo, "",
			`the configuration does not load, so the upgrade did not go by it. If it is old too, "tfhost migrate" upgrades both`)
	}
	return report, diags
}

func (w *Workspace) saveUpgraded(
	ctx context.Context, session *backend.Session, state *statefile.State,
) (backup string, diags hcl.Diagnostics) {
	session.KeepOriginal()
	diags = session.SaveChecked(ctx, state, func(data []byte) error { return stateup.Verify(state, data) })
	return w.shortPath(session.Original()), diags
}

func (w *Workspace) writeUpgraded(
	ctx context.Context, file string, state *statefile.State, changed bool,
) (backup string, diags hcl.Diagnostics) {
	if changed {
		stampUpgraded(state)
	}
	data, err := statefile.Encode(state)
	if err == nil {
		err = stateup.Verify(state, data)
	}
	if err != nil {
		return "", stateError("Cannot write "+file, err)
	}
	return w.writeStateFile(ctx, file, data)
}

// stampUpgraded makes a state the successor of the one that it was read as.
func stampUpgraded(state *statefile.State) {
	state.Serial++
	state.TerraformVersion, state.Lineage = compat.TerraformVersion, cmp.Or(state.Lineage, uuid.NewString())
}
