package stateops

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// expand gives the moves that a pair of addresses stands for. Each * of to takes what the * of from in the same order matched.
func expand(state *statefile.State, from, to string) ([]Move, error) {
	source, err := addrs.ParseTarget(from)
	// A for_each key may itself have a star.
	if !strings.Contains(from, "*") || err == nil && exists(state, source) {
		destination, toErr := addrs.ParseTarget(to)
		return []Move{{source, destination}}, errors.Join(err, toErr)
	}
	parts := strings.Split(to, "*")
	if len(parts)-1 != strings.Count(from, "*") {
		return nil, fmt.Errorf("%s and %s must have the same number of wildcards", from, to)
	}
	shape, err := addrs.ParseTarget(strings.NewReplacer("[*]", "[0]", "*", "x").Replace(from))
	if err != nil {
		return nil, fmt.Errorf("%s is not an address with wildcards: %w", from, err)
	}
	pattern, err := compile(from)
	if err != nil {
		return nil, err
	}
	var moves []Move
	for _, candidate := range candidates(state, shape) {
		matched := pattern.FindStringSubmatch(candidate.String())
		if matched == nil {
			continue
		}
		text := parts[0]
		for i, part := range parts[1:] {
			text += matched[i+1] + part
		}
		destination, err := addrs.ParseTarget(text)
		if err != nil {
			return nil, fmt.Errorf("cannot move %s: %w", candidate, err)
		}
		moves = append(moves, Move{candidate, destination})
	}
	if len(moves) == 0 {
		return nil, fmt.Errorf("%s matches nothing in the state", from)
	}
	return moves, nil
}

func exists(state *statefile.State, target addrs.Target) bool {
	_, missing, _ := selectInstances(state, []addrs.Target{target})
	return len(missing) == 0
}

// compile lets a * stand for part of one name, for a whole key, or for part of a quoted key.
func compile(address string) (*regexp.Regexp, error) {
	const inQuotes = `(?:[^"\\]|\\.)*`
	expression, quoted := "^", false
	for i, part := range strings.Split(address, "*") {
		switch {
		case i == 0:
		case quoted:
			expression += "(" + inQuotes + ")"
		case strings.HasSuffix(expression, `\[`):
			expression += `(\d+|"` + inQuotes + `")`
		default:
			expression += `([^.\[]*)`
		}
		expression += regexp.QuoteMeta(part)
		quoted = quoted != (strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(part), `"`)%2 == 1)
	}
	return regexp.Compile(expression + "$")
}

// candidates gives, in order, the state's modules, resources or instances: whichever shape is.
func candidates(state *statefile.State, shape addrs.Target) []addrs.Target {
	var targets []addrs.Target
	depth := len(shape.Module.Steps())
	seen := map[addrs.ModuleInstance]bool{}
	for _, addr := range state.Addresses() {
		switch {
		case shape.IsModule():
			if steps := addr.Module.Steps(); len(steps) >= depth {
				if module := addrs.NewModuleInstance(steps[:depth]...); !seen[module] {
					seen[module] = true
					targets = append(targets, addrs.Target{Module: module})
				}
			}
		case shape.Key.Kind() == addrs.KindNone:
			targets = append(targets, addrs.Target{Module: addr.Module, Resource: addr.Resource})
		default:
			for _, instance := range appendInstances(nil, addr, state.Resources[addr]) {
				targets = append(targets, addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: instance.Key})
			}
		}
	}
	return targets
}

// ParseMoves reads lines of "SOURCE DESTINATION". Empty lines, and all from a # on, are skipped.
// An address may be in single quotes, as for a shell.
func ParseMoves(text string) ([][2]string, error) {
	word := regexp.MustCompile(`#.*|(?:"(?:[^"\\]|\\.)*"|[^\s#])+`)
	var moves [][2]string
	for i, line := range strings.Split(text, "\n") {
		words := slices.DeleteFunc(word.FindAllString(line, -1), func(w string) bool { return w[0] == '#' })
		if len(words) == 0 {
			continue
		}
		if len(words) != 2 {
			return nil, fmt.Errorf("line %d: expected a source and a destination, with space between them", i+1)
		}
		moves = append(moves, [2]string{strings.Trim(words[0], "'"), strings.Trim(words[1], "'")})
	}
	if len(moves) == 0 {
		return nil, errors.New("it has no moves")
	}
	return moves, nil
}
