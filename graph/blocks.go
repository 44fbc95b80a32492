package graph

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

func (b *builder) addBlocks() {
	for _, module := range b.modules {
		for i := range module.Resources {
			block := &module.Resources[i]
			id := b.add(Node{Kind: Block, Module: module.Path, Resource: block.Addr, block: block, place: block.Place})
			b.blocks[b.nodes[id].Addr()] = &blockNodes{block: id, done: id}
		}
	}
}

func (b *builder) addValues(kind Kind, module *Module, values []Value) {
	for _, value := range values {
		b.addNamed(kind, module.Path, value.Name, value.Place)
	}
}

func (b *builder) addRootVariables() {
	if root := b.byPath[addrs.Module{}]; root != nil {
		b.addValues(Variable, root, root.Variables)
	}
}

func (b *builder) addModuleVariables() {
	for _, module := range b.modules {
		if !module.Path.IsRoot() {
			b.addValues(Variable, &module, module.Variables)
		}
	}
}

func (b *builder) addLocals() {
	for _, module := range b.modules {
		b.addValues(Local, &module, module.Locals)
	}
}

func (b *builder) addChecks() {
	for _, module := range b.modules {
		b.addValues(Check, &module, module.Checks)
	}
}

// addOutputs adds every output, changed or not. A root output that is to be deleted gets a destroy node instead.
func (b *builder) addOutputs(deleted []string) {
	isDeleted := setOf(deleted)
	for _, module := range b.modules {
		for _, output := range module.Outputs {
			kind := Output
			if module.Path.IsRoot() && isDeleted[output.Name] {
				kind = OutputDestroy
			}
			b.addNamed(kind, module.Path, output.Name, output.Place)
		}
	}
}

// addOrphanOutputs adds a destroy node for each stored output that the configuration lacks.
func (b *builder) addOrphanOutputs(stored []string) {
	declared := map[string]bool{}
	if root := b.byPath[addrs.Module{}]; root != nil {
		for _, output := range root.Outputs {
			declared[output.Name] = true
		}
	}
	for _, name := range stored {
		if !declared[name] {
			b.addNamed(OutputDestroy, addrs.Module{}, name, Place{})
		}
	}
}

// addModules puts all that a module holds between its expand and close nodes.
func (b *builder) addModules() {
	for _, module := range b.modules {
		if !module.Path.IsRoot() {
			expand := b.addNamed(ModuleExpand, module.Path, "", module.Place)
			b.wait(b.addNamed(ModuleClose, module.Path, "", module.Place), expand)
		}
	}
	for id, node := range b.Nodes() {
		module, last := node.Module, id
		switch node.Kind {
		case Block:
			last = b.blocks[node.Addr()].done
		case ModuleExpand:
			module, last = node.Module.Parent(), b.named[namedKey{ModuleClose, node.Module, ""}]
		case Variable, Local, Output, Check, ProviderOpen, Action, Invoke:
		default:
			continue
		}
		if !module.IsRoot() {
			b.wait(id, b.named[namedKey{ModuleExpand, module, ""}])
			b.wait(b.named[namedKey{ModuleClose, module, ""}], last)
		}
	}
}

// provisioned yields the creates that run provisioners. One that runs before a delete is part of that node.
func (b *builder) provisioned(yield func(ID, string) bool) {
	for id, node := range b.Nodes() {
		if node.Kind != Create || node.block == nil {
			continue
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(node.block.Provisioners))) {
			if !yield(id, name) {
				return
			}
		}
	}
}

func (b *builder) addProvisioners() {
	for _, name := range b.provisioned {
		if _, ok := b.named[namedKey{kind: Provisioner, name: name}]; !ok {
			b.addNamed(Provisioner, addrs.Module{}, name, Place{})
		}
	}
}

func (b *builder) connectProvisioners() {
	for id, name := range b.provisioned {
		if provisioner, ok := b.named[namedKey{kind: Provisioner, name: name}]; ok {
			b.wait(id, provisioner)
		}
	}
}

// readCheckDataLast has a check's data source read after all changes, since those are what it checks.
func (b *builder) readCheckDataLast() {
	inCheck := func(node *Node) bool { return node.block != nil && node.block.InCheck }
	changed := noNode
	for id, node := range b.Nodes() {
		if node.Kind != Read || !inCheck(node) {
			continue
		}
		if changed == noNode {
			changed = b.addBarrier(node.Addr(), "all changed")
			b.allChanged = b.nodes[changed]
			for other, operation := range b.Nodes() {
				if operation.Kind.IsOperation() && !inCheck(operation) {
					// Weak, as an operation may wait for the whole module that holds the check.
					b.connect(changed, edge{to: other, strength: afterDelete})
				}
			}
		}
		b.wait(id, changed)
	}
}

const noNode ID = -1

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
