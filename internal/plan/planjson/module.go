package planjson

import "io"

// WriteConfig writes what `show -json -config` prints. The input has no plan.
func WriteConfig(out io.Writer, in Input) error { return write(out, in.configuration()) }

// WriteModule writes what `show -json -module=DIR` prints. The input has a module without its children, and no schemas.
func WriteModule(out io.Writer, in Input) error {
	document := in.configuration()
	module := &document.RootModule
	for name, output := range module.Outputs {
		output.Expression = nil
		module.Outputs[name] = output
	}
	for i := range module.Resources {
		resource := &module.Resources[i]
		resource.SchemaVersion, resource.repetition = nil, repetition{}
		for j := range resource.Provisioners {
			resource.Provisioners[j].Expressions = nil
		}
	}
	for name, call := range in.Config.Module.Calls {
		module.ModuleCalls[name] = moduleCall{Source: call.Source, VersionConstraint: call.Version, DependsOn: dependsOn(call.DependsOn)}
	}
	return write(out, document)
}
