package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/statefile"
)

// providerChoice is the expression that chooses an instance of a provider block for the instances of a resource block.
type providerChoice struct {
	// key is nil for a block that is being generated.
	key hcl.Expression
	// call is the module whose block has the key in its providers. It is the root if the resource's own block has it.
	call addrs.Module
}

// providerChoice follows a block's provider up through the module blocks that pass it.
func (r *run) providerChoice(node *graph.Node) providerChoice {
	block := r.outline.Resource(node.Addr()).Config
	choice, alias := providerChoice{key: block.ProviderKey}, block.ProviderRef.Alias
	for c := r.Config.Descendant(node.Module); c.Path != node.Provider.Module; c = c.Parent {
		for _, passed := range slices.Backward(c.Call.Providers) {
			if passed.InChild.Alias == alias && c.Parent.Module.ProviderFor(passed.InParent.LocalName) == node.Provider.Provider {
				choice, alias = providerChoice{passed.Key, c.Path}, passed.InParent.Alias
				break
			}
		}
	}
	return choice
}

// fromAddress gives the key without a scope, which it can if that is a literal or each.key.
func (c providerChoice) fromAddress(addr addrs.AbsResourceInstance) (addrs.InstanceKey, bool) {
	if c.key == nil {
		return addrs.InstanceKey{}, false
	}
	own := addr.Key
	if depth := len(c.call.Calls()); depth > 0 {
		own = addr.Module.Steps()[depth-1].Key
	}
	each := cty.ObjectVal(map[string]cty.Value{"key": own.Value(), "value": cty.DynamicVal})
	key, diags := c.evaluate(withEach(nil, each))
	return key, !diags.HasErrors()
}

func (c providerChoice) evaluate(scope *hcl.EvalContext) (addrs.InstanceKey, hcl.Diagnostics) {
	marked, diags := c.key.Value(scope)
	if diags.HasErrors() {
		return addrs.InstanceKey{}, diags
	}
	plain, _ := marked.UnmarkDeep()
	var problem string
	switch key, err := convert.Convert(plain, cty.String); {
	case marks.Sensitive.In(marked) || marks.Ephemeral.In(marked):
		problem = "The key is stored in the state, so it can be neither sensitive nor ephemeral."
	case plain.IsNull():
		problem = "The key is null, and must be a string."
	case err != nil:
		problem = "The key must be a string, not a " + plain.Type().FriendlyName() + "."
	case !key.IsKnown():
		problem = "The key depends on values that are known only after the apply, and the plan needs the provider before that."
	default:
		return addrs.StringKey(key.AsString()), diags
	}
	return addrs.InstanceKey{}, append(diags, &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: "Invalid provider instance key", Detail: problem,
		Subject: c.key.Range().Ptr(), Expression: c.key, EvalContext: scope,
	})
}

// scopeOfChoice gives the scope of the resource's block or of the module block, whichever has the key.
func (r *run) scopeOfChoice(c providerChoice, i *instance) *hcl.EvalContext {
	if c.call.IsRoot() {
		return i.scope()
	}
	module := i.module
	for module.Config.Path != c.call {
		module = module.Parent
	}
	call := r.outline.Module(c.call.Parent()).Calls[c.call.Call()]
	return module.Iteration.Scope(module.Parent.Scope(call.References))
}

func (k *kind) withKey(key addrs.InstanceKey) *kind {
	own := *k
	own.config.Key = key
	return &own
}

func (k *kind) refused(why hcl.Diagnostics) *kind {
	own := *k
	own.refusal = why
	return &own
}

const instanceNotPresent = "Provider instance not present"

