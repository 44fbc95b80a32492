package config

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
)

// TestFile is a .tftest.hcl file, or one of its kin.
type TestFile struct {
	// Path is from the root module, with forward slashes.
	Path string
	// Declared has the variable blocks, and Variables what the variables block sets. No name is in both.
	Declared  map[string]*Variable
	Variables hcl.Attributes
	// Providers has the provider and mock_provider blocks, as they are written.
	Providers []*TestProvider
	Overrides Overrides
	Runs      []*TestRun
}

// Provider gives the block with that name, or nil.
func (f *TestFile) Provider(addr addrs.LocalProviderConfig) *TestProvider {
	for _, provider := range f.Providers {
		if provider.Addr == addr {
			return provider
		}
	}
	return nil
}

// Run gives the block with that name, or nil.
func (f *TestFile) Run(name string) *TestRun {
	for _, run := range f.Runs {
		if run.Name == name {
			return run
		}
	}
	return nil
}

// TestRun is a run block.
type TestRun struct {
	Name string
	// Applies is false with command = plan.
	Applies                  bool
	RefreshOnly, SkipRefresh bool
	// Targets, Replace and ExpectFailures are checked only when the file is run, so that a mistake there fails no init.
	Targets, Replace, ExpectFailures []hcl.Traversal
	// Call is the module block, or nil. Config is what the run plans: that module or else the root, as a tree of its own.
	Call   *ModuleCall
	Config *Config
	// Providers is empty if the run takes the file's providers by their names.
	Providers []PassedProvider
	// StateKey is the same for runs that share a state. It is empty for the root module's.
	StateKey  string
	Parallel  bool
	Variables hcl.Attributes
	Asserts   []*Condition
	Overrides Overrides
	Range     hcl.Range
}

func (d *decoder) testFile(name string, body hcl.Body) *TestFile {
	content := d.content(body, schema("", "test", "run name", "variables", "variable name", "provider name", "mock_provider name",
		"override_resource", "override_data", "override_module"))
	file := &TestFile{Path: name, Declared: d.module.Variables, Variables: d.testVariables(content), Overrides: d.overrides(content, false)}
	parallel := false
	if settings := d.single(content, "test"); settings != nil {
		parallel = d.flag(d.content(settings.Body, schema("parallel")).Attributes["parallel"], false)
	}
	for _, block := range content.Blocks {
		switch block.Type {
		case "variable":
			d.variable(block)
			if set := file.Variables[block.Labels[0]]; set != nil {
				d.errorf(block.DefRange, "Duplicate variable",
					"The variables block already sets %q, at %s. A variable block is for a value that comes from outside.", set.Name, set.NameRange)
			}
		case "provider":
			d.testProvider(file, block)
		case "mock_provider":
			d.mockProvider(file, block)
		case "run":
			// OpenTofu allows a name twice.
			if first := file.Run(block.Labels[0]); first != nil && d.module.Dialect != OpenTofu {
				d.errorf(block.DefRange, "Duplicate run block", "This file already has the run %q, at %s. Rename one of them.", first.Name, first.Range)
			}
			file.Runs = append(file.Runs, d.testRun(block, parallel))
		}
	}
	return file
}

func (d *decoder) testVariables(parent *hcl.BodyContent) hcl.Attributes {
	variables := hcl.Attributes{}
	if block := d.single(parent, "variables"); block != nil {
		for _, attr := range d.attributes(block.Body) {
			variables[attr.Name] = attr
		}
	}
	return variables
}

func (d *decoder) testRun(block *hcl.Block, parallel bool) *TestRun {
	content := d.content(block.Body, schema("command providers expect_failures state_key parallel",
		"plan_options", "assert", "variables", "module", "override_resource", "override_data", "override_module"))
	attrs := content.Attributes
	run := &TestRun{
		Name:           block.Labels[0],
		Applies:        d.bareKeyword(attrs["command"], "apply", "plan") == "apply",
		ExpectFailures: d.traversals(attrs["expect_failures"]),
		Providers:      d.passedProviders(attrs["providers"]),
		Parallel:       d.flag(attrs["parallel"], parallel),
		Variables:      d.testVariables(content),
		Asserts:        d.conditions(content, "assert"),
		Overrides:      d.overrides(content, false),
		Range:          block.DefRange,
	}
	d.checkName("run block", run.Name, block.LabelRanges[0])
	if options := d.single(content, "plan_options"); options != nil {
		d.planOptions(run, options)
	}
	if module := d.single(content, "module"); module != nil {
		d.testModule(run, module)
	}
	if attr := attrs["state_key"]; attr != nil {
		run.StateKey = d.text(attr)
	}
	return run
}

func (d *decoder) planOptions(run *TestRun, block *hcl.Block) {
	attrs := d.content(block.Body, schema("mode refresh replace target")).Attributes
	run.RefreshOnly = d.bareKeyword(attrs["mode"], "normal", "refresh-only") == "refresh-only"
	run.SkipRefresh = !d.flag(attrs["refresh"], true)
	run.Targets, run.Replace = d.traversals(attrs["target"]), d.traversals(attrs["replace"])
	if run.RefreshOnly && run.SkipRefresh {
		d.errorf(attrs["refresh"].Range, "Incompatible plan options", "With refresh = false, the mode refresh-only would have nothing to do.")
	}
}

func (d *decoder) testModule(run *TestRun, block *hcl.Block) {
	content := d.content(block.Body, schema("source! version"))
	source, ok := d.literal(content.Attributes["source"], cty.String)
	if !ok {
		return
	}
	call := &ModuleCall{
		Name: run.Name, Source: source.AsString(), Version: d.text(content.Attributes["version"]),
		SourceExpr: expression(content, "source"), VersionExpr: expression(content, "version"), Range: block.DefRange,
	}
	run.Call, run.StateKey = call, call.Source
	if IsLocalSource(call.Source) {
		run.StateKey = path.Clean(strings.ReplaceAll(call.Source, `\`, "/"))
		if !IsLocalSource(run.StateKey) {
			run.StateKey = "./" + run.StateKey
		}
	}
}

// bareKeyword is keyword for an argument that is too new ever to have been written in quotes.
func (d *decoder) bareKeyword(attr *hcl.Attribute, choices ...string) string {
	if attr == nil {
		return choices[0]
	}
	word := hcl.ExprAsKeyword(attr.Expr)
	if !slices.Contains(choices, word) {
		d.errorf(attr.Expr.Range(), `Invalid "`+attr.Name+`" keyword`,
			"It must be %s, without quotes.%s", strings.Join(choices, " or "), diag.DidYouMean(word, choices))
	}
	return word
}
