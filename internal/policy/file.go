package policy

import (
	"errors"
	"io/fs"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

// FileName is the file beside the root module that holds policies and the dialect. Terraform ignores it.
const FileName = "tfhost.hcl"

const maxFileSize = 4 << 20

// Declaration is one policy as it is written, in the file or in Go.
type Declaration struct {
	Address             string    `hcl:"address,label"`
	RetainOnDelete      bool      `hcl:"retain_on_delete,optional"`
	ReplaceOnChanges    []string  `hcl:"replace_on_changes,optional"`
	CreateBeforeReplace bool      `hcl:"create_before_replace,optional"`
	DetachBeforeReplace bool      `hcl:"detach_before_replace,optional"`
	Range               hcl.Range `hcl:",def_range"`
}

// Read gives the declarations of a directory's file, and the file for showing diagnostics. Both are nil if there is none.
func Read(dir workdir.Dir) ([]Declaration, *hcl.File, hcl.Diagnostics) {
	file, diags := parseFile(dir)
	if file == nil || diags.HasErrors() {
		return nil, file, diags
	}
	var content struct {
		Dialect *hcl.Attribute `hcl:"dialect,optional"`
		Blocks  []Declaration  `hcl:"lifecycle,block"`
	}
	diags = gohcl.DecodeBody(file.Body, nil, &content)
	return content.Blocks, file, diags
}

// ReadDialect gives the dialect that a directory's file sets, and the file. Both are nil if it sets none.
// The file's other faults are left to Read, so that they stop only the commands that follow policies.
func ReadDialect(dir workdir.Dir) (*config.Dialect, *hcl.File, hcl.Diagnostics) {
	file, _ := parseFile(dir)
	if file == nil {
		return nil, nil, nil
	}
	content, _, _ := file.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "dialect"}}})
	attribute := content.Attributes["dialect"]
	if attribute == nil {
		return nil, nil, nil
	}
	var setting string
	diags := gohcl.DecodeExpression(attribute.Expr, nil, &setting)
	dialect, ok := config.ParseDialect(setting)
	if diags.HasErrors() || !ok {
		return nil, file, diag.ErrorAt(attribute.Expr.Range(), "Invalid dialect", `The dialect is "terraform" or "opentofu", in quotes.`)
	}
	return &dialect, file, nil
}

func parseFile(dir workdir.Dir) (*hcl.File, hcl.Diagnostics) {
	data, err := dir.Read(FileName, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, diag.Errorf("Cannot read the policies", "%s: %s.", FileName, workdir.Cause(err))
	}
	if diags := config.CheckExpression(FileName, data); diags.HasErrors() {
		return nil, diags
	}
	return hclsyntax.ParseConfig(data, FileName, hcl.InitialPos)
}

// Parse checks declarations, and gives the policies that they make.
func Parse(declarations []Declaration) (List, hcl.Diagnostics) {
	var list List
	var diags hcl.Diagnostics
	for _, d := range declarations {
		target, err := addrs.ParseTarget(d.Address)
		if err == nil && (target.Resource.Mode != addrs.Managed || target.Only != addrs.AllObjects) {
			err = errors.New(d.Address + " is none of these")
		}
		if err != nil {
			diags = append(diags,
				diag.ErrorAt(d.Range, "Invalid policy address", "A policy names a managed resource, an instance or a module: %s.", err)...)
			continue
		}
		p := Policy{Addresses: []addrs.Target{target}, Range: d.Range, Settings: Settings{
			RetainOnDelete: d.RetainOnDelete, CreateBeforeReplace: d.CreateBeforeReplace, DetachBeforeReplace: d.DetachBeforeReplace,
		}}
		for _, text := range d.ReplaceOnChanges {
			pattern, err := parsePattern(text)
			if err != nil {
				diags = append(diags, diag.ErrorAt(d.Range, "Invalid replace_on_changes path", "%q of %s is not valid: %s.", text, target, err)...)
			}
			p.ReplaceOnChanges = append(p.ReplaceOnChanges, pattern)
		}
		list = append(list, p)
	}
	return list, diags
}
