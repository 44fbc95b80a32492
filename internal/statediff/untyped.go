package statediff

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/statefile"
)

// untypedJSON makes two objects comparable with no schema, when at least one is a flatmap.
// All values become strings, an empty collection is the same as none, and sets are sorted.
func untypedJSON(a, b *statefile.Object) (left, right []byte) {
	trees := [2]*node{treeOf(a), treeOf(b)}
	sets := map[string]bool{}
	for _, tree := range trees {
		tree.findSets("", sets)
	}
	return trees[0].object("", sets), trees[1].object("", sets)
}

// node is one dotted step of a flatmap's keys.
type node struct {
	text     *string
	children map[string]*node
}

func treeOf(object *statefile.Object) *node {
	flat := object.Flat
	if flat == nil {
		// Keys that a flatmap cannot hold are still in the result, and are compared.
		flat, _ = FlattenJSON(object.Attributes)
	}
	root := &node{}
	for key, text := range flat {
		n := root
		for _, step := range strings.SplitN(key, ".", jsonscan.MaxDepth/2) {
			if n.children == nil {
				n.children = map[string]*node{}
			}
			if n.children[step] == nil {
				n.children[step] = &node{}
			}
			n = n.children[step]
		}
		n.text = &text
	}
	return root
}

// steps gives the children other than the counts, numbers in the order of their value.
func (n *node) steps() []string {
	steps := slices.DeleteFunc(slices.Collect(maps.Keys(n.children)), func(step string) bool { return step == "#" || step == "%" })
	slices.SortFunc(steps, func(a, b string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return strings.Compare(a, b)
	})
	return steps
}

func (n *node) isSequence() bool { return n.children["#"] != nil }

// findSets notes the sequences whose elements have hashes, not positions.
func (n *node) findSets(path string, sets map[string]bool) {
	for i, step := range n.steps() {
		if !n.isSequence() {
			n.children[step].findSets(path+"."+step, sets)
			continue
		}
		sets[path] = sets[path] || step != strconv.Itoa(i)
		n.children[step].findSets(path+".*", sets)
	}
}

// json gives nil for a node with no values.
func (n *node) json(path string, sets map[string]bool) []byte {
	steps := n.steps()
	switch {
	case len(steps) == 0 && n.text == nil:
		return nil
	case len(steps) == 0:
		return jsonscan.AppendText(nil, *n.text)
	case !n.isSequence():
		return n.object(path, sets)
	}
	elements := make([][]byte, len(steps))
	for i, step := range steps {
		elements[i] = n.children[step].json(path+".*", sets)
		if elements[i] == nil {
			elements[i] = []byte("{}")
		}
	}
	if sets[path] {
		slices.SortFunc(elements, bytes.Compare)
	}
	return jsonscan.JoinArray(elements)
}

// object joins again the steps of keys that only have dots in them, such as "app" and "app.version".
func (n *node) object(path string, sets map[string]bool) []byte {
	members := map[string][]byte{}
	var collect func(prefix string, n *node)
	collect = func(prefix string, n *node) {
		for _, step := range n.steps() {
			child := n.children[step]
			if child.text != nil {
				members[prefix+step] = jsonscan.AppendText(nil, *child.text)
			}
			if !child.isSequence() && (path != "" || prefix != "" || child.text != nil) {
				collect(prefix+step+".", child)
			} else if value := child.json(path+"."+prefix+step, sets); value != nil {
				members[prefix+step] = value
			}
		}
	}
	collect("", n)
	return jsonscan.JoinObject(members)
}
