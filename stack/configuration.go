package stack

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

type block = map[string]json.RawMessage

// document is a stack on its way to Terraform's JSON syntax.
type document struct {
	Terraform struct {
		RequiredProviders map[string]requirement `json:"required_providers"`
	} `json:"terraform"`
	Variable map[string]block            `json:"variable,omitempty"`
	Provider map[string][]block          `json:"provider,omitempty"`
	Resource map[string]map[string]block `json:"resource,omitempty"`
	Data     map[string]map[string]block `json:"data,omitempty"`
	Import   []block                     `json:"import,omitempty"`
	Output   map[string]block            `json:"output,omitempty"`

	stack    *Stack
	declared map[*Resource]bool
	uses     map[*Resource][]*Resource
	// providerUses has the resources that each provider is configured from.
	providerUses map[*Provider][]*Resource
	secrets      map[string]cty.Value
	errs         []error
}

type requirement struct {
	Source  string `json:"source,omitempty"`
	Version string `json:"version,omitempty"`
}

// Configuration gives the stack as the text of a .tf.json file, which Terraform can run too,
// and the values of the sensitive variables that stand for its secrets. The error lists
// every mistake: a dependency that is nil or not declared, a cycle, a name used twice.
func (s *Stack) Configuration() (file []byte, secrets map[string]cty.Value, err error) {
	d := &document{
		Variable: map[string]block{}, Provider: map[string][]block{}, Output: map[string]block{},
		Resource: map[string]map[string]block{}, Data: map[string]map[string]block{},
		stack: s, declared: map[*Resource]bool{}, uses: map[*Resource][]*Resource{}, providerUses: map[*Provider][]*Resource{},
		secrets: map[string]cty.Value{},
	}
	d.Terraform.RequiredProviders = map[string]requirement{}
	for _, resource := range s.resources {
		d.declared[resource] = true
	}
	for _, provider := range s.providers {
		d.addProvider(provider)
	}
	for _, resource := range s.resources {
		d.addResource(resource)
	}
	for _, o := range s.outputs {
		w := d.writerFor("output."+o.name, d.Output[o.name] != nil, o.name)
		d.Output[o.name] = block{"value": w.structure(o.value), "sensitive": encode(o.sensitive)}
	}
	for name := range d.secrets {
		d.Variable[name] = block{"sensitive": encode(true)}
	}
	if err := errors.Join(append(d.errs, d.findCycle())...); err != nil {
		return nil, nil, err
	}
	file, err = json.MarshalIndent(d, "", "  ")
	return file, d.secrets, err
}

func (d *document) writerFor(owner string, taken bool, names ...string) *writer {
	w := &writer{document: d, owner: owner}
	if taken {
		w.fail("is declared twice")
	}
	for _, name := range names {
		if !hclsyntax.ValidIdentifier(name) {
			w.fail(fmt.Sprintf("has the name %q, and a name is letters, digits, _ and -, with a letter or _ first", name))
		}
	}
	return w
}

// arguments refuses the names that the language would take for its own.
func (w *writer) arguments(args Args, reserved ...string) block {
	content := block{}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !hclsyntax.ValidIdentifier(name) || slices.Contains(reserved, name) {
			w.fail(fmt.Sprintf("has the argument %q, which no provider can have", name))
		}
		content[name] = w.structure(args[name])
	}
	return content
}

func (p *Provider) local() addrs.LocalProviderConfig {
	return addrs.LocalProviderConfig{LocalName: p.name, Alias: p.options.Alias}
}

func (d *document) addProvider(p *Provider) {
	first := d.stack.providers[slices.IndexFunc(d.stack.providers, func(o *Provider) bool { return o.local() == p.local() })]
	w := d.writerFor("provider."+p.local().String(), first != p, p.name)
	content := w.arguments(p.args, "alias", "version", "count", "for_each", "depends_on", "source", "dynamic")
	if p.options.Alias != "" {
		content["alias"] = encode(p.options.Alias)
	}
	d.Provider[p.name], d.providerUses[p] = append(d.Provider[p.name], content), w.uses

	if required := (requirement{p.options.Source, p.options.Version}); required != (requirement{}) {
		if other, exists := d.Terraform.RequiredProviders[p.name]; exists && other != required {
			w.fail("has another source or version than an earlier configuration of " + p.name)
		}
		d.Terraform.RequiredProviders[p.name] = required
	}
}

func (d *document) addResource(r *Resource) {
	blocks := d.Resource
	if r.addr.Mode == addrs.Data {
		blocks = d.Data
	}
	w := d.writerFor(r.Address(), blocks[r.addr.Type][r.addr.Name] != nil, r.addr.Type, r.addr.Name)
	content := w.arguments(r.args, "count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection", "dynamic")
	if len(r.dependsOn) > 0 {
		addresses := make([]string, len(r.dependsOn))
		for i, other := range r.dependsOn {
			addresses[i] = w.use(other)
		}
		content["depends_on"] = encode(addresses)
	}
	w.options(r, content)
	if blocks[r.addr.Type] == nil {
		blocks[r.addr.Type] = map[string]block{}
	}
	blocks[r.addr.Type][r.addr.Name], d.uses[r] = content, w.uses
}

func (w *writer) options(r *Resource, content block) {
	options, provider := r.options, addrs.LocalProviderConfig{LocalName: r.addr.ImpliedProvider()}
	if options.Provider != nil {
		provider = options.Provider.local()
		if !slices.Contains(w.stack.providers, options.Provider) {
			w.fail("uses a provider that is not declared in this stack")
		}
		content["provider"] = encode(provider.String())
	}
	for _, p := range w.stack.providers {
		if p.local() == provider {
			w.uses = append(w.uses, w.providerUses[p]...)
		}
	}
	hasLifecycle := options.CreateBeforeDestroy || options.PreventDestroy || len(options.IgnoreChanges) > 0
	if r.addr.Mode == addrs.Data && (hasLifecycle || options.ImportID != "") {
		w.fail("is a data source, whose only option is Provider")
	}
	if hasLifecycle {
		content["lifecycle"] = encode(block{
			"create_before_destroy": encode(options.CreateBeforeDestroy), "prevent_destroy": encode(options.PreventDestroy),
			"ignore_changes": encode(append([]string{}, options.IgnoreChanges...)),
		})
	}
	if options.ImportID != "" {
		w.Import = append(w.Import, block{"to": encode(r.Address()), "id": encode(w.template(options.ImportID))})
	}
}

func (d *document) findCycle() error {
	done := map[*Resource]bool{}
	var path []*Resource
	var visit func(*Resource) error
	visit = func(r *Resource) error {
		if done[r] {
			return nil
		}
		if start := slices.Index(path, r); start >= 0 {
			var names []string
			for _, member := range append(path[start:], r) {
				names = append(names, member.Address())
			}
			return errors.New("the dependencies form a cycle: " + strings.Join(names, " -> "))
		}
		path = append(path, r)
		for _, other := range d.uses[r] {
			if err := visit(other); err != nil {
				return err
			}
		}
		path, done[r] = path[:len(path)-1], true
		return nil
	}
	for _, r := range d.stack.resources {
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
