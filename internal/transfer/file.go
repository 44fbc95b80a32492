package transfer

import (
	"cmp"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

const fileFormat = 1

// description is what a transfer's file says.
type description struct {
	Format int    `hcl:"format,optional"`
	From   place  `hcl:"from,block"`
	To     place  `hcl:"to,block"`
	Rules  []rule `hcl:"move,block"`
}

type place struct {
	Dir       string   `hcl:"dir"`
	Workspace string   `hcl:"workspace,optional"`
	VarFiles  []string `hcl:"var_files,optional"`
	// ChangedOutputs may get other values. A variable that is not given as in the last apply would change others unnoticed.
	ChangedOutputs []string  `hcl:"changed_outputs,optional"`
	Range          hcl.Range `hcl:",def_range"`
}

type rule struct {
	From  string    `hcl:"from"`
	To    string    `hcl:"to,optional"`
	Range hcl.Range `hcl:",def_range"`
}

// readFile gives the directories from the project's, where the file has them from its own.
func readFile(p *project.Project, name string) (d description, diags hcl.Diagnostics) {
	data, err := p.Files().Read(name, config.MaxFileSize)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return d, diag.Errorf("Cannot read the transfer", "%s: %s.", name, workdir.Cause(err))
	}
	if diags := config.CheckExpression(name, data); diags.HasErrors() {
		return d, diags
	}
	file, diags := hclsyntax.ParseConfig(data, name, hcl.InitialPos)
	p.Sources.Add(map[string]*hcl.File{name: file})
	if diags.HasErrors() {
		return d, diags
	}
	diags = gohcl.DecodeBody(file.Body, nil, &d)
	switch {
	case d.Format > fileFormat:
		return d, diag.Errorf("Cannot read the transfer", "%s has format %d, and this release reads up to %d.", name, d.Format, fileFormat)
	case diags.HasErrors():
		return d, diags
	case len(d.Rules) == 0:
		return d, diag.Errorf("Nothing to transfer", "%s has no move block.", name)
	}
	for _, at := range []*place{&d.From, &d.To} {
		if !filepath.IsAbs(at.Dir) {
			at.Dir = filepath.Join(filepath.Dir(name), at.Dir)
		}
	}
	for i, r := range d.Rules {
		d.Rules[i].To = cmp.Or(r.To, r.From)
	}
	return d, diags
}

func reversed(rules []rule) []rule {
	back := make([]rule, len(rules))
	for i, r := range rules {
		back[i] = rule{From: r.To, To: r.From, Range: r.Range}
	}
	return back
}
