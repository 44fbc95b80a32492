package graph

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// ApplyBuilder builds the graph of an apply from a plan's changes, so that an apply
// cannot touch what the plan does not name.
type ApplyBuilder struct {
	// Modules lists every module of the configuration, parents first.
	Modules []Module
	Changes []Change
	// State describes the existing objects that the changes are about.
	State []Object
	// StoredOutputs are the root outputs in the state, and DeletedOutputs those that the plan deletes.
	StoredOutputs, DeletedOutputs []string
	Targets, Excludes             []addrs.Target

	// Destroy builds the graph of a plan that only deletes.
	Destroy bool
	// DisableReduce keeps the edges that others imply. The order of operations is the same.
	DisableReduce bool
	// Report, if set, is told what each step did.
	Report func(StepReport)

	// Invocations are the sites at which the plan invokes an action. Invoke is as in a [PlanBuilder].
	Invocations []TriggerSite
	Invoke      addrs.ConfigResource
	// Deferred are the blocks that wait for a later round. One with no Resource is the call of that Module.
	Deferred []addrs.ConfigResource
	// OpenTofu does not force create_before_destroy on the changes that a check's data source waits for.
	OpenTofu bool
}

// Steps names the steps of Build, in order.
func (a *ApplyBuilder) Steps() []string { return stepNames(a.steps()) }

// Build gives the graph. An error joins a [*MissingProviderError] for each such configuration, and at most
// one [*CycleError]. The graph comes with it, but is then fit only to be drawn.
func (a *ApplyBuilder) Build() (*Graph, error) {
	return newBuilder(a.Modules, a.Targets, a.Excludes).build(a.steps(), a.Report)
}

func (a *ApplyBuilder) steps() []step {
	only := func(condition bool, s step) step {
		if !condition {
			return step{}
		}
		return s
	}
	return slices.DeleteFunc([]step{
		{"DiffTransformer", func(b *builder) { b.addOperations(a.Changes) }},
		{"OrphanOutputTransformer", func(b *builder) { b.addOrphanOutputs(a.StoredOutputs) }},
		{"AttachResourceConfigTransformer", (*builder).attachResourceConfig},
		{"AttachStateTransformer", func(b *builder) { b.attachState(a.State) }},
		{"DestroyEdgeTransformer", (*builder).addDestroyEdges},
		only(!a.Destroy, step{"CBDEdgeTransformer", (*builder).addLateDestroyEdges}),
		only(!a.Destroy && hasActions(a.Modules), step{"ActionTransformer", func(b *builder) { b.addAppliedActions(a.Invoke, a.Invocations) }}),
		{"MissingProviderTransformer", (*builder).addProviders},
		{"ProviderTransformer", (*builder).connectProviders},
		{"DisableProviderTransformer", (*builder).dropUnusedProviders},
		{"ParentProviderTransformer", (*builder).connectInheritedProviders},
		{"AttachProviderConfigTransformer", (*builder).attachProviderConfig},
		only(!a.Destroy, step{"MissingProvisionerTransformer", (*builder).addProvisioners}),
		only(!a.Destroy, step{"ProvisionerTransformer", (*builder).connectProvisioners}),
		{"RootVariableTransformer", (*builder).addRootVariables},
		{"LocalTransformer", (*builder).addLocals},
		{"OutputTransformer", func(b *builder) { b.addOutputs(a.DeletedOutputs) }},
		{"ModuleVariableTransformer", (*builder).addModuleVariables},
		only(!a.Destroy, step{"CheckTransformer", func(b *builder) { b.addChecks(); b.readCheckDataLast() }}),
		{"ModuleTransformer", (*builder).addModules},
		{"AttachSchemaTransformer", (*builder).attachReferences},
		{"ReferenceTransformer", (*builder).connectReferences},
		only(!a.Destroy, step{"ForcedCBDTransformer", func(b *builder) { b.forceCreateBeforeDestroy(!a.OpenTofu) }}),
		only(!a.Destroy, step{"DeleteLastTransformer", (*builder).putDeletesLast}),
		{"WeakEdgeTransformer", (*builder).dropWeakEdgesOnCycles},
		only(len(a.Deferred) > 0, step{"DeferralTransformer", func(b *builder) { b.dropDeferred(a.Deferred) }}),
		{"CountBoundaryTransformer", (*builder).addCountBoundary},
		{"TargetsTransformer", func(b *builder) { b.keepTargeted(a.DeletedOutputs) }},
		only(a.Destroy, step{"PruneUnusedValuesTransformer", (*builder).keepWhatDeletesNeed}),
		{"CloseProviderTransformer", (*builder).addCloses},
		{"RootTransformer", (*builder).addRoot},
		only(!a.DisableReduce, step{"TransitiveReductionTransformer", (*builder).reduce}),
	}, func(s step) bool { return s.run == nil })
}

// addOperations adds a node for each operation of each change.
func (b *builder) addOperations(changes []Change) {
	for i := range changes {
		change := &changes[i]
		for _, op := range change.Ops {
			b.add(Node{
				Kind: op, Module: change.Addr.Module.Module(), Resource: change.Addr.Resource, Provider: change.Provider.Block(), Change: change,
			})
		}
	}
}

// attachResourceConfig adds a node for each block, and puts the operations that evaluate
// the block between that node and a barrier for all that refers to it.
func (b *builder) attachResourceConfig() {
	b.addBlocks()
	for id, node := range b.Nodes() {
		nodes := b.blocks[node.Addr()]
		if !node.Kind.IsOperation() || nodes == nil {
			continue
		}
		node.block = b.nodes[nodes.block].block
		node.place = node.block.Place
		b.annotated(node)
		if !node.evaluatesBlock() {
			continue
		}
		if nodes.done == nodes.block {
			nodes.done = b.addBarrier(node.Addr(), "all applied")
			nodes.byKey = map[addrs.InstanceKey][]ID{}
			b.wait(nodes.done, nodes.block)
		}
		b.wait(id, nodes.block)
		b.wait(nodes.done, id)
		if key := node.Change.Addr.Key; key.Kind() != addrs.KindNone {
			nodes.byKey[key] = append(nodes.byKey[key], id)
		}
	}
}

// evaluatesBlock is false for the operations that need only the state.
func (n *Node) evaluatesBlock() bool {
	return n.Kind == Create || n.Kind == Read || n.Kind == Update || n.Kind == Verify
}

func (b *builder) attachState(objects []Object) {
	type objectKey struct {
		addr    addrs.AbsResourceInstance
		deposed addrs.DeposedKey
	}
	stored := make(map[objectKey]*Object, len(objects))
	for i := range objects {
		stored[objectKey{objects[i].Addr, objects[i].Deposed}] = &objects[i]
	}
	for _, node := range b.Nodes() {
		if !node.Kind.IsOperation() {
			continue
		}
		node.stored = stored[objectKey{node.Change.Addr, node.Change.Deposed}]
		if node.stored != nil {
			b.annotated(node)
		}
	}
}

// addCountBoundary adds the node that runs after all others.
func (b *builder) addCountBoundary() {
	boundary := b.add(Node{Kind: CountBoundary})
	for id := range b.Nodes() {
		if id != boundary {
			b.wait(boundary, id)
		}
	}
}

func (b *builder) addRoot() {
	awaited := make([]bool, len(b.nodes)+1)
	for _, edges := range b.edges {
		for _, e := range edges {
			awaited[e.to] = true
		}
	}
	root := b.add(Node{Kind: Root})
	for id := range b.Nodes() {
		if id != root && !awaited[id] {
			b.wait(root, id)
		}
	}
}
