package cli

import "github.com/tfhost/tfhost"

// backendOptions declares init's flags for the backend. What it gives has their values once they are parsed.
func (f *flags) backendOptions() func(*invocation) tfhost.BackendOptions {
	var options tfhost.BackendOptions
	config := f.list("backend-config", "Set an argument of the backend as `NAME=VALUE`, or many from a file. May be repeated.")
	f.BoolVar(&options.MigrateState, "migrate-state", false, "Copy the state if the backend has changed.")
	f.BoolVar(&options.Reconfigure, "reconfigure", false, "Forget the previous backend, and copy nothing from it.")
	f.BoolVar(&options.ForceCopy, "force-copy", false, "Like -migrate-state, without asking.")
	return func(in *invocation) tfhost.BackendOptions {
		options.Config = *config
		if in.interactive() {
			options.Confirm = in.confirm
		}
		return options
	}
}
