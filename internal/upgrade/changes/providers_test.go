package changes

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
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
		if rule.Provider == "hashicorp/aws" && !testenv.IsFull() {
			continue
		}
		if schemas[rule.Provider] == nil {
			schemas[rule.Provider] = realSchema(t, path.Base(rule.Provider))
		}
		for _, name := range rule.Types {
			mode := addrs.Managed
			typeName, isData := strings.CutPrefix(name, "data.")
			if isData {
				mode = addrs.Data
			}
			schema := schemas[rule.Provider].Resource(mode, typeName)
			for _, other := range (Catalog{}).Rules(addrs.ImpliedProvider(addrs.TerraformRegistry, path.Base(rule.Provider)), "", mode, typeName) {
				if other.Action == Retyped && schema == nil {
					schema = schemas[rule.Provider].Resource(mode, other.To)
				}
			}
			if name == ProviderBlock {
				schema = schemas[rule.Provider].Config
			}
			if isAboutType := rule.Action == Advice && rule.Attribute == ""; isAboutType != (schema == nil) || schema != nil && !fits(rule, schema) {
				t.Errorf("the rule %s %q does not fit the schema of %s", rule.Action, rule.Attribute, name)
			}
		}
	}
}

func fits(rule Rule, schema *tfproto.Schema) bool {
	for {
		outer, rest, isNested := strings.Cut(rule.Attribute, ".")
		if !isNested {
			break
		}
		inner := &tfproto.Block{Attributes: map[string]*tfproto.Attribute{}}
		if nested := schema.Block.Blocks[outer]; nested != nil {
			inner = &nested.Block
		} else if schema.Block.Attributes[outer] == nil {
			return false
		} else {
			for name, ty := range schema.Block.Attributes[outer].Type.ElementType().AttributeTypes() {
				inner.Attributes[name] = &tfproto.Attribute{Type: ty, Optional: true}
			}
		}
		rule.Attribute, schema = rest, &tfproto.Schema{Block: inner, Type: inner.ImpliedType()}
	}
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
	case Replaced:
		return attribute == nil && schema.Type.HasAttribute(rule.To)
	case Redefined:
		return attribute != nil && (rule.To == "" || schema.Type.HasAttribute(rule.To))
	case BoolWord:
		return hasString(schema.Block, rule.Attribute)
	case Retyped:
		return true
	case Advice:
		// Some are for what was a block, or was gone for a few releases.
		return schema.Block.Blocks[rule.Attribute] == nil || strings.Contains(rule.Versions, "<")
	case Repointed:
		return (attribute == nil || !attribute.Optional && !attribute.Required) && schema.Type.HasAttribute(rule.To)
	case Rewritten:
		written := regexp.MustCompile(`^(?:dynamic ")?(\w+)`).FindStringSubmatch(rule.With)[1]
		return attribute == nil && schema.Type.HasAttribute(written)
	case ReadOnly:
		return attribute != nil && !attribute.Optional && !attribute.Required
	case Default:
		if attribute == nil || attribute.Required {
			return false
		}
		_, err := ctyjson.Unmarshal(rule.Value, attribute.Type)
		return err == nil
	default:
		return attribute != nil
	}
}

func hasString(block *tfproto.Block, name string) bool {
	for _, nested := range block.Blocks {
		if hasString(&nested.Block, name) {
			return true
		}
	}
	return block.Attributes[name] != nil && block.Attributes[name].Type == cty.String
}
