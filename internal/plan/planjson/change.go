package planjson

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
)

type resourceChange struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address,omitzero"`
	ModuleAddress   string `json:"module_address,omitzero"`
	instance
	Deposed      string      `json:"deposed,omitzero"`
	Change       change      `json:"change"`
	ActionReason plan.Reason `json:"action_reason,omitzero"`
}

type change struct {
	Actions         []string         `json:"actions"`
	Before          jsontext.Value   `json:"before"`
	After           jsontext.Value   `json:"after,omitzero"`
	AfterUnknown    jsontext.Value   `json:"after_unknown"`
	BeforeSensitive jsontext.Value   `json:"before_sensitive"`
	AfterSensitive  jsontext.Value   `json:"after_sensitive"`
	ReplacePaths    []jsontext.Value `json:"replace_paths,omitzero"`
	Importing       *importing       `json:"importing,omitzero"`
	GeneratedConfig string           `json:"generated_config,omitzero"`
	BeforeIdentity  jsontext.Value   `json:"before_identity,omitzero"`
	AfterIdentity   jsontext.Value   `json:"after_identity,omitzero"`
}

type importing struct {
	ID       string         `json:"id,omitzero"`
	Identity jsontext.Value `json:"identity,omitzero"`
}

func (in Input) resourceChange(c *plan.Change) lazy[*resourceChange] {
	return func() (*resourceChange, error) {
		if isOpening(c) {
			return openingChange(c), nil
		}
		schema, err := in.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)
		if err != nil {
			return nil, err
		}
		item := &resourceChange{
			Address: c.Addr.String(), ModuleAddress: c.Addr.Module.String(), instance: newInstance(c.Addr, c.Provider.Provider),
			Deposed: string(c.Deposed), ActionReason: c.Reason,
			Change: objectChange(c, tree.FromObject(c.Before, schema.Block), tree.FromObject(c.After, schema.Block)),
		}
		if c.Moved() {
			item.PreviousAddress = c.PrevAddr.String()
		}
		return item, nil
	}
}

func objectChange(c *plan.Change, before, after *tree.Value) change {
	item := change{
		Actions: c.Action().Words(), Before: before.JSON(), After: known(after), AfterUnknown: unknowns(after, "{}"),
		BeforeSensitive: before.SensitiveJSON(), AfterSensitive: after.SensitiveJSON(), GeneratedConfig: c.GeneratedConfig,
		BeforeIdentity: optional(c.BeforeIdentity), AfterIdentity: optional(c.AfterIdentity),
	}
	for _, path := range c.ReplacePaths {
		item.ReplacePaths = append(item.ReplacePaths, tree.FromPath(path).JSON())
	}
	if c.Import != nil {
		item.Importing = &importing{c.Import.ID, optional(c.Import.Identity)}
	}
	return item
}

// isPlannedTwice reports whether a replacement was first planned as an update.
func isPlannedTwice(c *plan.Change) bool {
	return c.IsReplace() && c.Reason != plan.ReplaceBecauseTainted
}

func outputChange(o *plan.OutputChange) change {
	after, sensitive := tree.From(o.After), jsontext.Value(strconv.FormatBool(o.Sensitive()))
	return change{
		Actions: o.Action().Words(), Before: tree.From(o.Before).JSON(), After: known(after),
		AfterUnknown: unknowns(after, "false"), BeforeSensitive: sensitive, AfterSensitive: sensitive,
	}
}

func unknowns(value *tree.Value, none string) jsontext.Value {
	if value.WhollyKnown() {
		return jsontext.Value(none)
	}
	return value.UnknownJSON()
}
