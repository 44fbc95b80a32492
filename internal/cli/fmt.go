package cli

import (
	"bytes"
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
)

// exitFormatError is fmt's code for a file that it cannot read, parse or write.
const exitFormatError = 2

type fmtFlags struct{ list, write, diff, check, recursive bool }

func fmtCommand() command {
	return command{
		name: "fmt", args: "[PATH... | -]", maxArgs: anyNumber, data: true,
		summary: "Rewrite configuration files in the canonical style",
		about: "It takes the .tf, .tfvars and test files in the directory, or at the given paths. " +
			"With \"-\" it formats standard input to standard output.",
		setup: func(f *flags) action {
			var o fmtFlags
			f.BoolVar(&o.list, "list", true, "Do not list the files that differ.")
			f.BoolVar(&o.write, "write", true, "Do not change the files.")
			f.BoolVar(&o.diff, "diff", false, "Show the changes as a unified diff.")
			f.BoolVar(&o.check, "check", false, "Change nothing, and exit with 3 if a file differs.")
			f.BoolVar(&o.recursive, "recursive", false, "Take subdirectories too.")
			return o.run
		},
	}
}

func (o *fmtFlags) run(ctx context.Context, in *invocation, paths []string) int {
	var files []tfhost.FormattedFile
	var diags hcl.Diagnostics
	if len(paths) > 0 && paths[0] == "-" {
		if len(paths) > 1 {
			return in.usageError(in.command, errors.New(`"-" cannot be given with other paths`))
		}
		text, err := in.readAll(ctx)
		if err != nil {
			return in.fail("Cannot read standard input", err)
		}
		files, diags = o.formatInput(in, text)
	} else {
		files, diags = in.workspace.Format(ctx, tfhost.FormatOptions{Paths: paths, Recursive: o.recursive, DryRun: o.check || !o.write})
	}
	for _, file := range files {
		o.show(in, file)
	}
	switch {
	case in.failed(diags):
		return exitFormatError
	case o.check && len(files) > 0:
		return exitUnformatted
	}
	return exitOK
}

func (o *fmtFlags) formatInput(in *invocation, text []byte) ([]tfhost.FormattedFile, hcl.Diagnostics) {
	file := tfhost.FormattedFile{Path: "<stdin>", Before: text}
	var diags hcl.Diagnostics
	o.list, o.write = false, false
	file.After, diags = in.workspace.FormatSource(file.Path, text)
	if diags.HasErrors() {
		return nil, diags
	}
	if !o.diff && !o.check {
		in.out.Source(file.After)
		return nil, diags
	}
	if bytes.Equal(file.Before, file.After) {
		return nil, diags
	}
	return []tfhost.FormattedFile{file}, diags
}

func (o *fmtFlags) show(in *invocation, file tfhost.FormattedFile) {
	if o.list {
		in.out.Println(file.Path)
	}
	if o.diff {
		in.out.FileDiff(file.Path, file.Before, file.After)
	} else if !o.list && !o.write && !o.check {
		in.out.Source(file.After)
	}
}
