package cli

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/internal/ui"
)

func stateRoundtripCommand() command {
	return command{
		name: "state roundtrip", args: "[FILE|DIR]...", maxArgs: anyNumber,
		summary: "Check that states convert to the current format and back with nothing lost",
		about: "With no argument it checks the workspace's state. It changes no file. " +
			"It lists what a format cannot hold, and exits with 1 if anything else differs.",
		setup: func(f *flags) action {
			var options tfhost.RoundTripOptions
			f.locking()
			f.stateProviders(&options.StateProviders)
			all := f.Bool("all-workspaces", false, "Check the state of every workspace.")
			asJSON := f.jsonDocument()
			return func(ctx context.Context, in *invocation, args []string) int {
				var diags hcl.Diagnostics
				switch {
				case len(args) > 0 && *all:
					diags = diag.Errorf("Invalid command line", "-all-workspaces cannot go with files or directories.")
				case len(args) > 0:
					options.Files, diags = in.workspace.FindStates(ctx, args...)
				case *all:
					options.Workspaces, diags = in.workspace.Workspaces(ctx)
				default:
					options.Workspaces = make([]string, 1)
					options.Workspaces[0], diags = in.workspace.WorkspaceName()
				}
				if diags.HasErrors() {
					return in.finishStates(*asJSON, ui.StateDocument{}, diags, exitError)
				}
				trips, diags := in.workspace.RoundTripStates(ctx, options)
				if !*asJSON {
					in.out.StateRoundTrips(trips)
				}
				code := exitOK
				if slices.ContainsFunc(trips, func(trip tfhost.StateRoundTrip) bool { return !trip.OK() }) {
					code = exitError
				}
				return in.finishStates(*asJSON, ui.StateDocument{RoundTrips: trips}, diags, code)
			}
		},
	}
}

func stateConvertCommand() command {
	return command{
		name: "state convert", args: "[FILE]", maxArgs: 1,
		summary: "Write a state for another tool, or for an old release",
		about:   "With no argument it reads the workspace's state. What the target cannot hold is refused by name.",
		setup: func(f *flags) action {
			var options tfhost.ConvertStateOptions
			f.locking()
			f.stateProviders(&options.StateProviders)
			f.StringVar(&options.To, "to", "", "Write for this `TARGET`: terraform, opentofu, 0.12 or 0.11.")
			f.StringVar(&options.Out, "out", "", "Write to this `FILE`. A state that is already there is kept in a backup.")
			asJSON := f.jsonDocument()
			return func(ctx context.Context, in *invocation, args []string) int {
				if len(args) > 0 {
					options.File = args[0]
				}
				conversion, diags := in.workspace.ConvertState(ctx, options)
				if conversion != nil && !*asJSON {
					in.out.Styledf(style.BoldGreen, "Wrote %s for %s.\n", options.Out, options.To)
					in.out.StateNotes(conversion.Notes)
					if conversion.Backup != "" {
						in.out.Printf("  What it held before is kept in %s.\n", conversion.Backup)
					}
				}
				return in.finishStates(*asJSON, ui.StateDocument{Conversion: conversion}, diags, exitOK)
			}
		},
	}
}

func stateDiffCommand() command {
	return command{
		name: "state diff", args: "BEFORE AFTER", minArgs: 2, maxArgs: 2,
		summary: "Compare two state files of any formats by meaning",
		about: "It exits with 2 if they differ. " +
			"Sensitive values are hidden, and so are all values of an old state whose provider is not at hand.",
		setup: func(f *flags) action {
			var providers tfhost.StateProviders
			f.stateProviders(&providers)
			asJSON := f.jsonDocument()
			return func(ctx context.Context, in *invocation, args []string) int {
				differences, diags := in.workspace.DiffStates(ctx, args[0], args[1], providers)
				code := exitOK
				if len(differences) > 0 {
					code = exitChanges
				}
				if !*asJSON && !diags.HasErrors() {
					in.out.StateDifferences("", differences)
					if code == exitOK {
						in.out.Println("The states mean the same.")
					}
				}
				return in.finishStates(*asJSON, ui.StateDocument{Differences: differences}, diags, code)
			}
		},
	}
}
