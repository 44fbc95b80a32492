package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

func isQueryFile(name string) bool {
	return strings.HasSuffix(name, ".tfquery.hcl") || strings.HasSuffix(name, ".tfquery.json")
}

// queryFiles picks them from a directory's files.
func queryFiles(names []string) []string {
	var picked []string
	for _, name := range names {
		if isQueryFile(name) && !strings.HasPrefix(name, ".") {
			picked = append(picked, name)
		}
	}
	return picked
}

// schemaOfFile gives the blocks that a file can have. Those of a query file join the root module's.
func schemaOfFile(name string) *hcl.BodySchema {
	if isQueryFile(name) {
		return schema("", "list type name", "provider name", "variable name", "locals")
	}
	return fileSchema()
}

// listBlock decodes a list block as a Resource whose body is that of its config block.
func (d *decoder) listBlock(block *hcl.Block) {
	content := d.content(block.Body, schema("count for_each provider include_resource limit", "config"))
	r := &Resource{
		Addr:            addrs.Resource{Mode: addrs.List, Type: block.Labels[0], Name: block.Labels[1]},
		Repetition:      d.repetition(content),
		IncludeResource: expression(content, "include_resource"),
		Limit:           expression(content, "limit"),
		Range:           block.DefRange,
		TypeRange:       block.LabelRanges[0],
	}
	d.setConfigBlock(r, block.Body)
	d.checkName("resource type", r.Addr.Type, block.LabelRanges[0])
	d.checkName("list block", r.Addr.Name, block.LabelRanges[1])
	if content.Attributes["provider"] == nil {
		d.errorf(block.DefRange, `Missing "provider" attribute`,
			"A list block names its provider, as in provider = %s.", r.Addr.ImpliedProvider())
	}
	r.ProviderRef, r.Provider = d.providerOf(r.Addr, content.Attributes["provider"], r.TypeRange)
	if first := d.module.Resources[r.Addr]; first != nil {
		d.duplicate("list block", r.Addr.String(), first.Range, r.Range)
	} else {
		d.module.Resources[r.Addr] = r
	}
}

// Lists gives the addresses of the list blocks, in no order. Only a root module that was loaded for a query has any.
func (m *Module) Lists() []addrs.Resource {
	var lists []addrs.Resource
	for addr := range m.Resources {
		if addr.Mode == addrs.List {
			lists = append(lists, addr)
		}
	}
	return lists
}
