package moves

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// Moves is the moved blocks of a configuration, in the order in which they apply.
type Moves struct {
	config     *config.Config
	statements []*statement
	index      *statementIndex
}

// New gathers and orders the moved blocks, and refuses those that contradict each other.
func New(cfg *config.Config) (*Moves, hcl.Diagnostics) {
	statements := statementsOf(cfg)
	m := &Moves{config: cfg, index: indexStatements(statements)}
	diags := checkAmbiguity(statements)
	if !diags.HasErrors() {
		diags = checkCycles(m.index)
	}
	seen := map[*statement]bool{}
	var visit func(*statement)
	visit = func(s *statement) {
		if seen[s] {
			return
		}
		seen[s] = true
		for _, earlier := range m.index.touching(s.from, s.to) {
			if earlier.feeds(s) {
				visit(earlier)
			}
		}
		m.statements = append(m.statements, s)
	}
	for _, s := range statements {
		visit(s)
	}
	return m, diags
}

func checkAmbiguity(statements []*statement) hcl.Diagnostics {
	var diags hcl.Diagnostics
	byFrom, byTo := map[string]*statement{}, map[string]*statement{}
	for _, s := range statements {
		from, to := fmt.Sprint(s.from), fmt.Sprint(s.to)
		if from == to {
			diags = append(diags, diag.ErrorAt(s.at, "Redundant move statement", "This moves %s to the same address.", s.from.target())...)
		} else if other := byFrom[from]; other != nil && !slices.Equal(other.to, s.to) {
			diags = append(diags, diag.ErrorAt(s.at, "Ambiguous move statements",
				"The block at %s moves %s to %s, so it cannot also move to %s.", other.at, s.from.target(), other.to.target(), s.to.target())...)
		} else if other := byTo[to]; other != nil && !slices.Equal(other.from, s.from) {
			diags = append(diags, diag.ErrorAt(s.at, "Ambiguous move statements",
				"The block at %s moves %s to %s, so %s cannot move there too.", other.at, other.from.target(), s.to.target(), s.from.target())...)
		}
		byFrom[from], byTo[to] = s, s
	}
	return diags
}

func checkCycles(statements *statementIndex) hcl.Diagnostics {
	const visiting, done = 1, 2
	progress := map[*statement]int{}
	var cyclic func(*statement) bool
	cyclic = func(s *statement) bool {
		if progress[s] != 0 {
			return progress[s] == visiting
		}
		progress[s] = visiting
		defer func() { progress[s] = done }()
		return slices.ContainsFunc(statements.touching(s.from, s.to), func(next *statement) bool { return s.mustPrecede(next) && cyclic(next) })
	}
	for _, s := range statements.written {
		if cyclic(s) {
			return diag.ErrorAt(s.at, "Cyclic dependency in move statements",
				"The moves that start at %s form a cycle, so none can be the first. To move a whole block and one part of it to another place "+
					"in the same block, move the whole first, and then the part from its new address.", s.from.target())
		}
	}
	return nil
}
