package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/statefile"
)

// State writes every object of a state, and its outputs. It writes nothing if an object does not fit its schema.
func State(out io.Writer, state *statefile.State, schemas plan.Schemas, options Options) error {
	p := &printer{out: out, colors: options.Colors, margin: noSigns}
	if len(state.Resources)+len(state.Outputs) == 0 {
		p.write("The state is empty.\n")
	}
	entries := inModuleOrder(state)
	for i, e := range entries {
		if i > 0 {
			p.write("\n")
		}
		if i > 0 && e.Addr.Module != entries[i-1].Addr.Module {
			p.write("\n")
		}
		if err := p.storedObject(e, schemas, options); err != nil {
			return err
		}
	}
	if len(state.Outputs) > 0 {
		p.write("\n\nOutputs:\n")
		for _, name := range slices.Sorted(maps.Keys(state.Outputs)) {
			output := state.Outputs[name]
			value := tree.From(output.Value)
			value.Sensitive = output.Sensitive && !options.ShowSensitive
			n := compareTyped(pair{before: value, after: value}, output.Value.Type())
			p.assignment(attributeLabel(name), 0, n, 0, mode{unfold: true})
		}
		p.write("\n")
	}
	return p.flush()
}

// Object writes one object of a state.
func Object(out io.Writer, e statefile.Entry, schemas plan.Schemas, options Options) error {
	p := &printer{out: out, colors: options.Colors, margin: noSigns}
	if err := p.storedObject(e, schemas, options); err != nil {
		return err
	}
	return p.flush()
}

// inModuleOrder puts each module's objects just before those of the modules that it calls.
func inModuleOrder(state *statefile.State) []statefile.Entry {
	entries := slices.Collect(state.Entries())
	slices.SortStableFunc(entries, func(a, b statefile.Entry) int {
		if a.Addr.Module == b.Addr.Module {
			return 0
		}
		return slices.CompareFunc(a.Addr.Module.Steps(), b.Addr.Module.Steps(), func(a, b addrs.ModuleStep) int {
			return strings.Compare(a.Call+a.Key.String(), b.Call+b.Key.String())
		})
	})
	return entries
}

func (p *printer) storedObject(e statefile.Entry, schemas plan.Schemas, options Options) error {
	schema, err := schemas.Resource(e.Provider.Provider, e.Addr.Resource)
	if err != nil {
		return err
	}
	value, err := tree.FromState(e.Object, schema)
	if err != nil {
		return fmt.Errorf("%s cannot be shown: %w", e.Addr, err)
	}
	value = options.shown(value)
	p.write("# ", style.Clean(e.Addr.String()), ":")
	if e.Deposed != "" {
		p.write(" (deposed object ", style.Clean(string(e.Deposed)), ")")
	} else if e.Object.Tainted {
		p.write(" (tainted)")
	}
	p.write("\n")
	p.blockHeader(e.Addr.Resource)
	p.node(compareBlock(pair{before: value, after: value}, schema.Block), 0, mode{unfold: true})
	p.write("\n")
	return nil
}
