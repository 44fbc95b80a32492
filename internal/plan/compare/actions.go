package compare

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

type invocation struct {
	Address   string         `json:"address"`
	Provider  string         `json:"provider_name"`
	Config    jsontext.Value `json:"config_values"`
	Unknown   jsontext.Value `json:"config_unknown"`
	Sensitive jsontext.Value `json:"config_sensitive"`
	Trigger   *struct {
		Resource string `json:"triggering_resource_address"`
		Event    string `json:"action_trigger_event"`
		Block    int    `json:"action_trigger_block_index"`
		Index    int    `json:"actions_list_index"`
	} `json:"lifecycle_action_trigger"`
}

// byCause names each invocation by its action and by what has it run.
func byCause(invocations []*invocation) map[string]*invocation {
	named := make(map[string]*invocation, len(invocations))
	for _, v := range invocations {
		if v == nil {
			continue
		}
		name := v.Address
		if t := v.Trigger; t != nil {
			name += fmt.Sprintf(" (%s of %s, trigger %d, action %d)", t.Event, t.Resource, t.Block, t.Index)
		}
		named[name] = v
	}
	return named
}

func (d *differences) invocation(theirs, ours *invocation) {
	invoked := map[bool]string{true: "invoke"}
	d.note("action", invoked[theirs != nil], invoked[ours != nil])
	if theirs == nil || ours == nil {
		return
	}
	d.note("provider", withoutRegistry(theirs.Provider), withoutRegistry(ours.Provider))
	d.values("config", sides{newSide(theirs.Config, theirs.Unknown, theirs.Sensitive), newSide(ours.Config, ours.Unknown, ours.Sensitive)})
}
