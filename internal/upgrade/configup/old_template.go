package configup

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

var directivePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%\{~?\s*(if|for)\s|%%\{`) })

// templateArgument translates the template of a template_file, too. Version 1 of the provider read
// it as HIL, and version 2, the only one that still runs, reads it as today's language.
func (p *pass) templateArgument(a *argument) {
	if p.excludesRelease("template", "1.0.0") {
		a.convert(cty.String)
		return
	}
	inline := false
	a.Read, a.Rewrite = nil, func(text string) string {
		inline = true
		return p.upgradeTemplate(a, text)
	}
	v := a.translate(cty.String)
	switch {
	case inline:
	case v.Constant != nil && v.Constant.IsFile:
		v.Code = cmp.Or(p.templateFile(a, a.file.module.fileName(v.Constant.Text)), v.Code)
	case v.Constant == nil || p.upgradeTemplate(a, v.Constant.Text) != v.Constant.Text:
		a.Note("This template could not be upgraded from here. In it $$ is no longer a dollar, %%{ must be %%%%{, and operators convert nothing.")
	}
	a.assign("template", v)
}

// templateFile upgrades a template in place. One that is also read as it is, as for a hash, must keep
// its bytes: then the upgrade goes in a copy, and the result is the expression that reads that.
func (p *pass) templateFile(a *argument, name string) (code string) {
	original, err := p.Dir.Read(name, config.MaxFileSize)
	if err != nil {
		a.Note("The template %s cannot be read, so it is not upgraded.", name)
		return ""
	}
	text, change := p.upgradeTemplate(a, string(original)), "0.11 template syntax"
	switch {
	case text == string(original):
		return ""
	case path.IsAbs(name):
		a.Note("The template %s is outside the configuration, so it is left in 0.11's language after all.", name)
		return ""
	case p.readAsIs[name]:
		change = "an upgraded copy of " + name + ", which is also read as it is"
		name, original = strings.TrimSuffix(name, path.Ext(name))+".upgraded"+path.Ext(name), nil
		code = "file(" + interp.Quote(name) + ")"
		if inModule, err := filepath.Rel(a.file.module.dir, name); err == nil {
			code = `file("${path.module}/` + interp.Quote(filepath.ToSlash(inModule))[1:] + ")"
		}
	}
	p.templates[name] = &file{
		File:     &syntax.File{Name: name, Editor: syntax.Editor{Text: text}},
		original: original, changed: true, changes: []string{change},
	}
	return code
}

// upgradeTemplate leaves alone a template that is in today's language, or means the same in both.
func (p *pass) upgradeTemplate(a *argument, text string) string {
	inner := interp.Translator{Scope: templateScope(a.templateQuirks()), Pins: p.pins, Note: a.Note, InTemplate: true}
	template, err := inner.Template(text, interp.Place{File: a.file.Name, Offset: a.items[0].Start})
	if err != nil || directivePattern().MatchString(text) {
		return text
	}
	upgraded := template.Bare()
	if significant(upgraded) == significant(text) {
		return text
	}
	if !p.excludesRelease("template", "2.1.2") {
		a.Note("The template is rewritten to give what version 1 of the provider made of it. If it was already used with version 2, restore it.")
	}
	return upgraded
}

// significant is a template without the spaces and parentheses that a translation lays out anew.
func significant(text string) string {
	return strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "", "(", "", ")", "").Replace(text)
}

// templateQuirks gives the quirks of the template's variables.
func (a *argument) templateQuirks() interp.Quirks {
	items := itemsNamed(a.block.Body, "vars")
	if items == nil {
		return 0
	}
	return a.pass.argument(a.block, items...).translate(cty.Map(cty.String)).Element().Quirks & (interp.Negative | interp.OddBool)
}

// templateScope has the variables of a template, which are all strings.
type templateScope interp.Quirks

func (s templateScope) Reference(name string) interp.Value {
	return interp.Code(name, interp.Type{Forms: interp.Text, Quirks: interp.Quirks(s)})
}
