package project

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
)

// LoadSuite reads the configuration and its tests, for running them. The directory is empty for the default one.
// It leaves the check of what a root module may have to each run, which may have another root.
func (p *Project) LoadSuite(ctx context.Context, directory string, variables []Variable) (*config.Tests, hcl.Diagnostics) {
	options := p.testOptions(variables)
	cfg, diags := p.LoadConfigWith(ctx, options)
	if diags.HasErrors() {
		return nil, diags
	}
	tests, more := p.loadTests(ctx, options, cfg, directory)
	return tests, diags.Extend(more)
}

// HasTests reports whether there is a test file, without reading any.
func (p *Project) HasTests() (bool, hcl.Diagnostics) {
	files, diags := config.FindTests(p.LoadOptions(nil), p.TestDirectory)
	return len(files) > 0, diags
}

// LoadTests reads the tests of a configuration, with the installed modules of their runs.
func (p *Project) LoadTests(ctx context.Context, cfg *config.Config, variables []Variable) (*config.Tests, hcl.Diagnostics) {
	return p.loadTests(ctx, p.testOptions(variables), cfg, p.TestDirectory)
}

// InstallTests is LoadTests, but installs each module as the loader comes to it.
func (p *Project) InstallTests(
	ctx context.Context, session *install.Session, cfg *config.Config, variables []Variable, upgrade bool,
) (*config.Tests, hcl.Diagnostics) {
	installer := p.moduleStore().Installer(modules.NewFetcher(session.Client, p.Env), upgrade, p.Events.tellModule)
	announce := sync.OnceFunc(func() {
		if len(cfg.Children) == 0 {
			p.Events.TellPhase(ModulesPhase)
		}
	})
	options := p.testOptions(variables)
	options.Locate = func(ctx context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		announce()
		return installer.Locate(ctx, request)
	}
	tests, diags := p.loadTests(ctx, options, cfg, p.TestDirectory)
	return tests, diags.Extend(installer.Finish())
}

func (p *Project) loadTests(
	ctx context.Context, options config.LoadOptions, cfg *config.Config, directory string,
) (*config.Tests, hcl.Diagnostics) {
	tests, diags := config.LoadTests(ctx, options, cfg, directory)
	p.Sources.Add(tests.Sources)
	return tests, diags
}

// testOptions pass over a variable that a module does not declare, since it may be for another module or for a test file.
func (p *Project) testOptions(variables []Variable) config.LoadOptions {
	options := p.LoadOptions(variables)
	options.Locate = p.moduleStore().Installed()
	options.Values = func(root *config.Module) (map[string]cty.Value, hcl.Diagnostics) {
		declared := slices.DeleteFunc(slices.Clone(variables), func(v Variable) bool { return v.File == "" && root.Variables[v.Name] == nil })
		values, diags := p.givenValues(root, declared)
		return values.ByName, diags
	}
	return options
}

// Settings are what is given to a test's variables from outside. No module says which there are, or of which type.
type Settings struct {
	project *Project
	byName  map[string]Variable
}

// TestSettings gives what the environment, the automatic files and the variables set. For the files of the
// test directory, its own automatic files come after all of these.
func (p *Project) TestSettings(directory string, variables []Variable) (beside, inDirectory Settings, diags hcl.Diagnostics) {
	beside, diags = Settings{p, map[string]Variable{}}.with(slices.Concat(p.automaticVarFiles("."), p.Secrets, variables))
	if directory == "." {
		return beside, beside, diags
	}
	inDirectory, more := beside.with(p.automaticVarFiles(directory))
	return beside, inDirectory, diags.Extend(more)
}

func (s Settings) with(variables []Variable) (Settings, hcl.Diagnostics) {
	s.byName = maps.Clone(s.byName)
	var diags hcl.Diagnostics
	for _, variable := range variables {
		if variable.File == "" {
			s.byName[variable.Name] = variable
			continue
		}
		// The file's text is not kept for diagnostics: nothing says yet which of its lines are secret.
		assignments, _, more := s.project.Memory.readValues(s.project.Files(), variable.File)
		diags = diags.Extend(more)
		for _, assignment := range assignments {
			s.byName[assignment.Name] = Variable{Name: assignment.Name, Value: assignment.Value}
		}
	}
	return s, diags
}

// Value gives what is set for a variable, unconverted, or cty.NilVal. The declaration says how text is read.
func (s Settings) Value(declared *config.Variable) (cty.Value, hcl.Diagnostics) {
	setting, isSet := s.byName[declared.Name]
	if !isSet {
		setting.Text, isSet = s.project.Env.Lookup("TF_VAR_" + declared.Name)
	}
	if !isSet || setting.Value != cty.NilVal {
		return setting.Value, nil
	}
	return declared.ParseText(setting.Text)
}
