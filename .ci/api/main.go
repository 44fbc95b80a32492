// Command api keeps the first promise: it fails if the exported API no longer fits a program written for a release.
//
//	go run . check DIR          compares the module in DIR with each RELEASE.api here
//	go run . write DIR RELEASE  records the API of the module in DIR
//
// A record is a zip of each package's export data, so the check needs no history of the repository.
package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	modulePath = "github.com/tfhost/tfhost"
	suffix     = ".api"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "check":
		err = check(args[1])
	case len(args) == 3 && args[0] == "write":
		err = write(args[1], args[2])
	default:
		err = errors.New("usage: api check DIR, or api write DIR RELEASE")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// load gives the packages that another module can import.
func load(dir string) ([]*types.Package, error) {
	all, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedFiles}, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range all {
		if p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	typed, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(typed) > 0 {
		return nil, fmt.Errorf("the module in %s does not build", dir)
	}
	var public []*types.Package
	for _, p := range typed {
		if slices.ContainsFunc(p.Types.Scope().Names(), token.IsExported) {
			public = append(public, p.Types)
		}
	}
	return public, nil
}

func write(dir, release string) error {
	public, err := load(dir)
	if err != nil {
		return err
	}
	var record bytes.Buffer
	archive := zip.NewWriter(&record)
	for _, p := range public {
		entry, err := archive.Create(p.Path() + suffix)
		if err != nil {
			return err
		}
		// With an empty file set the record has no positions, and so no paths.
		if err := gcexportdata.Write(entry, token.NewFileSet(), p); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(release+suffix, record.Bytes(), 0o644)
}

func read(record string) ([]*types.Package, error) {
	archive, err := zip.OpenReader(record)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	var public []*types.Package
	for _, entry := range archive.File {
		data, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			return nil, err
		}
		path := strings.TrimSuffix(entry.Name, suffix)
		p, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, path)
		if err != nil {
			return nil, err
		}
		public = append(public, p)
	}
	return public, nil
}

func check(dir string) error {
	records, err := filepath.Glob("*" + suffix)
	if err != nil || len(records) == 0 {
		return errors.New("there is no RELEASE.api here to compare with")
	}
	now, err := load(dir)
	if err != nil {
		return err
	}
	for _, record := range records {
		released, err := read(record)
		if err != nil {
			return fmt.Errorf("%s: %w", record, err)
		}
		report := apidiff.ModuleChanges(&apidiff.Module{Path: modulePath, Packages: released}, &apidiff.Module{Path: modulePath, Packages: now})
		var broken strings.Builder
		if err := report.TextIncompatible(&broken, false); err != nil {
			return err
		}
		release := strings.TrimSuffix(record, suffix)
		if broken.Len() > 0 {
			return fmt.Errorf("these changes break programs that were written for %s:\n%s", release, &broken)
		}
		fmt.Printf("The %d packages of %s are kept, with %d compatible changes.\n", len(released), release, len(report.Changes))
	}
	return nil
}
