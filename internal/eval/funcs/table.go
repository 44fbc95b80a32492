// Package funcs has the built-in functions of the language.
package funcs

import (
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Options say what the functions that look outside their arguments see.
type Options struct {
	// Dir is what the file functions read from.
	Dir workdir.Dir
	// Env gives the home directory.
	Env environ.Env
	// Dialect decides what a template may do.
	Dialect config.Dialect
	// ImpureUnknown makes timestamp, uuid and bcrypt unknown, as they are until the apply.
	ImpureUnknown bool
	// PlanTime is the result of plantimestamp, which is unknown if this is zero.
	PlanTime time.Time
	// CheckResult, if set, is given each known result of a function that reads files, without marks.
	// Its error fails the call, so that an apply can refuse a file that has changed since the plan.
	CheckResult func(name string, args []cty.Value, result cty.Value) error
	// ProviderFunction, if set, finds a function such as "provider::time::rfc3339_parse" that a template calls.
	ProviderFunction func(name string) (function.Function, bool)
}

type table = map[string]function.Function

// Table gives every built-in function, by its name and as core::NAME. The caller may add to the map.
func Table(options Options) map[string]function.Function {
	all := maps.Clone(guardedPure())
	for name, fn := range options.functions(all) {
		fn = guarded(name, options.checked(name, fn))
		all[name], all["core::"+name] = fn, fn
	}
	return all
}

var guardedPure = sync.OnceValue(func() table {
	all := table{}
	for _, group := range []table{pure(), removed()} {
		for name, fn := range group {
			fn = guarded(name, fn)
			all[name], all["core::"+name] = fn, fn
		}
	}
	return all
})

// pure has the functions whose result depends on their arguments alone.
func pure() table {
	return merged(fromLibraries(), stringFunctions(), collectionFunctions(), conversionFunctions(),
		markFunctions(), encodingFunctions(), cryptoFunctions(), networkFunctions(), timeFunctions(), openTofuFunctions())
}

// functions has the others. Templates call the functions in all.
func (o Options) functions(all table) table {
	return merged(o.fileFunctions(), o.impureFunctions(), o.templateFunctions(all))
}

func merged(groups ...table) table {
	all := table{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return all
}

func fromLibraries() table {
	return table{
		"abs":             stdlib.AbsoluteFunc,
		"can":             tryfunc.CanFunc,
		"ceil":            stdlib.CeilFunc,
		"chomp":           stdlib.ChompFunc,
		"chunklist":       stdlib.ChunklistFunc,
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        stdlib.ContainsFunc,
		"csvdecode":       stdlib.CSVDecodeFunc,
		"element":         stdlib.ElementFunc,
		"flatten":         stdlib.FlattenFunc,
		"floor":           stdlib.FloorFunc,
		"format":          stdlib.FormatFunc,
		"formatdate":      stdlib.FormatDateFunc,
		"formatlist":      stdlib.FormatListFunc,
		"indent":          stdlib.IndentFunc,
		"join":            stdlib.JoinFunc,
		"jsondecode":      stdlib.JSONDecodeFunc,
		"jsonencode":      stdlib.JSONEncodeFunc,
		"keys":            stdlib.KeysFunc,
		"log":             stdlib.LogFunc,
		"lower":           stdlib.LowerFunc,
		"max":             stdlib.MaxFunc,
		"merge":           stdlib.MergeFunc,
		"min":             stdlib.MinFunc,
		"parseint":        stdlib.ParseIntFunc,
		"pow":             stdlib.PowFunc,
		"range":           stdlib.RangeFunc,
		"regex":           stdlib.RegexFunc,
		"regexall":        stdlib.RegexAllFunc,
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      stdlib.SetProductFunc,
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"signum":          stdlib.SignumFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"split":           stdlib.SplitFunc,
		"strrev":          stdlib.ReverseFunc,
		"substr":          stdlib.SubstrFunc,
		"timeadd":         stdlib.TimeAddFunc,
		"title":           stdlib.TitleFunc,
		"trim":            stdlib.TrimFunc,
		"trimprefix":      stdlib.TrimPrefixFunc,
		"trimspace":       stdlib.TrimSpaceFunc,
		"trimsuffix":      stdlib.TrimSuffixFunc,
		"try":             tryfunc.TryFunc,
		"upper":           stdlib.UpperFunc,
		"values":          stdlib.ValuesFunc,
		"yamldecode":      ctyyaml.YAMLDecodeFunc,
		"yamlencode":      ctyyaml.YAMLEncodeFunc,
		"zipmap":          stdlib.ZipmapFunc,
	}
}

// removed has the functions of old configurations, which only say what replaces them.
func removed() table {
	return table{
		"list": refusal("this function no longer exists: write tolist([...]). " + config.MigrateHint),
		"map":  refusal("this function no longer exists: write tomap({...}). " + config.MigrateHint),
	}
}
