package planjson

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
)

type invocation struct {
	Address         string            `json:"address"`
	Type            string            `json:"type"`
	Name            string            `json:"name"`
	ConfigValues    jsontext.Value    `json:"config_values,omitzero"`
	ConfigSensitive jsontext.Value    `json:"config_sensitive,omitzero"`
	ConfigUnknown   jsontext.Value    `json:"config_unknown,omitzero"`
	ProviderName    string            `json:"provider_name"`
	Lifecycle       *lifecycleTrigger `json:"lifecycle_action_trigger,omitzero"`
	Invoke          *struct{}         `json:"invoke_action_trigger,omitzero"`
}

type lifecycleTrigger struct {
	Resource string `json:"triggering_resource_address"`
	Event    string `json:"action_trigger_event"`
	Block    int    `json:"action_trigger_block_index"`
	Index    int    `json:"actions_list_index"`
}

func (in Input) invocation(v *plan.Invocation) lazy[*invocation] {
	return func() (*invocation, error) {
		schema, err := in.Schemas.Resource(v.Provider.Provider, v.Action.Resource)
		if err != nil {
			return nil, err
		}
		value := tree.FromObject(v.Config, schema.Block)
		item := &invocation{
			Address: v.Action.String(), Type: v.Action.Resource.Type, Name: v.Action.Resource.Name, ProviderName: v.Provider.Provider.String(),
			ConfigValues: value.JSON(), ConfigSensitive: value.SensitiveJSON(), ConfigUnknown: value.UnknownJSON(),
		}
		if t := v.Trigger; v.IsTriggered() {
			item.Lifecycle = &lifecycleTrigger{t.Resource.String(), t.Event.InJSON(), t.Block, t.Index}
		} else {
			item.Invoke = &struct{}{}
		}
		return item, nil
	}
}

type configAction struct {
	Address           string `json:"address"`
	Type              string `json:"type"`
	Name              string `json:"name"`
	ProviderConfigKey string `json:"provider_config_key"`
	repetition
}

func configActions(c *config.Config) []configAction {
	var actions []configAction
	for _, addr := range slices.SortedFunc(maps.Keys(c.Module.Actions), addrs.Resource.Compare) {
		block := c.Module.Actions[addr]
		actions = append(actions,
			configAction{addr.String(), addr.Type, addr.Name, providerKey(c.Path, block.ProviderRef), newRepetition(block.Repetition)})
	}
	return actions
}
