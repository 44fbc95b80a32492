package versions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// operator is a kind of bound. Bounds on one version are spelled in this order.
type operator int

const (
	greater operator = iota
	atLeast
	exactly
	samePatchSeries // ~> 1.2.3
	sameMinorSeries // ~> 1.2
	atMost
	less
	except
)

type bound struct {
	operator operator
	version  Version
}

// Constraints are bounds that a version must all keep. With none, every release is allowed.
type Constraints []bound

// ParseConstraints reads bounds separated by commas, such as "~> 1.2, != 1.4.0".
func ParseConstraints(text string) (Constraints, error) {
	var constraints Constraints
	for part := range strings.SplitSeq(text, ",") {
		b, err := parseBound(strings.TrimSpace(part))
		if err != nil {
			return nil, err
		}
		constraints = append(constraints, b)
	}
	return constraints.And(nil), nil
}

func parseBound(text string) (bound, error) {
	rest := strings.TrimLeft(text, "<>=!~")
	version, numbers, err := parse(strings.TrimSpace(rest))
	if err != nil {
		return bound{}, err
	}
	symbol := cmp.Or(strings.TrimSuffix(text, rest), "=")
	if symbol == "~>" && numbers < 3 {
		return bound{sameMinorSeries, version}, nil
	}
	for op := greater; op <= except; op++ {
		if op.String() == symbol {
			return bound{op, version}, nil
		}
	}
	return bound{}, fmt.Errorf("%q is not an operator: use =, !=, >, >=, <, <= or ~>", symbol)
}

func (o operator) String() string { return [...]string{">", ">=", "=", "~>", "~>", "<=", "<", "!="}[o] }

// And gives the bounds of both, in the order of a lock file and each once.
func (c Constraints) And(other Constraints) Constraints {
	all := slices.Concat(c, other)
	slices.SortFunc(all, func(a, b bound) int {
		return cmp.Or(a.version.Compare(b.version), cmp.Compare(a.version.Metadata, b.version.Metadata),
			cmp.Compare(a.operator, b.operator))
	})
	return slices.Compact(all)
}

// String spells the constraints as a lock file must have them: Terraform refuses any other spelling.
func (c Constraints) String() string {
	parts := make([]string, len(c))
	for i, b := range c {
		switch b.operator {
		case exactly:
			parts[i] = b.version.String()
		case sameMinorSeries:
			parts[i] = fmt.Sprintf("~> %d.%d%s", b.version.Major, b.version.Minor, b.version.suffix())
		default:
			parts[i] = b.operator.String() + " " + b.version.String()
		}
	}
	return strings.Join(parts, ", ")
}

// Allows reports whether v keeps every bound. A pre-release must also be named exactly.
func (c Constraints) Allows(v Version) bool {
	if v.Prerelease != "" && !slices.Contains(c, bound{exactly, v}) {
		return false
	}
	return !slices.ContainsFunc(c, func(b bound) bool { return !b.allows(v) })
}

func (b bound) allows(v Version) bool {
	order := v.Compare(b.version)
	switch b.operator {
	case greater:
		return order > 0
	case atLeast:
		return order >= 0
	case samePatchSeries:
		return order >= 0 && v.Major == b.version.Major && v.Minor == b.version.Minor
	case sameMinorSeries:
		return order >= 0 && v.Major == b.version.Major
	case atMost:
		return order <= 0
	case less:
		return order < 0
	case except:
		return v != b.version
	default:
		return v == b.version
	}
}

// Newest gives the highest of the candidates that is allowed.
func (c Constraints) Newest(candidates []Version) (newest Version, found bool) {
	for _, v := range candidates {
		if c.Allows(v) && (!found || v.Compare(newest) > 0) {
			newest, found = v, true
		}
	}
	return newest, found
}

// Exactly allows one version.
func Exactly(v Version) Constraints { return Constraints{{exactly, v}} }
