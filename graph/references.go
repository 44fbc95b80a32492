package graph

import (
	"github.com/tfhost/tfhost/addrs"
)

// attachedReferences are references of one node, and the module that they are written in.
type attachedReferences struct {
	node       ID
	module     addrs.Module
	references []Reference
}

func (b *builder) attach(node ID, module addrs.Module, references []Reference) {
	if len(references) > 0 {
		b.pending = append(b.pending, attachedReferences{node, module, references})
		b.annotated(b.nodes[node])
	}
}

// attachReferences gives each block the references that were found in it with its schema.
// They go on the block's node alone, which its instances wait for.
func (b *builder) attachReferences() {
	for _, module := range b.modules {
		path := module.Path
		attachNamed := func(kind Kind, name string, in addrs.Module, references []Reference) {
			if id, ok := b.named[namedKey{kind, path, name}]; ok {
				b.attach(id, in, references)
			}
		}
		attachValues := func(kind Kind, values []Value) {
			for _, value := range values {
				attachNamed(kind, value.Name, path, value.References)
			}
		}
		attachNamed(ModuleExpand, "", path.Parent(), module.Repetition)
		attachNamed(ModuleExpand, "", path.Parent(), module.DependsOn)
		for _, variable := range module.Variables {
			attachNamed(Variable, variable.Name, path.Parent(), module.Arguments[variable.Name])
		}
		attachValues(Variable, module.Variables)
		attachValues(Local, module.Locals)
		attachValues(Output, module.Outputs)
		attachValues(Check, module.Checks)
		for _, resource := range module.Resources {
			if nodes := b.blocks[addrs.ConfigResource{Module: path, Resource: resource.Addr}]; nodes != nil {
				b.attach(nodes.block, path, resource.References)
				b.attach(nodes.block, path, resource.DependsOn)
				b.attach(nodes.block, addrs.Module{}, resource.ImportReferences)
			}
		}
	}
}

func (b *builder) connectReferences() {
	// connectedFrom spares a node a second edge for a second mention.
	connectedFrom := make([]ID, len(b.nodes))
	for _, attached := range b.pending {
		for i := range attached.references {
			reference := &attached.references[i]
			for _, to := range b.referents(attached.module, reference) {
				if connectedFrom[to] != attached.node+1 {
					connectedFrom[to] = attached.node + 1
					b.connect(attached.node, edge{to: to, place: &reference.Place})
				}
			}
		}
	}
}

// referents gives the nodes that a reference waits for.
func (b *builder) referents(module addrs.Module, reference *Reference) []ID {
	key := namedKey{reference.Kind, module, reference.Name}
	switch reference.Kind {
	case Block:
		nodes := b.blocks[addrs.ConfigResource{Module: module, Resource: reference.Resource}]
		if nodes == nil {
			return nil
		}
		if instances := nodes.byKey[reference.Key]; instances != nil {
			return instances
		}
		return []ID{nodes.done}
	case ModuleClose:
		key = namedKey{ModuleClose, module.Child(reference.Name), ""}
		if id, ok := b.named[namedKey{Output, key.module, reference.Output}]; ok {
			return []ID{id}
		}
	}
	if id, ok := b.named[key]; ok {
		return []ID{id}
	}
	return nil
}
