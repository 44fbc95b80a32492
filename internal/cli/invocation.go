package cli

import (
	"bufio"
	"maps"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/ui"
)

// invocation is one run of a command, and all that the command works with.
type invocation struct {
	env   environ.Env
	stdin *os.File
	out   *ui.Printer

	command command
	flags   *flags
	// dir is -chdir's. The process stays where it is, so a path from the user goes through path.
	dir       string
	workspace *tfhost.Workspace
	// onEvent, if the command sets it, hears of the workspace's progress.
	onEvent func(tfhost.Event)

	answers *bufio.Reader
	warned  map[string]bool
}

// path resolves a path that the user gave. The workspace's methods do this by themselves.
func (in *invocation) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(in.dir, name)
}

// inputs are the values of -var and -var-file, and the way to ask for more if that is allowed.
func (in *invocation) inputs() tfhost.Inputs {
	inputs := tfhost.Inputs{Variables: in.flags.vars}
	if in.interactive() {
		inputs.Ask = in.askVariable
	}
	return inputs
}

func (in *invocation) dispatch(event tfhost.Event) {
	if waiting, ok := event.(tfhost.LockEvent); ok {
		in.out.WaitingForLock(waiting.Holder)
	} else if in.onEvent != nil {
		in.onEvent(event)
	}
}

func (in *invocation) sources() ui.Sources {
	if in.workspace == nil {
		return nil
	}
	return in.workspace.Sources()
}

// report shows diagnostics, and gives the exit code that they call for.
func (in *invocation) report(diags hcl.Diagnostics) int {
	switch diags := in.withoutOldWarnings(in.wanted(diags)); {
	case len(diags) == 0:
	case in.command.data && !in.out.Streaming():
		in.out.DiagnosticsAside(diags, in.sources())
	default:
		in.out.Diagnostics(diags, in.sources())
	}
	return exitCode(diags)
}

// withoutOldWarnings drops those that an earlier report had, as when an apply repeats its plan's.
func (in *invocation) withoutOldWarnings(diags hcl.Diagnostics) (fresh hcl.Diagnostics) {
	warned := map[string]bool{}
	for _, d := range diags {
		if d.Severity == hcl.DiagWarning {
			key := diag.Address(d) + " " + d.Error()
			warned[key] = true
			if in.warned[key] {
				continue
			}
		}
		fresh = append(fresh, d)
	}
	maps.Copy(warned, in.warned)
	in.warned = warned
	return fresh
}

// failed shows diagnostics, and reports whether one is an error.
func (in *invocation) failed(diags hcl.Diagnostics) bool { return in.report(diags) != exitOK }

// fail shows an error, if there is one, and gives the exit code that it calls for.
func (in *invocation) fail(summary string, err error) int {
	return in.report(diag.FromError(summary, err))
}

func exitCode(diags hcl.Diagnostics) int {
	if diags.HasErrors() {
		return exitError
	}
	return exitOK
}
