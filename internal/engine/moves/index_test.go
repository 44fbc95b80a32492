package moves

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func randomPath(random *rand.Rand) path {
	var p path
	for range random.IntN(3) {
		p = append(p, step{call: []string{"a", "b"}[random.IntN(2)]})
	}
	if len(p) == 0 || random.IntN(3) > 0 {
		p = append(p, step{resource: addrs.Resource{Type: "t", Name: []string{"a", "b"}[random.IntN(2)]}})
	}
	for i := range p {
		p[i].key = []addrs.InstanceKey{{}, addrs.IntKey(0), addrs.StringKey("0")}[random.IntN(3)]
		p[i].anyKey = random.IntN(4) == 0
	}
	return p
}

func TestTheIndexFindsJustWhatASearchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	statements := make([]*statement, 200)
	for i := range statements {
		statements[i] = &statement{from: randomPath(random), to: randomPath(random)}
	}
	x := indexStatements(statements)
	overlap := func(a, b path) bool { return a.covers(b) || b.covers(a) }
	for _, s := range statements {
		want := slices.DeleteFunc(slices.Clone(statements), func(o *statement) bool {
			return !overlap(s.from, o.from) && !overlap(s.from, o.to) && !overlap(s.to, o.from) && !overlap(s.to, o.to)
		})
		got := x.touching(s.from, s.to)
		if !slices.Equal(got, want) {
			t.Fatalf("%v touches %d statements, want %d", s, len(got), len(want))
		}
		for _, o := range statements {
			if (s.feeds(o) || o.feeds(s)) && !slices.Contains(got, o) {
				t.Fatalf("%v and %v have an order, and the index keeps them apart", s, o)
			}
		}
	}
}
