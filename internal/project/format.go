package project

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/format"
	"github.com/tfhost/tfhost/internal/textfile"
)

// FormatOptions has the fields that the library's FormatOptions describes.
type FormatOptions struct {
	Paths     []string
	Recursive bool
	DryRun    bool
}

// FormattedFile has the fields that the library's FormattedFile describes.
type FormattedFile struct {
	Path          string
	Before, After []byte
}

// Format rewrites configuration and variable files in the canonical style, and gives those that were not in it.
func (p *Project) Format(ctx context.Context, options FormatOptions) ([]FormattedFile, hcl.Diagnostics) {
	if len(options.Paths) == 0 {
		options.Paths = []string{"."}
	}
	var changed []FormattedFile
	var diags hcl.Diagnostics
	for _, given := range options.Paths {
		paths, err := format.Files(p.Path(given), options.Recursive)
		diags = diags.Extend(diag.FromError("Cannot format "+given, err))
		for _, path := range paths {
			if err := ctx.Err(); err != nil {
				return changed, diags.Extend(diag.FromError("Formatting was interrupted", err))
			}
			file, fileDiags := p.formatFile(path, options.DryRun)
			diags = diags.Extend(fileDiags)
			if file != nil {
				changed = append(changed, *file)
			}
		}
	}
	return changed, diags
}

// formatFile gives nil for a file that needs no change.
func (p *Project) formatFile(path string, dryRun bool) (*FormattedFile, hcl.Diagnostics) {
	name, err := filepath.Rel(p.Dir, path)
	if err != nil {
		name = path
	}
	before, err := os.ReadFile(path)
	if err != nil {
		return nil, diag.FromError("Cannot read "+name, err)
	}
	after, diags := p.FormatSource(name, before)
	if diags.HasErrors() || bytes.Equal(before, after) {
		return nil, diags
	}
	if !dryRun {
		// In place, so that the file keeps its owner, mode and links.
		if err := os.WriteFile(path, after, 0o666); err != nil {
			return nil, diag.FromError("Cannot write "+name, err)
		}
	}
	return &FormattedFile{name, before, after}, diags
}

// FormatSource gives the text of one file in the canonical style.
func (p *Project) FormatSource(name string, text []byte) ([]byte, hcl.Diagnostics) {
	text, err := textfile.Decode(text)
	if err != nil {
		return nil, diag.FromError("Cannot read "+name, err)
	}
	formatted, diags := format.Source(name, text)
	if len(diags) > 0 {
		p.Sources.Add(map[string]*hcl.File{name: {Bytes: text}})
	}
	return formatted, diags
}
