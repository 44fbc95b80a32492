package migrate

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
)

// group is the roots that share modules. They are upgraded together, and for one release of each provider.
type group struct {
	tree     *configup.Tree
	roots    []*root
	releases releases
	// overlay has the new text of files.
	overlay map[string][]byte
}

// loadGroup takes no directories for the command's own.
func (m *migration) loadGroup(dirs []string, from configup.Dialect) (diags hcl.Diagnostics) {
	g := &group{releases: releases{}}
	options := configup.Options{Dir: m.top.Project.Files(), Roots: dirs, From: from, Rules: m.rules}
	if dirs == nil {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		g.roots = append(g.roots, m.newRoot(dir, g))
	}
	options.Registry = g.roots[0].project.Registry()
	options.Sources, diags = project.ParseSources(options.Registry, m.options.Sources)
	if diags.HasErrors() {
		return diags
	}
	g.tree, diags = configup.Load(options)
	m.groups, m.roots = append(m.groups, g), append(m.roots, g.roots...)
	return diags
}

func (m *migration) upgradeFiles(ctx context.Context) (diags hcl.Diagnostics) {
	for _, g := range m.groups {
		upgraded, more := g.upgrade(ctx)
		diags = append(diags, more...)
		if upgraded != nil {
			g.overlay, diags = upgraded.Overlay, append(diags, m.result.add(upgraded)...)
		}
	}
	slices.SortFunc(m.result.Files, func(a, b configup.File) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(m.result.Todos, func(a, b configup.Todo) int { return cmp.Compare(a.File, b.File) })
	return diags
}

func (g *group) upgrade(ctx context.Context) (*configup.Result, hcl.Diagnostics) {
	for _, r := range g.roots {
		for _, state := range r.states {
			namesDirectory := bytes.Contains(state.session.Stored(), []byte(strings.Trim(strconv.Quote(r.project.Dir), `"`)))
			g.tree.NoteState(r.dir, state.result.TerraformVersion, namesDirectory)
		}
	}
	diags := excuseGone(g.roots[0].getProviders(ctx, g.tree.Requirements()))
	if diags.HasErrors() {
		return nil, diags
	}
	providers := map[addrs.Provider]configup.Provider{}
	for provider, release := range g.releases {
		providers[provider] = release.Provider
	}
	upgraded, more := g.tree.Upgrade(providers)
	return upgraded, append(diags, more...)
}

// add takes a group's files. Another group may have had one of them too: a template, or the target of a symbolic link.
func (r *Result) add(upgraded *configup.Result) hcl.Diagnostics {
	for _, f := range upgraded.Files {
		i := slices.IndexFunc(r.Files, func(other configup.File) bool { return other.Name == f.Name })
		if i < 0 {
			r.Files = append(r.Files, f)
		} else if !bytes.Equal(r.Files[i].After, f.After) {
			return diag.Errorf("Cannot upgrade a shared file", "Two roots need %s upgraded in different ways. Give each its own copy first.", f.Name)
		}
	}
	for _, todo := range upgraded.Todos {
		if !slices.Contains(r.Todos, todo) {
			r.Todos = append(r.Todos, todo)
		}
	}
	return nil
}
