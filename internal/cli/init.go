package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/tfhost/tfhost"
)

func initCommand() command {
	return command{
		name:    "init",
		summary: "Install modules and providers, and set up the backend",
		about:   "It is safe to run again. A directory that Terraform or OpenTofu has initialized needs no new init.",
		setup: func(f *flags) action {
			var options tfhost.InitOptions
			pluginDirs := f.list("plugin-dir", "Take providers from this filesystem mirror, a `DIR`, and from nowhere else. May be repeated.")
			f.StringVar(&options.FromModule, "from-module", "", "First copy the module at this `SOURCE` into the directory, which must be empty.")
			f.BoolVar(&options.Upgrade, "upgrade", false, "Select the newest allowed modules and providers.")
			f.Func("lockfile", "With the `MODE` readonly, never write the lock file.", func(mode string) error {
				options.ReadOnlyLockFile = mode == "readonly"
				if mode != "" && !options.ReadOnlyLockFile {
					return errors.New(`the only mode is "readonly"`)
				}
				return nil
			})
			get := f.Bool("get", true, "Do not install modules.")
			backend := f.Bool("backend", true, "Do not set up the backend.")
			f.BoolVar(backend, "cloud", true, "")
			backendOptions := f.backendOptions()
			f.variables()
			f.prompts()
			f.locking()
			f.jsonStream()
			f.compactWarnings()
			f.ignored("ignore-remote-version")
			f.testDirectory()
			return func(ctx context.Context, in *invocation, _ []string) int {
				options.Variables, options.SkipModules, options.SkipBackend = f.vars, !*get, !*backend
				options.PluginDirs = slices.DeleteFunc(*pluginDirs, func(dir string) bool { return dir == "" })
				options.Backend = backendOptions(in)
				view := in.out.Installation()
				in.onEvent = view.Event
				result, diags := in.workspace.Init(ctx, options)
				view.End()
				if in.failed(diags) {
					return exitError
				}
				view.Initialized(result)
				return exitOK
			}
		},
	}
}
