// Package graph builds the graphs that order a plan and an apply. It works on plain
// data, and knows no HCL, provider or disk: a node is a kind and an address, and
// whoever walks the graph decides what a kind does.
//
// An edge leads from a node to one that it waits for.
package graph
