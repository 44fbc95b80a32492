package statetool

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
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// UpgradeOptions has the fields that the library's UpgradeStateOptions describes.
type UpgradeOptions struct {
	Files         []string
	AllWorkspaces bool
	Providers
	DryRun bool
	Out    string
	// Finished, if set, is told of each state as it is done, from several goroutines.
	Finished func(Upgraded)
}

// Upgraded has the fields that the library's StateUpgrade describes.
type Upgraded struct {
	Location         string
	Format           int
	TerraformVersion string
	Due              bool
	Written          bool
	Backup           string
	Objects          int
	Shaped           int
	Flat             int
	Notes            []stateup.Note
	Diagnostics      hcl.Diagnostics
}

// Note takes over what the upgrade of a state reported.
func (u *Upgraded) Note(state *statefile.State, report *stateup.Report) {
	u.Due, u.Notes = report.Changed, report.Notes
	u.Objects, u.Shaped, u.Flat = state.Len(), report.Shaped, report.Flat
}

// Upgrade rewrites states of any format as current ones, each under its lock.
func (t *Tool) Upgrade(ctx context.Context, options UpgradeOptions) ([]Upgraded, hcl.Diagnostics) {
	requests, diags := t.upgradeRequests(ctx, options)
	if diags.HasErrors() {
		return nil, diags
	}
	results := parallel.Map(requests, func(_ int, request states.Request) Upgraded {
		result := Upgraded{Location: cmp.Or(request.File, request.Workspace)}
		result.Diagnostics = t.upgradeOne(ctx, request, options, &result)
		if options.Finished != nil {
			options.Finished(result)
		}
		return result
	})
	for _, result := range results {
		diags = append(diags, result.Diagnostics...)
	}
	return results, diags
}

func (t *Tool) upgradeRequests(ctx context.Context, options UpgradeOptions) (requests []states.Request, diags hcl.Diagnostics) {
	const summary = "Cannot upgrade the state"
	// The original gets a backup of its own, so the usual one keeps what it has.
	request := states.Request{Operation: "state-upgrade", Backup: local.NoBackup}
	if options.DryRun || options.Out != "" {
		request.Operation = ""
	}
	workspaces := []string{""}
	switch {
	case options.AllWorkspaces && (len(options.Files) > 0 || t.states.Options.Path != "" || t.states.Options.Store != nil):
		return nil, diag.Errorf(summary, "Upgrade either all workspaces or the states that are named, not both.")
	case options.AllWorkspaces:
		workspaces, diags = t.states.Workspaces(ctx)
	case len(options.Files) > 0:
		workspaces = nil
	}
	for _, request.Workspace = range workspaces {
		requests = append(requests, request)
	}
	for _, request.File = range options.Files {
		requests = append(requests, request)
	}
	if options.Out != "" && len(requests) > 1 {
		return nil, diag.Errorf(summary, "-out takes one state, and there are %d.", len(requests))
	}
	return requests, diags
}

func (t *Tool) upgradeOne(
	ctx context.Context, request states.Request, options UpgradeOptions, result *Upgraded,
) (diags hcl.Diagnostics) {
	if ctx.Err() != nil {
		return diag.Errorf("Interrupted", "%s was not upgraded.", result.Location)
	}
	session, diags := t.states.Open(ctx, request)
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	result.Location = t.project.ShortPath(session.Location())
	if !states.Exists(session) {
		if options.AllWorkspaces {
			return diags
		}
		return append(diags, t.states.MissingIn(request.File)...)
	}
	state := session.State()
	result.Format, result.TerraformVersion = state.Origin.Format, state.TerraformVersion
	report, upgradeDiags := t.upgradeInMemory(ctx, result.Location, request.File, state, options.Providers)
	diags = append(diags, upgradeDiags...)
	if diags.HasErrors() {
		return diags
	}
	result.Note(state, report)
	switch {
	case options.DryRun || options.Out == "" && !report.Changed:
		return diags
	case options.Out != "":
		var written states.Written
		written, upgradeDiags = t.writeUpgraded(ctx, options.Out, state, report.Changed)
		result.Backup = written.Backup
		if session.Encrypted() && !written.Encrypted && !upgradeDiags.HasErrors() {
			result.Notes = append(result.Notes, decryptedNote(options.Out))
		}
	default:
		result.Backup, upgradeDiags = t.saveUpgraded(ctx, session, state)
	}
	result.Written = !upgradeDiags.HasErrors()
	return append(diags, upgradeDiags...)
}

// upgradeInMemory upgrades a state by what is at hand for its file, or for the workspace if that is empty.
func (t *Tool) upgradeInMemory(
	ctx context.Context, name, file string, state *statefile.State, given Providers,
) (*stateup.Report, hcl.Diagnostics) {
	home, given := t.homeOf(file, given)
	tools, diags := openToolbox(ctx, home, given, state)
	if diags.HasErrors() {
		return nil, diags
	}
	defer tools.close()
	report, err := stateup.Upgrade(ctx, state, tools.Options)
	if err != nil {
		return nil, append(diags, diag.Sentence("Cannot upgrade "+name, err)...)
	}
	if tools.configIgnored && report.Changed {
		report.Add(stateup.Todo, "",
			`the configuration does not load, so the upgrade did not go by it. If it is old too, "tfhost migrate" upgrades both`)
	}
	return report, diags
}

func (t *Tool) saveUpgraded(
	ctx context.Context, session *backend.Session, state *statefile.State,
) (backup string, diags hcl.Diagnostics) {
	session.KeepOriginal()
	diags = session.SaveChecked(ctx, state, func(data []byte) error { return stateup.Verify(state, data) })
	return t.project.ShortPath(session.Original()), diags
}

func (t *Tool) writeUpgraded(
	ctx context.Context, file string, state *statefile.State, changed bool,
) (states.Written, hcl.Diagnostics) {
	if changed {
		stampUpgraded(state)
	}
	data, err := statefile.Encode(state)
	if err == nil {
		err = stateup.Verify(state, data)
	}
	if err != nil {
		return states.Written{}, diag.Sentence("Cannot write "+file, err)
	}
	return t.states.WriteFile(ctx, file, data, false)
}

// stampUpgraded makes a state the successor of the one that it was read as.
func stampUpgraded(state *statefile.State) {
	state.Serial++
	state.TerraformVersion, state.Lineage = compat.TerraformVersion, cmp.Or(state.Lineage, uuid.NewString())
}
