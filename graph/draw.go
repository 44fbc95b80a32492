package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Drawing is a graph as labels and arrows, ready to be written in a diagram language.
type Drawing struct {
	labels []string
	arrows []arrow
}

type arrow struct {
	from, to int
	onCycle  bool
}

// DrawOptions say what a drawing shows.
type DrawOptions struct {
	// BlocksOnly shows the resource blocks alone, each with arrows to the nearest that it depends on.
	BlocksOnly bool
	// Cycles colours the edges that lie on a cycle.
	Cycles bool
}

// Draw lays the graph out for DOT or Mermaid.
func (g *Graph) Draw(options DrawOptions) *Drawing {
	if options.BlocksOnly {
		g = g.blocksOnly()
	}
	ids := g.Order()
	labels := make([]string, len(g.nodes))
	for id, node := range g.Nodes() {
		labels[id] = node.String()
	}
	slices.SortFunc(ids, func(a, b ID) int { return cmp.Or(cmp.Compare(labels[a], labels[b]), cmp.Compare(a, b)) })
	d := &Drawing{}
	index := make([]int, len(g.nodes))
	uses := map[string]int{}
	for i, id := range ids {
		index[id] = i
		label := labels[id]
		uses[label]++
		if uses[label] > 1 {
			label = fmt.Sprintf("%s #%d", label, uses[label])
		}
		d.labels = append(d.labels, label)
	}
	component := g.components()
	for from, edges := range g.edges {
		for _, e := range edges {
			d.arrows = append(d.arrows, arrow{index[from], index[e.to], options.Cycles && component[from] == component[e.to]})
		}
	}
	slices.SortFunc(d.arrows, func(a, b arrow) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	d.arrows = slices.Compact(d.arrows)
	return d
}

// blocksOnly leaves out all but the blocks, and the values on a cycle, which would not show otherwise.
func (g *Graph) blocksOnly() *Graph {
	b := newBuilder(nil, nil, nil)
	component := g.components()
	shown := map[ID]ID{}
	for id, node := range g.Nodes() {
		if node.Kind == Block || slices.ContainsFunc(g.edges[id], func(e edge) bool { return component[e.to] == component[id] }) {
			shown[id] = b.add(*node)
		}
	}
	for from := range shown {
		seen := map[ID]bool{}
		for queue := slices.Collect(g.WaitsFor(from)); len(queue) > 0; queue = queue[1:] {
			id := queue[0]
			if seen[id] {
				continue
			}
			seen[id] = true
			if to, ok := shown[id]; ok {
				b.wait(shown[from], to)
			} else {
				queue = slices.AppendSeq(queue, g.WaitsFor(id))
			}
		}
	}
	b.reduce()
	return b.Graph
}

// DOT gives the drawing in the language of Graphviz.
func (d *Drawing) DOT() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	name := func(i int) string { return `"` + escape.Replace(printable(d.labels[i])) + `"` }
	var out strings.Builder
	out.WriteString("digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n")
	for i := range d.labels {
		// Graphviz reads entities in a label.
		fmt.Fprintf(&out, "  %s [label=%s];\n", name(i), strings.ReplaceAll(name(i), "&", "&amp;"))
	}
	for _, a := range d.arrows {
		style := ""
		if a.onCycle {
			style = ` [color = "red", penwidth = "2.0"]`
		}
		fmt.Fprintf(&out, "  %s -> %s%s;\n", name(a.from), name(a.to), style)
	}
	out.WriteString("}\n")
	return out.String()
}

// Mermaid gives the drawing as a Mermaid flowchart.
func (d *Drawing) Mermaid() string {
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "%", "#37;")
	var out strings.Builder
	out.WriteString("flowchart RL\n")
	for i, label := range d.labels {
		fmt.Fprintf(&out, "  n%d[\"%s\"]\n", i, escape.Replace(printable(label)))
	}
	for _, a := range d.arrows {
		fmt.Fprintf(&out, "  n%d --> n%d\n", a.from, a.to)
	}
	for i, a := range d.arrows {
		if a.onCycle {
			fmt.Fprintf(&out, "  linkStyle %d stroke:red,stroke-width:2px\n", i)
		}
	}
	return out.String()
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
