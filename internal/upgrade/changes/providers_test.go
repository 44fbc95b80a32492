package changes

import (
	"path"
	"strings"
	"testing"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/tfproto"
)

func realSchema(t *testing.T, name string) *tfproto.ProviderSchema {
	provider, err := tfproto.Start(t.Context(), tfproto.Command{Path: testenv.Provider(t, name), Dir: t.TempDir(), Env: testenv.Env(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	schema, diags := provider.Schema(t.Context())
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return schema
}

func TestRulesFitTheRealProviders(t *testing.T) {
	schemas := map[string]*tfproto.ProviderSchema{}
	for _, rule := range loadCatalog().Rules {
		if schemas[rule.Provider] == nil {
			schemas[rule.Provider] = realSchema(t, path.Base(rule.Provider))
		}
		for _, name := range rule.Types {
			mode := addrs.Managed
			typeName, isData := strings.CutPrefix(name, "data.")
			if isData {
				mode = addrs.Data
			}
			if schema := schemas[rule.Provider].Resource(mode, typeName); schema == nil || !fits(rule, schema) {
				t.Errorf("the rule %s %q does not fit the schema of %s", rule.Action, rule.Attribute, name)
			}
		}
	}
}

func fits(rule Rule, schema *tfproto.Schema) bool {
	attribute := schema.Block.Attributes[rule.Attribute]
	switch rule.Action {
	case Empty:
		return rule.Attribute == "" || schema.Block.Blocks[rule.Attribute] != nil
	case RaiseVersion:
		return schema.Version > 0
	case Removed:
		return attribute == nil && (rule.To == "" || schema.Type.HasAttribute(rule.To))
	case Renamed:
		return schema.Type.HasAttribute(rule.To)
	case ReadOnly:
		return attribute != nil && !attribute.Optional && !attribute.Required
	case Default:
		if attribute == nil || !attribute.Computed {
			return false // Only a computed attribute can have a default.
		}
		_, err := ctyjson.Unmarshal(rule.Value, attribute.Type)
		return err == nil
	default:
		return attribute != nil
	}
}
