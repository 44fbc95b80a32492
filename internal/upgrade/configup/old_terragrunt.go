package configup

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// terragrunt is the variable in which Terragrunt had its settings until 0.12.
const terragrunt = "terragrunt"

// moveTerragrunt gives the settings their own file. The variables stay, as Terragrunt still puts their file beside the module.
func (p *pass) moveTerragrunt(f *file, items []*syntax.Item) {
	name := path.Join(path.Dir(f.Name), "terragrunt.hcl")
	text, ok := terragruntFile(f, items[0].Value)
	if _, err := p.Dir.Stat(name); err == nil || !ok || len(items) > 1 || path.Base(f.Name) != "terraform.tfvars" {
		for _, item := range items {
			f.setAside(item, "Terragrunt no longer reads its settings here. Move the blocks within to terragrunt.hcl, "+
				"where get_tfvars_dir is get_terragrunt_dir.")
		}
		return
	}
	f.Remove(items[0])
	f.did("Terragrunt's settings move to terragrunt.hcl")
	p.templates[name] = &file{
		File: &syntax.File{Name: name, Editor: syntax.Editor{Text: text}}, changed: true, changes: []string{"from " + f.Name},
	}
}

func terragruntFile(f *file, settings *syntax.Node) (text string, ok bool) {
	if settings.Kind != syntax.Object {
		return "", false
	}
	editor := &syntax.Editor{Text: f.Text}
	writeTerragruntItems(editor, settings, true)
	text = strings.NewReplacer("get_tfvars_dir(", "get_terragrunt_dir(", "get_parent_tfvars_dir(", "get_parent_terragrunt_dir(").
		Replace(editor.Render(syntax.Span{Start: settings.Start + 1, End: settings.End - 1}))
	text = strings.TrimSpace(text) + "\n"
	_, diags := syntax.Parse("terragrunt.hcl", text)
	return string(hclwrite.Format([]byte(text))), !diags.HasErrors()
}

// writeTerragruntItems tells blocks from arguments, which the old syntax did not.
func writeTerragruntItems(editor *syntax.Editor, body *syntax.Node, mayHaveBlocks bool) {
	blocks := []string{"include", "terraform", "remote_state", "dependencies", "extra_arguments", "before_hook", "after_hook"}
	for _, item := range body.Items {
		isBlock := mayHaveBlocks && item.Value.Kind == syntax.Object && slices.Contains(blocks, item.Name())
		between := syntax.Span{Start: item.Keys[len(item.Keys)-1].End, End: item.Value.Start}
		if isBlock {
			editor.Replace(between, " ")
		} else {
			editor.Replace(between, " = ")
		}
		// These functions give a list, which the brackets around them used to take in.
		if only := item.Value.Elements; len(only) == 1 && strings.HasPrefix(only[0].Text, "${get_terraform_commands_") {
			editor.Replace(item.Value.Span, strings.TrimSuffix(strings.TrimPrefix(only[0].Text, "${"), "}"))
		}
		writeTerragruntItems(editor, item.Value, isBlock)
	}
}
