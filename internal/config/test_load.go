package config

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/workdir"
)

// DefaultTestDirectory is where test files are looked for beside the root module, unless the user names another.
const DefaultTestDirectory = "tests"

// Tests are the test files of a configuration.
type Tests struct {
	Root *Config
	// Directory is the test directory, from the root module.
	Directory string
	// Files are in order of their paths.
	Files []*TestFile
	// Sources has the test and mock files, and those of the runs' modules.
	Sources map[string]*hcl.File
}

// Configs gives the root's configuration, and that of each run with a module of its own.
func (t *Tests) Configs() []*Config {
	configs := []*Config{t.Root}
	for _, file := range t.Files {
		for _, run := range file.Runs {
			if run.Call != nil && run.Config != nil {
				configs = append(configs, run.Config)
			}
		}
	}
	return configs
}

// Requirements gives the providers that the configuration and its tests need, sorted by address.
func (t *Tests) Requirements() []Requirement {
	needs := requirements{}
	for _, cfg := range t.Configs() {
		for _, need := range cfg.Requirements() {
			needs.add(need.Provider, "")
			for _, constraint := range need.Constraints {
				needs.add(need.Provider, constraint)
			}
		}
	}
	return needs.sorted()
}

// FindTests lists the test files beside the root module and in the test directory, which may be empty for the default.
func FindTests(options LoadOptions, directory string) ([]string, hcl.Diagnostics) {
	if directory != "" && !filepath.IsLocal(directory) {
		return nil, diag.Errorf("Invalid test directory", "%s must be a relative path that stays inside the root module.", directory)
	}
	var found []string
	var diags hcl.Diagnostics
	for _, dir := range slices.Compact([]string{".", testDirectory(directory)}) {
		if info, err := options.Dir.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			if dir != DefaultTestDirectory {
				diags = diag.Warningf("Test directory does not exist", "There is no directory %s.", dir)
			}
			continue
		}
		names, err := directoryFiles{options.Dir, options.Overlay}.list(dir)
		if err != nil {
			return nil, diag.Errorf("Cannot read the tests", "The directory %s cannot be listed: %s.", dir, workdir.Cause(err))
		}
		for _, name := range testFiles(names, options.Dialect) {
			found = append(found, path.Join(dir, name))
		}
	}
	slices.Sort(found)
	return found, diags
}

func testDirectory(given string) string {
	return path.Clean(filepath.ToSlash(cmp.Or(given, DefaultTestDirectory)))
}

// testFiles picks the test files from a directory's. For OpenTofu, x.tofutest.hcl takes the place of x.tftest.hcl.
func testFiles(names []string, dialect Dialect) []string {
	var picked []string
	for _, name := range names {
		syntax := path.Ext(name)
		if strings.HasPrefix(name, ".") || syntax != ".hcl" && syntax != ".json" {
			continue
		}
		base, isTerraform := strings.CutSuffix(name, ".tftest"+syntax)
		switch {
		case isTerraform && (dialect != OpenTofu || !slices.Contains(names, base+".tofutest"+syntax)):
			picked = append(picked, name)
		case dialect == OpenTofu && strings.HasSuffix(name, ".tofutest"+syntax):
			picked = append(picked, name)
		}
	}
	return picked
}

// LoadTests reads the test files of a configuration that Load has read with the same options, and the modules of their runs.
func LoadTests(ctx context.Context, options LoadOptions, root *Config, directory string) (*Tests, hcl.Diagnostics) {
	l := newLoader(options, directoryFiles{options.Dir, options.Overlay})
	tests := &Tests{Root: root, Directory: testDirectory(directory), Sources: l.sources}
	names, diags := FindTests(options, directory)
	l.add(diags)
	for _, name := range names {
		file := l.testFile(name)
		if file == nil {
			continue
		}
		tests.Files = append(tests.Files, file)
		for _, run := range file.Runs {
			run.Config = root
			if run.Call != nil {
				run.Config = l.testModule(ctx, file, run.Call)
			}
		}
	}
	return tests, distinct(l.diags)
}

// parsed gives a file's body, or nil after an error.
func (l *loader) parsed(name string) hcl.Body {
	file, diags := l.readFile(name)
	l.sources[name] = file
	if !l.add(diags) {
		return nil
	}
	return file.Body
}

func (l *loader) testFile(name string) *TestFile {
	body := l.parsed(name)
	if body == nil {
		return nil
	}
	d := &decoder{module: newModule(path.Dir(name), l.Dialect)}
	file := d.testFile(name, body)
	for _, provider := range file.Providers {
		if provider.Mock != nil && provider.Mock.source != "" {
			l.mockFiles(d, provider.Mock)
		}
	}
	if !l.add(inSourceOrder(d.diags)) {
		return nil
	}
	return file
}

// mockFiles adds to a mock what the files of its source say, and the block itself does not.
func (l *loader) mockFiles(d *decoder, mock *Mock) {
	dir := path.Clean(filepath.ToSlash(mock.source))
	names, err := l.files.list(dir)
	if err != nil {
		d.errorf(mock.sourceRange, "Cannot read the mock files",
			"The source must be a directory, named from the root module. %s cannot be listed: %s.", dir, workdir.Cause(err))
		return
	}
	all := &hcl.BodyContent{}
	for _, name := range names {
		if strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".tfmock.hcl") && !strings.HasSuffix(name, ".tfmock.json") {
			continue
		}
		if body := l.parsed(path.Join(dir, name)); body != nil {
			all.Blocks = append(all.Blocks, d.content(body, mockSchema("")).Blocks...)
		}
	}
	shared := d.mock(all, mock.DuringPlan)
	maps.Copy(shared.Defaults, mock.Defaults)
	maps.Copy(shared.Overrides, mock.Overrides)
	mock.Defaults, mock.Overrides = shared.Defaults, shared.Overrides
}

// InstalledAs is the path under which the module of a run is installed, as if the root called it. It is the one that Terraform uses.
func (f *TestFile) InstalledAs(run string) addrs.Module {
	name := strings.ReplaceAll(strings.TrimSuffix(f.Path, ".tftest.hcl"), "/", ".")
	return addrs.NewModule(strings.Split("test."+name+"."+run, ".")...)
}

// testModule loads the module of a run as the root of a tree. It gives nil after an error.
func (l *loader) testModule(ctx context.Context, file *TestFile, call *ModuleCall) *Config {
	installed := file.InstalledAs(call.Name)
	called := &Config{Path: installed, Parent: &Config{Module: newModule(".", l.Dialect)}}
	called.Call = l.resolveCall(called, call)
	if called.Call == nil {
		return nil
	}
	location, diags := l.locate(ctx, called)
	if !l.add(diags) {
		return nil
	}
	options := l.LoadOptions
	if l.Locate != nil {
		options.Locate = func(ctx context.Context, request Request) (Location, hcl.Diagnostics) {
			request.Path = addrs.NewModule(append(installed.Calls(), request.Path.Calls()...)...)
			return l.Locate(ctx, request)
		}
	}
	// Many runs may name one module, which is then parsed once.
	tree := newLoader(options, l.files)
	tree.directories = l.directories
	dir := tree.directory(path.Clean(filepath.ToSlash(location.Dir)))
	if dir.err != nil {
		l.errorf(call.SourceExpr.Range(), "Unreadable module directory",
			"The directory %s cannot be read: %s. The path is from the root module, wherever the test file is.", dir.module.Dir, dir.err)
		return nil
	}
	cfg, diags := tree.loadFrom(ctx, dir)
	maps.Copy(l.sources, cfg.Sources)
	l.add(diags)
	return cfg
}