// kindOfInstance gives a block's kind with the provider's instance that the configuration chooses for one of its own.
func (r *run) kindOfInstance(k *kind, i *instance) *kind {
	if k.family == nil {
		return k
	}
	choice := r.providerChoice(k.node)
	if choice.key == nil {
		return k.refused(diag.ErrorAt(i.block.Config.Range, instanceNotPresent,
			"%s has for_each, and only a resource block can choose one of its instances. Write that block for %s.", k.config, i.addr))
	}
	key, diags := choice.evaluate(r.scopeOfChoice(choice, i))
	if diags.HasErrors() {
		return k.refused(diags)
	}
	if !k.family.has(key) {
		name, _ := key.AsString()
		return k.refused(diag.ErrorAt(choice.key.Range(), instanceNotPresent,
			"%s needs %s, but the for_each of that provider block has no such key.%s",
			i.addr, k.config.Instance(key), diag.DidYouMean(name, k.family.keys())))
	}
	return k.withKey(key)
}

// kindOfStored is kindOfInstance for an object that has no instance in the configuration: only the state knows where it is.
func (p *planner) kindOfStored(k *kind, entry statefile.Entry) *kind {
	stored := p.madeBy(entry)
	if diags := p.checkStoredProvider(entry.Addr, stored, k.config); diags.HasErrors() {
		return k.refused(diags)
	}
	if k.family == nil {
		return k
	}
	return k.withKey(stored.Key)
}

// checkStoredProvider refuses to work on an object with a block that lacks the very instance that made it.
// Another may be another region or account, where the object would seem to be gone, or one of the same name be deleted.
func (r *run) checkStoredProvider(addr addrs.AbsResourceInstance, stored, block addrs.AbsProviderConfig) hcl.Diagnostics {
	f, keyed := r.families[block], stored.Key.Kind() != addrs.KindNone
	var cause string
	switch {
	case f == nil && !keyed, f != nil && stored.SameName(block) && f.has(stored.Key):
		return nil
	case !stored.SameName(block):
		cause = "its resource block now uses " + block.String() + ". Change the provider in one apply, and destroy the object in another"
	case f == nil:
		cause = "that provider block no longer has for_each. Put it back until the object has been destroyed"
	case !keyed:
		cause = "that provider block has for_each now. Destroy the object first, or apply once while it has an instance with a key"
	default:
		cause = "the for_each of that provider block no longer has the key. Put it back until the object has been destroyed"
	}
	return diag.About(diag.Errorf(instanceNotPresent,
		"%s was made with %s, but %s. To leave the object be, forget it with `tfhost state rm`.", addr, stored, cause), addr)
}

// madeBy gives the provider that an object is stored with. A move into a resource of another block does not change an instance.
func (p *planner) madeBy(entry statefile.Entry) addrs.AbsProviderConfig {
	block, key := entry.Provider, entry.Object.ProviderKey
	origin, moved := p.origins[entry.Addr]
	if moved && key.Kind() != addrs.KindNone && entry.Object == p.previous.Object(entry.Addr, entry.Deposed) {
		block = origin.Provider
	}
	return block.Instance(key)
}

// passesOver reports whether the import command starts no instance of a provider for the sake of an instance of a resource.
// It has no work on other managed objects, and a data source's key may be unknown until more has been imported.
func (p *planner) passesOver(k *kind, i *instance) bool {
	if p.mode != importing || k.family == nil || i.addr == p.request.adopt.to {
		return false
	}
	return i.addr.Resource.Mode == addrs.Managed || k.refusal != nil
}

func (p *planner) publishAsStored(i *instance) hcl.Diagnostics {
	if stored := p.previous.Object(i.addr, ""); stored != nil {
		i.publish(storedValue(stored, i.block.Schema))
	} else {
		i.publish(cty.UnknownVal(i.block.Schema.Type))
	}
	return nil
}

// warnOfLeavingBehind is for an object that seems to be gone only since another instance of the provider is asked about it.
func warnOfLeavingBehind(k *kind, i *instance, stored *statefile.Object, read *object) hcl.Diagnostics {
	if read == nil || !read.Value.IsNull() || stored.ProviderKey.Kind() == addrs.KindNone || stored.ProviderKey == k.config.Key {
		return nil
	}
	return diag.WarningAt(i.block.Config.Range, "Object may be left behind",
		"%s was made with the provider's instance %s, and %s, which it uses now, does not find it. "+
			"It is dropped from the state and not destroyed. To destroy it, do so before you change the key.",
		i.addr, stored.ProviderKey, k.config)
}
