package migrate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// repair gives an object what only a plan can tell that it lacks, and says what that was. It gives nothing if it lacks nothing.
type repair func(proof *operation.Plan, change *plan.Change, object *statefile.Object) (detail string)

// finishState finishes the upgrade of the state that was planned from, and reports whether it had to.
func (r *root) finishState(ctx context.Context, proof *operation.Plan, repair repair) (saved bool, diags hcl.Diagnostics) {
	changes := slices.DeleteFunc(slices.Clone(proof.Data.Changes), func(c *plan.Change) bool {
		return !c.Has(plan.Update) && !c.IsReplace() || c.Import != nil || c.PrevAddr != c.Addr || c.Reason == plan.ReplaceBecauseTainted
	})
	workspace, _ := r.manager.WorkspaceName() // The plan has checked it.
	i := slices.IndexFunc(r.states, func(s *migratingState) bool { return s.workspace == workspace })
	if len(changes) == 0 || i < 0 || r.states[i].kept == nil {
		return false, nil
	}
	session, diags := r.manager.Open(ctx, migrationRequest(workspace, r.backend.record))
	if diags.HasErrors() {
		return false, diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	if originals.Hash(session.Stored()) != r.states[i].kept.Written {
		return false, diags
	}
	state, result, repaired := session.State(), &r.result.States[r.states[i].position], false
	for _, c := range changes {
		object := *state.Object(c.Addr, "")
		if detail := repair(proof, c, &object); detail != "" {
			state.SetObject(c.Addr, "", state.Resources[c.Addr.Abs()].Provider, &object)
			result.Notes, repaired = append(result.Notes, stateup.Note{Kind: stateup.Repaired, Address: c.Addr.String(), Detail: detail}), true
		}
	}
	if repaired {
		diags = append(diags, r.saveState(ctx, session, state, r.states[i].kept)...)
	}
	return repaired && !diags.HasErrors(), diags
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

// addedDefaults stores the default of each argument that the old provider did not have: one that neither the
// state nor the configuration has a value for, and that the provider plans one for. A refresh corrects it if it can.
func addedDefaults(proof *operation.Plan, c *plan.Change, object *statefile.Object) string {
	schema := proof.Schemas[c.Provider.Provider].Resource(addrs.Managed, c.Addr.Resource.Type)
	block := proof.Config.Resource(c.Addr.Config())
	isFlat := object.Attributes == nil
	if !isFlat && object.SchemaVersion != schema.Version || block == nil || block.Body == nil {
		return ""
	}
	before, _ := c.Before.UnmarkDeep()
	after, _ := c.After.UnmarkDeep()
	defaults := map[string]cty.Value{}
	for name, attribute := range schema.Block.Attributes {
		_, inFlat := object.Flat[name]
		lacks := !inFlat && before.GetAttr(name).IsNull()
		if lacks && attribute.Optional && attribute.Type.IsPrimitiveType() && isSet(after.GetAttr(name)) && !sets(block.Body, name) {
			defaults[name] = after.GetAttr(name)
		}
	}
	if len(defaults) == 0 || store(object, defaults) != nil {
		return ""
	}
	return "it gets the provider's default for what the old state lacks: " + strings.Join(slices.Sorted(maps.Keys(defaults)), ", ")
}

// store adds scalars to an object. One that is still flat waits for its provider's own migrations.
func store(object *statefile.Object, scalars map[string]cty.Value) error {
	if object.Attributes == nil {
		object.Flat = maps.Clone(object.Flat)
		for name, value := range scalars {
			text, err := convert.Convert(value, cty.String)
			if err != nil {
				return err
			}
			object.Flat[name] = text.AsString()
		}
		return nil
	}
	attributes := jsonscan.Object(object.Attributes)
	for name, value := range scalars {
		encoded, err := ctyjson.Marshal(value, value.Type())
		if err != nil {
			return err
		}
		attributes[name] = encoded
	}
	object.Attributes = jsonscan.JoinObject(attributes)
	return nil
}

func isSet(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

func sets(body hcl.Body, name string) bool {
	content, _, diags := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return diags.HasErrors() || content.Attributes[name] != nil
}
