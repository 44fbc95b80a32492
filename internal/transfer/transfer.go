// Package transfer moves objects from the state of one directory to that of another, on any backends.
//
// It keeps no record. The state that gains is written and read back first, so after a crash objects are in both states and
// never in neither, and the two states alone tell a later run, on any machine, what is left to do.
package transfer

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/workdir"
	"github.com/tfhost/tfhost/statefile"
)

// Options has the fields that the library's TransferOptions describes.
type Options struct {
	DryRun, Undo, SkipRefresh bool
}

// Result has the fields that the library's Transfer describes.
type Result struct {
	From, To        string
	Moves           []stateops.Move
	Resumed, Proven bool
}

// side is one of the two directories, with its state open.
type side struct {
	dir    string
	runner *operation.Runner
	run    *operation.Run
	// next is what its state is to become.
	next *statefile.State
	// mayChange names the outputs that may get other values.
	mayChange []string
}

// Run carries out the transfer that a file describes. With errors the result is nil.
func Run(ctx context.Context, top *operation.Runner, file string, options Options) (result *Result, diags hcl.Diagnostics) {
	d, diags := readFile(top.Project, file)
	if !diags.HasErrors() {
		diags = append(diags, checkPlaces(top, d)...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	var sides []*side
	for _, at := range []place{d.From, d.To} {
		s, more := open(ctx, top, at, options.DryRun)
		diags = append(diags, more...)
		if diags.HasErrors() {
			return nil, diags
		}
		defer func() { diags = append(diags, s.run.Close(ctx)...) }()
		sides = append(sides, s)
	}
	if options.Undo {
		slices.Reverse(sides)
		d.Rules = reversed(d.Rules)
	}
	result, more := move(ctx, sides[0], sides[1], d.Rules, options)
	return result, append(diags, more...)
}

func checkPlaces(top *operation.Runner, d description) hcl.Diagnostics {
	const summary = "Invalid transfer"
	for _, at := range []place{d.From, d.To} {
		if _, err := os.ReadDir(top.Project.Path(at.Dir)); err != nil {
			return diag.ErrorAt(at.Range, summary, "The directory %s cannot be read: %s.", at.Dir, workdir.Cause(err))
		}
	}
	switch given := top.States.Options; {
	case local.SameFile(top.Project.Path(d.From.Dir), top.Project.Path(d.To.Dir)) && d.From.Workspace == d.To.Workspace:
		return diag.ErrorAt(d.To.Range, summary, "Both sides are one state. Within a state, use a moved block or \"tfhost state mv\".")
	case given.Store != nil || given.Path != "":
		return diag.Errorf(summary, "Each of the two directories says itself where its state is, so the options must name none.")
	case filepath.IsAbs(top.Project.Env.Get("TF_DATA_DIR")):
		return diag.Errorf(summary, "TF_DATA_DIR is an absolute path, which the two directories cannot share. Unset it.")
	}
	return nil
}

func open(ctx context.Context, top *operation.Runner, at place, dryRun bool) (*side, hcl.Diagnostics) {
	s := &side{dir: filepath.ToSlash(at.Dir), runner: top.At(top.Project.Path(at.Dir)), mayChange: at.ChangedOutputs}
	s.runner.States.Options.Workspace = at.Workspace
	var inputs project.Inputs
	for _, name := range at.VarFiles {
		inputs.Variables = append(inputs.Variables, project.Variable{File: name})
	}
	lockFor := "state-transfer"
	if dryRun {
		lockFor = ""
	}
	diags := s.checkWorkspace(ctx, at)
	if diags.HasErrors() {
		return nil, diags
	}
	// A directory that gives all away may have no file left.
	s.run, diags = s.runner.Begin(ctx, lockFor, inputs, false)
	return s, diag.Below(s.dir, diags)
}

// checkWorkspace keeps a mistyped name from becoming a new workspace.
func (s *side) checkWorkspace(ctx context.Context, at place) hcl.Diagnostics {
	if at.Workspace == "" {
		return nil
	}
	names, diags := s.runner.States.Workspaces(ctx)
	if diags.HasErrors() || slices.Contains(names, at.Workspace) {
		return diag.Below(s.dir, diags)
	}
	return diag.ErrorAt(at.Range, "Invalid transfer", "%s has no workspace %q. If that is meant, make it with \"tfhost workspace new\".%s",
		s.dir, at.Workspace, diag.DidYouMean(at.Workspace, names))
}

func move(ctx context.Context, from, to *side, rules []rule, options Options) (*Result, hcl.Diagnostics) {
	if diags := checkStates(from, to, options); diags.HasErrors() {
		return nil, diags
	}
	result := &Result{From: from.dir, To: to.dir}
	c, diags := load(from.run.State, rules)
	if diags.HasErrors() {
		if isDone(from.run.State, to.run.State, rules) {
			return result, nil
		}
		return nil, diags
	}
	result.Moves, from.next = c.moves, c.rest
	to.next, result.Resumed, diags = c.unload(to.run.State)
	if !diags.HasErrors() && !options.Undo {
		diags = c.checkWayBack(from.run.State, to.next, rules)
	}
	for _, s := range []*side{from, to} {
		if !diags.HasErrors() {
			diags = diag.Below(s.dir, s.runner.States.Normalize(ctx, s.next, s.run.Engine.Config, s.run.Engine.Pool))
		}
	}
	if diags.HasErrors() {
		return nil, diags
	}
	diags = prove(ctx, from, to, options.SkipRefresh)
	result.Proven = !diags.HasErrors()
	switch {
	case ctx.Err() != nil:
		return nil, diag.Errorf("Interrupted", "Nothing was moved.")
	case result.Proven:
	case !options.Undo:
		return nil, diags
	case !result.Resumed && !c.isNamedBy(rules):
		return nil, append(diags, diag.Errorf("The configurations do not fit the states yet",
			"A pattern or a module may by now have objects that the transfer did not bring, and only the plans tell those apart. "+
				"Put the configurations of %s and %s back first.", from.dir, to.dir)...)
	default:
		diags = diag.Warningf("The configurations do not fit the states yet",
			"Put those of %s and %s back as they were before the transfer, and apply nothing until then. "+
				"Then apply both, which records what their objects depend on.", from.dir, to.dir)
	}
	if !options.DryRun {
		diags = append(diags, write(ctx, from, to)...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return result, diags
}

// isDone reports whether no rule finds anything to take, and each finds something to take back.
func isDone(from, to *statefile.State, rules []rule) bool {
	_, diags := load(to, reversed(rules))
	return !diags.HasErrors() && !slices.ContainsFunc(rules, func(r rule) bool {
		_, diags := load(from, []rule{r})
		return !diags.HasErrors()
	})
}

func checkStates(from, to *side, options Options) hcl.Diagnostics {
	const summary = "Nothing was moved"
	giver, taker := from.run.Session, to.run.Session
	switch {
	case giver.Location() == taker.Location() || from.run.State.Lineage != "" && slices.Equal(giver.Stored(), taker.Stored()):
		return diag.Errorf(summary, "%s and %s have one and the same state, or one is a copy of the other.", from.dir, to.dir)
	case giver.Encrypts() && !taker.Encrypts() && !options.Undo:
		return diag.Errorf(summary, "The state of %s is encrypted, and %s would store its objects in the clear. "+
			"Give that an encryption block first.", from.dir, to.dir)
	}
	for _, s := range []*side{from, to} {
		if interrupted := s.run.Session.Interrupted(); len(interrupted) > 0 {
			return diag.Errorf(summary, "In %s, an operation on %s was interrupted, and its result is not known. Settle that first.",
				s.dir, interrupted[0].Addr)
		}
	}
	return nil
}

// write does not stop when ctx is cancelled.
func write(ctx context.Context, from, to *side) hcl.Diagnostics {
	ctx = context.WithoutCancel(ctx)
	var diags hcl.Diagnostics
	for _, s := range []*side{to, from} {
		diags = append(diags, s.run.Session.Save(ctx, s.next)...)
		if !diags.HasErrors() {
			diags = append(diags, s.run.Session.Verify(ctx)...)
		}
		if diags.HasErrors() {
			return append(diags, diag.Errorf("The transfer is not finished", "Nothing is lost, but the objects may be in both states. "+
				"Before any apply, run this again to finish it, or with -undo to take it back.")...)
		}
	}
	return diags
}
