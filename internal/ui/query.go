package ui

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/style"
)

func (p *Printer) list(e tfhost.ListEvent) {
	switch {
	case p.stream && e.Stage == tfhost.StageStarted:
		p.emitListStart(e)
	case p.stream:
		p.emitListResults(e.List)
	case len(e.Objects) > 0:
		p.print(listTable(e.List))
	}
}

// listTable has a line for each object, and a blank one after them.
func listTable(list tfhost.List) string {
	identities, width := make([]string, len(list.Objects)), 0
	for n, object := range list.Objects {
		identities[n] = style.Clean(identityText(object.Identity))
		width = max(width, len(identities[n]))
	}
	var table strings.Builder
	for n, object := range list.Objects {
		fmt.Fprintf(&table, "%s   %-*s   %s\n", style.Clean(list.Addr.String()), width, identities[n], style.Clean(object.DisplayName))
	}
	return table.String() + "\n"
}

// identityText is such as "name=web,zone=<null>".
func identityText(identity cty.Value) string {
	members := tree.From(identity)
	pairs := make([]string, len(members.Keys))
	for n, name := range members.Keys {
		pairs[n] = name + "=" + identityPart(&members.Items[n])
	}
	return strings.Join(pairs, ",")
}

func identityPart(value *tree.Value) string {
	switch {
	case value.IsNull():
		return "<null>"
	case value.Kind != tree.List:
		return value.Text
	}
	parts := make([]string, len(value.Items))
	for n := range parts {
		parts[n] = identityPart(&value.Items[n])
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// EmptyLists names, for people, the lists that have found nothing.
func (p *Printer) EmptyLists(lists []tfhost.List) {
	var empty []string
	for _, list := range lists {
		if len(list.Objects) == 0 {
			empty = append(empty, list.Addr.String())
		}
	}
	if len(empty) > 0 && !p.stream {
		p.Styledf(style.Yellow, "Warning: list block(s) [%s] returned 0 results.\n\n", strings.Join(empty, ", "))
	}
}

type listJSON struct {
	Address string `json:"address"`
	Type    string `json:"resource_type"`
}

func encodeList(list tfhost.List) listJSON {
	return listJSON{list.Addr.String(), list.Addr.Resource.Type}
}

func optionalJSON(value cty.Value) json.RawMessage {
	if value == cty.NilVal || value.IsNull() {
		return nil
	}
	return json.RawMessage(tree.From(value).JSON())
}

func (p *Printer) emitListStart(e tfhost.ListEvent) {
	type start struct {
		listJSON
		Config    json.RawMessage `json:"input_config,omitempty"`
		Sensitive []string        `json:"sensitive_attribute_paths,omitempty"`
	}
	message := start{listJSON: encodeList(e.List), Config: optionalJSON(e.Config)}
	for _, path := range e.Hidden {
		message.Sensitive = append(message.Sensitive, "."+rules.FormatPath(path))
	}
	p.emit(struct {
		Header
		Start start `json:"list_start"`
	}{newHeader("list_start", message.Address+": Starting query..."), message})
}

func (p *Printer) emitListResults(list tfhost.List) {
	type found struct {
		listJSON
		DisplayName     string          `json:"display_name"`
		Identity        json.RawMessage `json:"identity"`
		IdentityVersion uint64          `json:"identity_version"`
		Object          json.RawMessage `json:"resource_object,omitempty"`
		ResourceBlock   string          `json:"config,omitempty"`
		ImportBlock     string          `json:"import_config,omitempty"`
	}
	type complete struct {
		listJSON
		Total int `json:"total"`
	}
	of := encodeList(list)
	for _, o := range list.Objects {
		p.emit(struct {
			Header
			Found found `json:"list_resource_found"`
		}{
			newHeader("list_resource_found", of.Address+": Result found"),
			found{of, o.DisplayName, optionalJSON(o.Identity), o.IdentityVersion, optionalJSON(o.Value), o.ResourceBlock, o.ImportBlock},
		})
	}
	p.emit(struct {
		Header
		Complete complete `json:"list_complete"`
	}{newHeader("list_complete", of.Address+": List complete"), complete{of, len(list.Objects)}})
}
