package ui

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
)

// branch is a line of a tree, with those below it.
type branch struct {
	label    string
	children []branch
}

func (p *Printer) printBranches(branches []branch, indent string) {
	for i, b := range branches {
		twig, below := "├── ", "│   "
		if i == len(branches)-1 {
			twig, below = "└── ", "    "
		}
		p.Println(indent + twig + b.label)
		p.printBranches(b.children, indent+below)
	}
}

func callName(module tfhost.Module) string {
	calls := module.Path.Calls()
	return calls[len(calls)-1]
}

// RequiredProviders shows the tree of modules with the providers of each, and then those of the state.
func (p *Printer) RequiredProviders(required tfhost.RequiredProviders) {
	p.Printf("\nProviders required by configuration:\n.\n")
	p.printBranches(append(providerBranches(required.Root), testBranches(required.Tests)...), "")
	p.Println("")
	if len(required.State) > 0 {
		p.Printf("Providers required by state:\n\n")
	}
	for _, provider := range required.State {
		p.Printf("    provider[%s]\n\n", provider)
	}
}

func providerBranches(module tfhost.Module) []branch {
	var branches []branch
	for _, provider := range slices.SortedFunc(maps.Keys(module.Providers), addrs.Provider.Compare) {
		branches = append(branches, branch{label: strings.TrimSpace(fmt.Sprintf("provider[%s] %s", provider, module.Providers[provider]))})
	}
	for _, child := range module.Children {
		branches = append(branches, branch{"module." + callName(child), providerBranches(child)})
	}
	return branches
}

func testBranches(files []tfhost.TestModules) []branch {
	var branches []branch
	for _, file := range files {
		b := branch{label: "test." + strings.ReplaceAll(strings.TrimSuffix(file.Path, ".tftest.hcl"), "/", ".")}
		for _, run := range slices.Sorted(maps.Keys(file.Runs)) {
			b.children = append(b.children, branch{"run." + run, providerBranches(file.Runs[run])})
		}
		branches = append(branches, b)
	}
	return branches
}

// Modules shows the tree of module calls.
func (p *Printer) Modules(root tfhost.Module) {
	if len(root.Children) == 0 {
		p.Println("The configuration calls no modules.")
		return
	}
	p.Printf("\nModules declared by configuration:\n.\n")
	p.printBranches(moduleBranches(root), "")
	p.Println("")
}

func moduleBranches(module tfhost.Module) []branch {
	var branches []branch
	for _, child := range module.Children {
		label := strings.TrimSpace(fmt.Sprintf("%q[%s] %s", callName(child), child.Source, child.Version))
		if child.Constraint != "" && child.Constraint != child.Version {
			label += " (" + child.Constraint + ")"
		}
		branches = append(branches, branch{label, moduleBranches(child)})
	}
	return branches
}

// ModulesDocument writes the module calls as Terraform's `modules -json` does.
func (p *Printer) ModulesDocument(root tfhost.Module) error {
	type record struct {
		Key     string `json:"key"`
		Source  string `json:"source"`
		Version string `json:"version"`
	}
	records := []record{}
	var collect func(tfhost.Module)
	collect = func(module tfhost.Module) {
		for _, child := range module.Children {
			records = append(records, record{callName(child), child.Source, child.Version})
			collect(child)
		}
	}
	collect(root)
	return json.NewEncoder(p).Encode(struct {
		FormatVersion string   `json:"format_version"`
		Modules       []record `json:"modules"`
	}{"1.0", records})
}
