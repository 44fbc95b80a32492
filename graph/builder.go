package graph

import (
	"errors"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// StepReport says what one step of a build did. Edges read "WAITER -> AWAITED".
type StepReport struct {
	Name                                     string
	AddedNodes, RemovedNodes, AnnotatedNodes []string
	AddedEdges, RemovedEdges                 []string
}

type step struct {
	name string
	run  func(*builder)
}

func stepNames(steps []step) []string {
	names := make([]string, len(steps))
	for i, s := range steps {
		names[i] = s.name
	}
	return names
}

// builder is a graph under construction, with the indexes that keep each step linear.
type builder struct {
	*Graph
	modules           []Module
	byPath            map[addrs.Module]*Module
	targets, excludes []addrs.Target

	named     map[namedKey]ID
	blocks    map[addrs.ConfigResource]*blockNodes
	providers providerIndex
	// pending are the references that have been attached and are still to be connected.
	pending []attachedReferences
	destroy destroyIndex
	actions actionIndex
	// allChanged is the barrier that the data sources of checks wait for, if there are any.
	allChanged *Node

	errs []error
	// report is nil unless somebody asked what the steps do.
	report *StepReport
}

type namedKey struct {
	kind   Kind
	module addrs.Module
	name   string
}

// blockNodes are the nodes that a reference to a resource can wait for.
type blockNodes struct {
	block ID
	// done is complete when all instances are. In a plan it is the block itself.
	done  ID
	byKey map[addrs.InstanceKey][]ID
}

func newBuilder(modules []Module, targets, excludes []addrs.Target) *builder {
	b := &builder{
		Graph:    &Graph{},
		modules:  modules,
		byPath:   make(map[addrs.Module]*Module, len(modules)),
		targets:  targets,
		excludes: excludes,
		named:    map[namedKey]ID{},
		blocks:   map[addrs.ConfigResource]*blockNodes{},
	}
	for i := range modules {
		b.byPath[modules[i].Path] = &modules[i]
	}
	return b
}

func (b *builder) build(steps []step, report func(StepReport)) (*Graph, error) {
	for _, s := range steps {
		if report != nil {
			b.report = &StepReport{Name: s.name}
		}
		s.run(b)
		if report != nil {
			report(*b.report)
		}
	}
	b.compact()
	if cycle := b.shortestCycle(); cycle != nil {
		b.errs = append(b.errs, cycle)
	}
	return b.Graph, errors.Join(b.errs...)
}

func (b *builder) add(node Node) ID {
	b.nodes = append(b.nodes, &node)
	b.edges = append(b.edges, nil)
	if b.report != nil {
		b.report.AddedNodes = append(b.report.AddedNodes, node.String())
	}
	return ID(len(b.nodes) - 1)
}

func (b *builder) addNamed(kind Kind, module addrs.Module, name string, place Place) ID {
	id := b.add(Node{Kind: kind, Module: module, Name: name, place: place})
	b.named[namedKey{kind, module, name}] = id
	return id
}

func (b *builder) addBarrier(of addrs.ConfigResource, name string) ID {
	return b.add(Node{Kind: Barrier, Module: of.Module, Resource: of.Resource, Name: name})
}

func (b *builder) annotated(node *Node) {
	if b.report != nil {
		b.report.AnnotatedNodes = append(b.report.AnnotatedNodes, node.String())
	}
}

// wait makes one node wait for another, whatever comes of it.
func (b *builder) wait(from, to ID) { b.connect(from, edge{to: to}) }

func (b *builder) connect(from ID, e edge) {
	b.edges[from] = append(b.edges[from], e)
	if b.report != nil {
		b.report.AddedEdges = append(b.report.AddedEdges, b.describe(from, e.to))
	}
}

func (b *builder) disconnect(from ID, drop func(edge) bool) {
	b.edges[from] = slices.DeleteFunc(b.edges[from], func(e edge) bool {
		dropped := drop(e)
		if dropped && b.report != nil {
			b.report.RemovedEdges = append(b.report.RemovedEdges, b.describe(from, e.to))
		}
		return dropped
	})
}

func (b *builder) describe(from, to ID) string {
	return b.nodes[from].String() + " -> " + b.nodes[to].String()
}

// keepOnly removes the other nodes, and their edges.
func (b *builder) keepOnly(keep []bool) {
	for id, node := range b.Nodes() {
		b.disconnect(id, func(e edge) bool { return !keep[id] || !keep[e.to] })
		if !keep[id] {
			node.removed = true
			if b.report != nil {
				b.report.RemovedNodes = append(b.report.RemovedNodes, node.String())
			}
		}
	}
}
