package format

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func suffixes() []string {
	return []string{".tf", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl", ".tfquery.hcl"}
}

func formattable(name string) bool {
	return slices.ContainsFunc(suffixes(), func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// Files gives the files to format at a path: itself, or those in it if it is a directory.
func Files(path string, recursive bool) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return filesIn(path, recursive)
	case !formattable(path):
		return nil, fmt.Errorf("%s has none of the endings %s", filepath.Base(path), strings.Join(suffixes(), ", "))
	}
	return []string{path}, nil
}

func filesIn(dir string, recursive bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		switch path := filepath.Join(dir, name); {
		case strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~"):
		case entry.IsDir() && recursive:
			below, err := filesIn(path, recursive)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case !entry.IsDir() && formattable(name):
			files = append(files, path)
		}
	}
	return files, nil
}
