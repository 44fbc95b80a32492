package config

import (
	"path"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/workdir"
)

// directory is the outcome of reading one module's files.
type directory struct {
	module *Module
	files  []sourceFile
	diags  hcl.Diagnostics
	// err says why the directory could not be listed.
	err error
}

// directory reads a module, once however often it is called.
func (l *loader) directory(dir string) *directory {
	l.mu.Lock()
	read := l.directories[dir]
	if read == nil {
		read = sync.OnceValue(func() *directory { return l.readDirectory(dir) })
		l.directories[dir] = read
	}
	l.mu.Unlock()
	return read()
}

func (l *loader) readDirectory(dir string) *directory {
	names, err := l.files.list(dir)
	if err != nil {
		return &directory{module: newModule(dir, l.Dialect), err: workdir.Cause(err)}
	}
	hasTofuFiles := slices.ContainsFunc(names, IsTofuFile)
	var queries []string
	if l.Queries && dir == "." {
		queries = queryFiles(names)
	}
	names = append(configurationFiles(names, l.Dialect), queries...)
	files, problems := make([]sourceFile, len(names)), make([]hcl.Diagnostics, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		l.parsers <- struct{}{}
		group.Go(func() {
			defer func() { <-l.parsers }()
			files[i].name = path.Join(dir, name)
			files[i].File, problems[i] = l.readFile(files[i].name)
		})
	}
	group.Wait()

	// A file with a syntax error is left out: what the parser made of the rest of it would mislead.
	var sound []sourceFile
	for i, file := range files {
		if !problems[i].HasErrors() {
			sound = append(sound, file)
		}
	}
	module, diags := decodeModule(dir, l.Dialect, sound)
	module.HasTofuFiles = hasTofuFiles
	for _, file := range files {
		module.Files = append(module.Files, file.name)
	}
	return &directory{module: module, files: files, diags: append(slices.Concat(problems...), diags...)}
}

func (l *loader) readFile(name string) (*hcl.File, hcl.Diagnostics) {
	data, err := l.files.read(name)
	if err != nil {
		return &hcl.File{}, diag.Errorf("Cannot read configuration file", "%s: %s.", name, workdir.Cause(err))
	}
	return parseFile(name, data)
}
