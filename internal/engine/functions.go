package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/tfproto"
)

// functions gives, for each module, the context with the functions that it can call.
func (r *run) functions(ctx context.Context) func(*config.Module) *hcl.EvalContext {
	options := funcs.Options{
		Dir: r.Dir, Env: r.Env, Dialect: r.Config.Dialect(), PlanTime: r.planTime, CheckResult: r.results.check,
		ImpureUnknown: r.mode == validating || r.mode.plans(),
	}
	builtIn := &hcl.EvalContext{Functions: funcs.Table(options)}
	if !r.providerFunctions {
		return func(*config.Module) *hcl.EvalContext { return builtIn }
	}
	contexts := map[*config.Module]*hcl.EvalContext{}
	for c := range r.Config.All() {
		if contexts[c.Module] != nil {
			continue
		}
		contexts[c.Module] = builtIn
		if provided := r.providedFunctions(ctx, c.Module); len(provided) > 0 {
			options.ProviderFunction = func(name string) (function.Function, bool) {
				found, ok := provided[name]
				return found, ok
			}
			contexts[c.Module] = &hcl.EvalContext{Functions: funcs.Table(options)}
			maps.Copy(contexts[c.Module].Functions, provided)
		}
	}
	return func(module *config.Module) *hcl.EvalContext { return contexts[module] }
}

// providedFunctions gives the functions of the providers that a module requires by name.
// OpenTofu lets a call name an alias too. A function depends on its arguments alone, so that changes nothing.
func (r *run) providedFunctions(ctx context.Context, module *config.Module) map[string]function.Function {
	provided := map[string]function.Function{}
	for localName, required := range module.RequiredProviders {
		if schema := r.schemas[required.Provider]; schema != nil {
			for name, signature := range schema.Functions {
				fn := r.providedFunction(ctx, required.Provider, name, signature)
				provided["provider::"+localName+"::"+name] = fn
				for _, alias := range module.AliasesOf(localName) {
					provided["provider::"+localName+"::"+alias+"::"+name] = fn
				}
			}
		}
	}
	return provided
}

func (r *run) providedFunction(ctx context.Context, addr addrs.Provider, name string, signature *tfproto.Function) function.Function {
	parameter := func(p tfproto.Parameter) function.Parameter {
		return function.Parameter{
			Name: p.Name, Type: p.Type, AllowNull: p.AllowNull, AllowUnknown: p.AllowUnknown, AllowDynamicType: p.AllowNull || p.AllowUnknown,
		}
	}
	spec := &function.Spec{Description: signature.Text, Type: function.StaticReturnType(signature.Return)}
	for _, p := range signature.Parameters {
		spec.Params = append(spec.Params, parameter(p))
	}
	if signature.Variadic != nil {
		spec.VarParam = new(parameter(*signature.Variadic))
	}
	spec.Impl = func(args []cty.Value, result cty.Type) (cty.Value, error) {
		for i, arg := range args {
			taken := spec.VarParam
			if i < len(spec.Params) {
				taken = &spec.Params[i]
			}
			if !taken.AllowUnknown && !arg.IsWhollyKnown() {
				return cty.UnknownVal(result), nil
			}
		}
		provider, diags := r.Pool.Unconfigured(ctx, addr)
		if diags.HasErrors() {
			return cty.NilVal, diags
		}
		value, err := provider.CallFunction(ctx, name, args)
		if err != nil {
			return cty.NilVal, err
		}
		return value, r.results.check(addr.String()+"::"+name, args, value)
	}
	return funcs.Discreet(function.New(spec))
}

// functionResults notices when a function that must give the same result twice does not,
// as when a file changes between the plan and the apply. A nil one notices nothing.
type functionResults struct {
	mu     sync.Mutex
	hashes map[string]string
	// fixed results are a plan's, and only read.
	fixed bool
}

var errChangedResult = errors.New("the result differs from the one that the plan was made with; plan again")

func (f *functionResults) check(name string, args []cty.Value, result cty.Value) error {
	all := cty.TupleVal(append([]cty.Value{cty.StringVal(name)}, args...))
	if f == nil || !all.IsWhollyKnown() || !result.IsWhollyKnown() {
		return nil
	}
	call, err := digest(all)
	if err != nil {
		return err
	}
	outcome, err := digest(result)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if known, ok := f.hashes[call]; ok && known != outcome {
		return errChangedResult
	}
	if !f.fixed {
		if f.hashes == nil {
			f.hashes = map[string]string{}
		}
		f.hashes[call] = outcome
	}
	return nil
}

func digest(value cty.Value) (string, error) {
	value, _ = value.UnmarkDeep()
	data, err := msgpack.Marshal(value, cty.DynamicPseudoType)
	if err != nil {
		return "", fmt.Errorf("the call cannot be recorded: %w", err)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), nil
}
