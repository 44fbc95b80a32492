package cli

import (
	"context"
	"slices"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/statefile"
)

func workspaceCommand() command {
	return command{name: "workspace", summary: "Keep several states for one configuration"}
}

func workspaceListCommand() command {
	return command{
		name: "workspace list", summary: "List the workspaces, with a star at the current one", data: true,
		setup: func(f *flags) action {
			f.variables()
			return func(ctx context.Context, in *invocation, _ []string) int {
				names, diags := in.workspace.Workspaces(ctx)
				if in.failed(diags) {
					return exitError
				}
				current, diags := in.workspace.WorkspaceName()
				for _, name := range names {
					marker := " "
					if name == current {
						marker = "*"
					}
					in.out.Printf("%s %s\n", marker, name)
				}
				in.out.Println("")
				return in.report(diags)
			}
		},
	}
}

func workspaceShowCommand() command {
	return command{
		name: "workspace show", summary: "Print the current workspace's name", data: true,
		setup: func(*flags) action {
			return func(_ context.Context, in *invocation, _ []string) int {
				name, diags := in.workspace.WorkspaceName()
				if in.failed(diags) {
					return exitError
				}
				in.out.Println(name)
				return exitOK
			}
		},
	}
}

func workspaceNewCommand() command {
	return command{
		name: "workspace new", args: "NAME", minArgs: 1, maxArgs: 1, summary: "Create a workspace and select it",
		setup: func(f *flags) action {
			f.locking()
			f.variables()
			from := f.String("state", "", "Start from a copy of the state in this `FILE`.")
			return func(ctx context.Context, in *invocation, args []string) int {
				if *from == "" {
					return in.newWorkspace(ctx, args[0], nil)
				}
				initial, diags := in.readState(ctx, "Cannot read the state", *from)
				if in.failed(diags) {
					return exitError
				}
				return in.newWorkspace(ctx, args[0], initial)
			}
		},
	}
}

func (in *invocation) newWorkspace(ctx context.Context, name string, initial *statefile.State) int {
	if in.failed(in.workspace.NewWorkspace(ctx, name, initial)) {
		return exitError
	}
	in.out.Styledf(style.BoldGreen, "Created and switched to workspace %q!\n", name)
	return exitOK
}

func workspaceSelectCommand() command {
	return command{
		name: "workspace select", args: "NAME", minArgs: 1, maxArgs: 1, summary: "Make a workspace the current one",
		setup: func(f *flags) action {
			f.variables()
			orCreate := f.Bool("or-create", false, "Create the workspace if it does not exist.")
			return func(ctx context.Context, in *invocation, args []string) int {
				if forced := in.env.Get("TF_WORKSPACE"); forced != "" {
					return in.report(diag.Errorf("The workspace is overridden",
						"TF_WORKSPACE names the workspace %q, and while it is set none can be selected. Unset it, or leave this command out.", forced))
				}
				if *orCreate {
					names, diags := in.workspace.Workspaces(ctx)
					if in.failed(diags) {
						return exitError
					}
					if !slices.Contains(names, args[0]) {
						return in.newWorkspace(ctx, args[0], nil)
					}
				}
				if in.failed(in.workspace.SelectWorkspace(ctx, args[0])) {
					return exitError
				}
				in.out.Styledf(style.BoldGreen, "Switched to workspace %q.\n", args[0])
				return exitOK
			}
		},
	}
}

func workspaceDeleteCommand() command {
	return command{
		name: "workspace delete", args: "NAME", minArgs: 1, maxArgs: 1, summary: "Delete a workspace and its state",
		setup: func(f *flags) action {
			f.locking()
			f.variables()
			force := f.Bool("force", false, "Delete it even if it has objects, which nothing then manages.")
			return func(ctx context.Context, in *invocation, args []string) int {
				if in.failed(in.workspace.DeleteWorkspace(ctx, args[0], *force)) {
					return exitError
				}
				in.out.Styledf(style.BoldGreen, "Deleted workspace %q!\n", args[0])
				return exitOK
			}
		},
	}
}
