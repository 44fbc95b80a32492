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
	"github.com/tfhost/tfhost/internal/glob"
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
	PreventDestroy      bool      `hcl:"prevent_destroy,optional"`
	IgnoreChanges       []string  `hcl:"ignore_changes,optional"`
	Range               hcl.Range `hcl:",def_range"`
}

// File is what a directory's file says.
type File struct {
	Dialect *hcl.Attribute `hcl:"dialect,optional"`
	// MaxDestroy is nil if there is no limit.
	MaxDestroy      *int          `hcl:"max_destroy,optional"`
	MaxDestroyRange hcl.Range     `hcl:"max_destroy,attr_range"`
	Declarations    []Declaration `hcl:"lifecycle,block"`
}

// Read also gives the file's source, for showing diagnostics. That is nil if there is no file.
func Read(dir workdir.Dir) (content File, source *hcl.File, diags hcl.Diagnostics) {
	source, diags = parseFile(dir)
	if source == nil || diags.HasErrors() {
		return content, source, diags
	}
	diags = gohcl.DecodeBody(source.Body, nil, &content)
	if content.MaxDestroy != nil && *content.MaxDestroy < 0 {
		diags = append(diags, diag.ErrorAt(content.MaxDestroyRange, "Invalid max_destroy", "It must be zero or more.")...)
	}
	return content, source, diags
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
		p := Policy{Range: d.Range, Settings: Settings{
			RetainOnDelete: d.RetainOnDelete, CreateBeforeReplace: d.CreateBeforeReplace, DetachBeforeReplace: d.DetachBeforeReplace,
			PreventDestroy: d.PreventDestroy, IgnoreChanges: d.IgnoreChanges,
		}}
		if err := p.setAddress(d.Address); err != nil {
			diags = append(diags,
				diag.ErrorAt(d.Range, "Invalid policy address", "A policy names a managed resource, an instance or a module: %s.", err)...)
			continue
		}
		for _, text := range d.IgnoreChanges {
			if _, ok := IgnoredPath(text); !ok {
				diags = append(diags, diag.ErrorAt(d.Range, "Invalid ignore_changes path",
					`%q of %s is not valid: a path is written like size, rule[0].port or tags["a.b"], and * is the whole object.`, text, p)...)
			}
		}
		for _, text := range d.ReplaceOnChanges {
			pattern, err := parsePattern(text)
			if err != nil {
				diags = append(diags, diag.ErrorAt(d.Range, "Invalid replace_on_changes path", "%q of %s is not valid: %s.", text, p, err)...)
			}
			p.ReplaceOnChanges = append(p.ReplaceOnChanges, pattern)
		}
		list = append(list, p)
	}
	return list, diags
}

func (p *Policy) setAddress(text string) error {
	if glob.IsPattern(text) {
		pattern, err := glob.Parse(text)
		p.Pattern = &pattern
		return err
	}
	target, err := addrs.ParseTarget(text)
	if err == nil && (target.Resource.Mode != addrs.Managed || target.Only != addrs.AllObjects) {
		return errors.New(text + " is none of these")
	}
	p.Addresses = []addrs.Target{target}
	return err
}

// IgnoredPath reads an entry of ignore_changes as a relative traversal. It gives none for "*", which is the whole object.
func IgnoredPath(text string) (hcl.Traversal, bool) {
	if text == "*" {
		return nil, true
	}
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), FileName, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, false
	}
	traversal[0] = hcl.TraverseAttr{Name: traversal.RootName()}
	return traversal, true
}
