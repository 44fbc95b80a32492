// Package graph builds the graphs that order a plan and an apply. It works on plain
// data, and knows no HCL, provider or disk: a node is a kind and an address, and
// whoever walks the graph decides what a kind does.
//
// Describe a configuration as a list of [Module]. From that, [PlanBuilder] gives a graph of its blocks, and
// [ApplyBuilder], with the planned changes, a graph of operations. An edge leads from a node to one
// that it waits for. [Graph.Order] gives one order in which to run the nodes, and [Graph.Draw] a diagram.
//
// A [Graph] never changes, and is safe for concurrent use. It points into its builder's
// slices, which must not be changed either. Later releases may add kinds of node, and steps between
// those that [ApplyBuilder.Steps] names.
package graph
