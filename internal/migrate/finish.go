package migrate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// repair gives an object what only a plan can tell that it lacks, and says what that was. It gives nothing if it lacks nothing.
// The object is the plan's, which its provider has upgraded.
type repair func(proof *operation.Plan, change *plan.Change, object *statefile.Object) (detail string)

// finishState finishes the upgrade of the state that was planned from, and reports whether it had to.
func (r *root) finishState(ctx context.Context, proof *operation.Plan, repair repair) (saved bool, diags hcl.Diagnostics) {
	planned := r.selectedState()
	if planned == nil || planned.kept == nil {
		return false, nil
	}
	repaired := map[addrs.AbsResourceInstance]*statefile.Object{}
	var notes []stateup.Note
	for _, c := range proof.Data.Changes {
		if !c.Has(plan.Update) && !c.IsReplace() || c.Import != nil || c.PrevAddr != c.Addr || c.Reason == plan.ReplaceBecauseTainted {
			continue
		}
		object := *proof.Data.PriorState.Object(c.Addr, "")
		if detail := repair(proof, c, &object); detail != "" {
			repaired[c.Addr], notes = &object, append(notes, stateup.Note{Kind: stateup.Repaired, Address: c.Addr.String(), Detail: detail})
		}
	}
	if notes == nil {
		return false, nil
	}
	session, diags := r.manager.Open(ctx, migrationRequest(planned.workspace, r.backend.record))
	if diags.HasErrors() {
		return false, diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	if originals.Hash(session.Stored()) != planned.kept.Written {
		return false, diags
	}
	state, result := session.State(), &r.result.States[planned.position]
	for addr, object := range repaired {
		state.SetObject(addr, "", state.Resources[addr.Abs()].Provider, object)
	}
	result.Notes = append(result.Notes, notes...)
	diags = append(diags, r.saveState(ctx, session, state, planned.kept)...)
	return !diags.HasErrors(), diags
}

// selectedState gives the state of the selected workspace, or nil.
func (r *root) selectedState() *migratingState {
	workspace, _ := r.manager.WorkspaceName() // The plan has checked it.
	if i := slices.IndexFunc(r.states, func(s *migratingState) bool { return s.workspace == workspace }); i >= 0 {
		return r.states[i]
	}
	return nil
}

// lostInRenames follows the rules that rename for an object that had to stay flat: its provider's migrations drop the old names.
func (r *root) lostInRenames(proof *operation.Plan, c *plan.Change, object *statefile.Object) string {
	provider, stored := c.Provider.Provider, r.selectedState().upgraded.Object(c.Addr, "")
	if stored == nil || r.group.releases[provider] == nil {
		return ""
	}
	schema := proof.Schemas[provider].Resource(addrs.Managed, c.Addr.Resource.Type)
	before, _ := c.Before.UnmarkDeep()
	attributes := jsonscan.Object(object.Attributes)
	var renamed []string
	for _, rule := range r.rules.Rules(provider, r.group.releases[provider].Version, addrs.Managed, c.Addr.Resource.Type) {
		text, had := stored.Flat[rule.Attribute]
		if rule.Action != changes.Renamed || !had || !schema.Type.HasAttribute(rule.To) || !before.GetAttr(rule.To).IsNull() {
			continue
		}
		// JSON with a string converts as flatmap does.
		encoded, ty := jsonscan.AppendText(nil, text), schema.Type.AttributeType(rule.To)
		if value, err := ctyjson.Unmarshal(encoded, ty); err == nil {
			attributes[rule.To], _ = ctyjson.Marshal(value, ty) // It has that type.
			renamed = append(renamed, rule.Attribute+" is now "+rule.To)
		}
	}
	if renamed != nil {
		object.Attributes = jsonscan.JoinObject(attributes)
	}
	return strings.Join(renamed, ", ")
}

// sensitiveMarks records which values came from sensitive ones. A plan shows an object without that as an update that changes no value.
func sensitiveMarks(_ *operation.Plan, c *plan.Change, object *statefile.Object) string {
	before, _ := c.Before.UnmarkDeep()
	after, paths := marks.Split(c.After)
	if !slices.Equal(c.Ops, []plan.Op{plan.Update}) || !before.RawEquals(after) {
		return ""
	}
	object.SensitivePaths = paths
	return "what it has from sensitive values is marked as sensitive"
}

// addedDefaults stores the default of each attribute that the old provider did not have: one that neither the
// state nor the configuration has a value for, and that the provider plans one for. A refresh corrects it if it can.
func addedDefaults(proof *operation.Plan, c *plan.Change, object *statefile.Object) string {
	schema := proof.Schemas[c.Provider.Provider].Resource(addrs.Managed, c.Addr.Resource.Type)
	block := proof.Config.Resource(c.Addr.Config())
	if block == nil || block.Body == nil {
		return ""
	}
	before, _ := c.Before.UnmarkDeep()
	after, _ := c.After.UnmarkDeep()
	attributes := jsonscan.Object(object.Attributes)
	var added []string
	for _, name := range slices.Sorted(maps.Keys(schema.Block.Attributes)) {
		if !before.GetAttr(name).IsNull() || sets(block.Body, name) {
			continue
		}
		attribute := schema.Block.Attributes[name]
		value := defaultOf(attribute, after.GetAttr(name), c.IsReplace())
		if !value.IsNull() {
			if encoded, err := ctyjson.Marshal(value, attribute.Type); err == nil {
				attributes[name], added = encoded, append(added, name)
			}
		}
	}
	if added == nil {
		return ""
	}
	object.Attributes = jsonscan.JoinObject(attributes)
	return "it gets the provider's default for what the old state lacks: " + strings.Join(added, ", ")
}

// defaultOf gives null if the planned value tells of no default.
func defaultOf(attribute *tfproto.Attribute, planned cty.Value, ofSuccessor bool) cty.Value {
	ty := attribute.Type
	switch {
	case planned.IsWhollyKnown() && attribute.Optional:
		return planned
	case planned.IsKnown() || ofSuccessor || !ty.IsCollectionType() || ty.HasDynamicTypes():
		return cty.NullVal(ty)
	// Providers of the old SDK plan to compute every collection that is null, as tags_all is.
	case ty.IsMapType():
		return cty.MapValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	}
	return cty.ListValEmpty(ty.ElementType())
}

func sets(body hcl.Body, name string) bool {
	content, _, diags := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	// An attribute may be written as blocks.
	blocks, _, _ := body.PartialContent(&hcl.BodySchema{
		Blocks: []hcl.BlockHeaderSchema{{Type: name}, {Type: "dynamic", LabelNames: []string{"type"}}},
	})
	return diags.HasErrors() || content.Attributes[name] != nil ||
		slices.ContainsFunc(blocks.Blocks, func(b *hcl.Block) bool { return b.Type == name || b.Labels[0] == name })
}
