package render

import (
	"slices"
	"strconv"

	"github.com/tfhost/tfhost/internal/plan/tree"
)

// absent is the index of an item that one side lacks.
const absent = -1

// maxCells bounds the work of aligning two sequences. Past it, what lies between their
// common start and end is shown as removed and added whole.
const maxCells = 1 << 27

// item is the pair of two items of a list. All of a relevant list is relevant.
func (c pair) item(before, after int) pair {
	child := pair{before: c.before.At(before), after: c.after.At(after)}
	if len(c.replace) > 0 && before != absent {
		child.replace = c.replace.below(strconv.Itoa(before))
	} else if len(c.replace) > 0 {
		child.replace = c.replace.below(strconv.Itoa(after))
	}
	return child
}

func alignByIndex(c pair) []pair {
	items := make([]pair, max(c.before.Len(), c.after.Len()))
	for i := range items {
		items[i] = c.item(i, i)
	}
	return items
}

// alignSet pairs equal elements, in the old order, and puts the new ones last.
func alignSet(c pair) []pair {
	if c.before.Len() == 0 || c.after.Len() == 0 {
		return alignByIndex(c)
	}
	identity := func(v *tree.Value) string { return string(v.JSON()) + strconv.FormatBool(v.Sensitive) }
	unmatched := map[string]int{}
	for j := range c.after.Items {
		if after := c.after.At(j); after.WhollyKnown() {
			unmatched[identity(after)] = j
		}
	}
	var items []pair
	matched := make([]bool, c.after.Len())
	for i := range c.before.Items {
		if j, ok := unmatched[identity(c.before.At(i))]; ok && !matched[j] {
			items, matched[j] = append(items, c.item(i, j)), true
		} else {
			items = append(items, c.item(i, absent))
		}
	}
	for j := range matched {
		if !matched[j] {
			items = append(items, c.item(absent, j))
		}
	}
	return items
}

func alignList(c pair, isObject func(*tree.Value) bool) []pair {
	if c.before.Len() == 0 || c.after.Len() == 0 {
		return alignByIndex(c)
	}
	var ids interner
	before, after := ids.items(c.before), ids.items(c.after)
	var items []pair
	align(before, after,
		func(i, j int) bool { return isObject(c.before.At(i)) && isObject(c.after.At(j)) },
		func(i, j int) { items = append(items, c.item(i, j)) })
	return items
}

// editedInPlace reports whether the length stays and some old item is gone, so that it is no mere reordering.
func editedInPlace(before, after []int) bool {
	sorted := slices.Sorted(slices.Values(after))
	return len(before) == len(after) && slices.ContainsFunc(before, func(id int) bool {
		_, stays := slices.BinarySearch(sorted, id)
		return !stays
	})
}

// interner gives equal texts the same number.
type interner struct{ ids map[string]int }

func (in *interner) texts(texts []string) []int {
	if in.ids == nil {
		in.ids = map[string]int{}
	}
	ids := make([]int, len(texts))
	for i, text := range texts {
		if in.ids[text] == 0 {
			in.ids[text] = len(in.ids) + 1
		}
		ids[i] = in.ids[text]
	}
	return ids
}

func (in *interner) items(v *tree.Value) []int {
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = string(v.At(i).JSON())
	}
	return in.texts(texts)
}

// align walks two sequences side by side, or else along a longest common subsequence. Between common
// items it visits the old ones and then the new, but visits an old and a new one together if they are alike.
func align(before, after []int, alike func(i, j int) bool, visit func(i, j int)) {
	if editedInPlace(before, after) {
		for i := range before {
			visit(i, i)
		}
		return
	}
	i, j := 0, 0
	const end = 0 // No item has this number.
	for _, common := range append(commonSubsequence(before, after), end) {
		for ; i < len(before) && before[i] != common; i++ {
			if j < len(after) && after[j] != common && alike(i, j) {
				visit(i, j)
				j++
			} else {
				visit(i, absent)
			}
		}
		for ; j < len(after) && after[j] != common; j++ {
			visit(absent, j)
		}
		if common != end {
			visit(i, j)
			i, j = i+1, j+1
		}
	}
}

func commonSubsequence(a, b []int) []int {
	var head, tail int
	for tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for head < min(len(a), len(b))-tail && a[head] == b[head] {
		head++
	}
	return slices.Concat(a[:head], longestCommon(a[head:len(a)-tail], b[head:len(b)-tail]), a[len(a)-tail:])
}

// longestCommon keeps two rows of lengths, and for the way back one bit for each pair of items.
func longestCommon(a, b []int) []int {
	if int64(len(a))*int64(len(b)) > maxCells {
		return nil
	}
	skipsA := make([]byte, len(a)*len(b)/8+1)
	above, row := make([]int, len(a)+1), make([]int, len(a)+1)
	for j := range b {
		for i := range a {
			switch cell := j*len(a) + i; {
			case a[i] == b[j]:
				row[i+1] = above[i] + 1
			case row[i] > above[i+1]:
				row[i+1] = row[i]
				skipsA[cell/8] |= 1 << (cell % 8)
			default:
				row[i+1] = above[i+1]
			}
		}
		above, row = row, above
	}
	var common []int
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		switch cell := j*len(a) + i; {
		case a[i] == b[j]:
			common, i, j = append(common, a[i]), i-1, j-1
		case skipsA[cell/8]&(1<<(cell%8)) != 0:
			i--
		default:
			j--
		}
	}
	slices.Reverse(common)
	return common
}
