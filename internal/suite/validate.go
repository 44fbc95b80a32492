package suite

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
)

// Validate checks the test files, and the local modules that their runs name, but not the root module.
func Validate(ctx context.Context, runner *operation.Runner, variables []project.Variable) hcl.Diagnostics {
	if found, diags := runner.Project.HasTests(); !found {
		return diags
	}
	tests, diags := runner.Project.LoadSuite(ctx, runner.Project.TestDirectory, variables)
	if diags.HasErrors() {
		return diags
	}
	modules := map[string]*config.Config{}
	for _, file := range tests.Files {
		diags = diags.Extend(checkFile(tests, file))
		for _, run := range file.Runs {
			diags = diags.Extend(checkRun(file, run))
			if run.Call != nil && config.IsLocalSource(run.Call.Source) && run.Config.Module.Dir != "." {
				modules[run.Config.Module.Dir] = run.Config
			}
		}
	}
	if len(modules) == 0 {
		return diags
	}
	pool, more := newPool(ctx, runner.Project, tests)
	if more.HasErrors() {
		return diags.Extend(more)
	}
	defer pool.Close()
	for _, cfg := range tests.Configs() {
		if modules[cfg.Module.Dir] != cfg {
			continue
		}
		run, more := runner.NewRun(cfg)
		diags = slices.Concat(diags, more, cfg.CheckPlacement())
		if !more.HasErrors() {
			run.Engine.Pool = pool
			diags = diags.Extend(run.Engine.Validate(ctx))
		}
	}
	return diags
}

// checkFile warns of the overrides outside runs that no module of the file has a use for.
func checkFile(tests *config.Tests, file *config.TestFile) hcl.Diagnostics {
	configs := []*config.Config{tests.Root}
	for _, run := range file.Runs {
		configs = append(configs, run.Config)
	}
	diags := checkTargets(file.Overrides, configs...)
	for _, provider := range file.Providers {
		if provider.Mock == nil {
			continue
		}
		// Those in mock files serve many modules.
		diags = diags.Extend(slices.DeleteFunc(checkTargets(provider.Mock.Overrides, configs...), func(d *hcl.Diagnostic) bool {
			return d.Subject.Filename != file.Path
		}))
	}
	return diags
}

func checkTargets(overrides config.Overrides, configs ...*config.Config) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for target, override := range overrides {
		if !slices.ContainsFunc(configs, func(cfg *config.Config) bool { return declares(cfg, target) }) {
			diags = diags.Extend(diag.WarningAt(override.Range, "Invalid override target",
				"The configuration has no %s, so this block overrides nothing.", target))
		}
	}
	slices.SortFunc(diags, func(a, b *hcl.Diagnostic) int { return a.Subject.Start.Byte - b.Subject.Start.Byte })
	return diags
}

func declares(cfg *config.Config, target addrs.Target) bool {
	if target.IsModule() {
		return cfg.Descendant(target.Module.Module()) != nil
	}
	return cfg.Resource(target.Instance().Config()) != nil
}

// checkRun finds what is wrong with a run block whatever the values are.
func checkRun(file *config.TestFile, run *config.TestRun) hcl.Diagnostics {
	_, diags := parseExpectations(run.ExpectFailures)
	for _, passed := range run.Providers {
		if file.Provider(passed.InParent) == nil {
			diags = diags.Extend(diag.ErrorAt(passed.Range, "Missing provider definition for "+passed.InParent.String(),
				"The test file has no provider or mock_provider block for %s.", passed.InParent))
		}
	}
	return diags.Extend(checkTargets(run.Overrides, run.Config))
}

// checkForOpenTofu is checkFile and checkRun as OpenTofu has them: all that they find is an error of the run, once its turn has come.
func checkForOpenTofu(tests *config.Tests, file *config.TestFile, run *config.TestRun) hcl.Diagnostics {
	diags := checkFile(tests, file).Extend(checkRun(file, run))
	for _, d := range diags {
		d.Severity = hcl.DiagError
	}
	for target, override := range run.Overrides {
		if file.Overrides[target] != nil {
			diags = diags.Extend(diag.WarningAt(override.Range, "Overridden twice", "The file overrides %s too. This block comes first.", target))
		}
	}
	return diags
}
