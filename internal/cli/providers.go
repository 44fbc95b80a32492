package cli

import (
	"context"

	"github.com/tfhost/tfhost"
)

const platformUsage = "Get the packages for this `OS_ARCH`, such as darwin_arm64, and not for this machine. May be repeated."

func providersCommand() command {
	return command{
		name:    "providers",
		summary: "Show which providers the modules and the state need",
		setup: func(f *flags) action {
			f.variables()
			f.testDirectory()
			return func(ctx context.Context, in *invocation, _ []string) int {
				required, diags := in.workspace.Providers(ctx, f.vars...)
				if !diags.HasErrors() {
					in.out.RequiredProviders(required)
				}
				return in.report(diags)
			}
		},
	}
}

func providersLockCommand() command {
	return command{
		name: "providers lock", args: "[PROVIDER]...", maxArgs: anyNumber,
		summary: "Record the checksums of providers for some platforms in the lock file",
		about:   "It asks each provider's own registry, whatever the CLI configuration says, and installs nothing.",
		setup: func(f *flags) action {
			var options tfhost.LockProvidersOptions
			platforms := f.list("platform", platformUsage)
			f.StringVar(&options.FilesystemMirror, "fs-mirror", "", "Ask the filesystem mirror in this `DIR`, and not the registries.")
			f.StringVar(&options.NetworkMirror, "net-mirror", "", "Ask the network mirror at this `URL`, and not the registries.")
			f.BoolVar(&options.UsePluginCache, "enable-plugin-cache", false, "Do not download a locked package that the plugin cache has.")
			f.variables()
			f.testDirectory()
			return func(ctx context.Context, in *invocation, args []string) int {
				options.Variables, options.Providers, options.Platforms = f.vars, args, *platforms
				view := in.out.Fetching()
				in.onEvent = view.Event
				changed, diags := in.workspace.LockProviders(ctx, options)
				view.End()
				if in.failed(diags) {
					return exitError
				}
				view.Locked(changed)
				return exitOK
			}
		},
	}
}

func providersMirrorCommand() command {
	return command{
		name: "providers mirror", args: "DIR", minArgs: 1, maxArgs: 1,
		summary: "Download the providers into a directory that serves as a mirror",
		about:   "The directory is a filesystem mirror, and a network mirror once a web server serves it.",
		setup: func(f *flags) action {
			platforms := f.list("platform", platformUsage)
			locked := f.Bool("lock-file", true, "Take the newest allowed versions, and not the locked ones.")
			f.variables()
			return func(ctx context.Context, in *invocation, args []string) int {
				view := in.out.Fetching()
				in.onEvent = view.Event
				diags := in.workspace.MirrorProviders(ctx, args[0],
					tfhost.MirrorProvidersOptions{Variables: f.vars, Platforms: *platforms, IgnoreLockFile: !*locked})
				view.End()
				return in.report(diags)
			}
		},
	}
}
