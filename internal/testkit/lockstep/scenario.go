// Package lockstep runs a scenario with Terraform and with the tool under test, step by step, and compares
// what they do. Nobody writes an expected result: Terraform's is the expected result, live or from a Recording.
//
// Both start each step from the directory that Terraform left, so the tool always reads Terraform's state
// and lock file. docs/contributing.md describes the steps and the comparison.
package lockstep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// Scenario is a list of steps and the files that they work on.
type Scenario struct {
	steps []step
	files []txtar.File
}

type step struct {
	line     string
	command  string
	args     []string
	mustFail bool // the "!" prefix
	mayFail  bool // the "?" prefix
	exact    bool // the "=" prefix
	places   bool // the "@" prefix
	// excusing leaves out of a plan's JSON what differs on purpose.
	excusing bool
	// tofu says that OpenTofu is the judge, and borrowed that the scenario was written for Terraform all the same.
	tofu, borrowed bool
}

func (s step) applies() bool { return s.command == "apply" || s.command == "destroy" }

// expects reports whether the step only looks at what the last command said.
func (s step) expects() bool {
	return s.command == "says" || s.command == "hides" || s.command == "order"
}

// canPlace reports whether the command has a form that gives its diagnostics as JSON.
func (s step) canPlace() bool {
	return s.command == "validate" || s.command == "plan" || s.command == "query" || s.applies()
}

// Peer is the name of the program that judges the scenario: "terraform", or "tofu" after the step "peer tofu".
func (s *Scenario) Peer() string {
	if s.steps[0].tofu {
		return "tofu"
	}
	return "terraform"
}

// Parse reads a scenario from a txtar archive whose comment holds the steps.
func Parse(data []byte) (*Scenario, error) {
	archive := txtar.Parse(data)
	scenario := &Scenario{files: archive.Files}
	for line := range strings.Lines(string(archive.Comment)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		step, err := parseStep(line)
		if err != nil {
			return nil, fmt.Errorf("step `%s`: %w", line, err)
		}
		if step.command == "peer" && (len(scenario.steps) > 0 || !slices.Equal(step.args, []string{"tofu"})) {
			return nil, fmt.Errorf("step `%s`: only the first step names a peer, as `peer tofu`", line)
		}
		step.tofu = step.command == "peer" || len(scenario.steps) > 0 && scenario.steps[0].tofu
		scenario.steps = append(scenario.steps, step)
	}
	if len(scenario.steps) == 0 {
		return nil, errors.New("the scenario has no steps")
	}
	return scenario, nil
}

func parseStep(line string) (step, error) {
	s := step{line: line}
	if script, ok := strings.CutPrefix(line, "sh "); ok {
		s.command, s.args = "sh", []string{script}
		return s, nil
	}
	line, s.mustFail = strings.CutPrefix(line, "! ")
	line, s.mayFail = strings.CutPrefix(line, "? ")
	line, s.exact = strings.CutPrefix(line, "= ")
	line, s.places = strings.CutPrefix(line, "@ ")
	words, err := splitWords(line)
	if err != nil {
		return s, err
	}
	s.command, s.args = words[0], words[1:]
	if slices.Contains([]string{"turn", "use", "says", "hides"}, s.command) && len(s.args) != 1 {
		return s, fmt.Errorf("%s takes one argument", s.command)
	}
	if s.places && !s.canPlace() {
		return s, errors.New("@ goes last among the prefixes, and before validate, plan, query, apply or destroy")
	}
	return s, nil
}

// splitWords splits a line as a POSIX shell does, but knows only quotes and backslashes: | and ( are text.
func splitWords(line string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte(`"\`, line[i+1]) >= 0):
			i++
			word.WriteByte(line[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t'):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, errors.New("a quotation is not closed")
	}
	return append(words, word.String()), nil
}

// lay writes the files of a numbered folder into dir, or for "" those that are in no such folder.
func (s *Scenario) lay(dir, folder string) error {
	laid := 0
	for _, file := range s.files {
		first, name, nested := strings.Cut(file.Name, "/")
		if _, err := strconv.ParseUint(first, 10, 0); err != nil || !nested {
			first, name = "", file.Name
		}
		if first != folder {
			continue
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o644); err != nil {
			return err
		}
		laid++
	}
	if laid == 0 && folder != "" {
		return fmt.Errorf("there is no file under %s/", folder)
	}
	return nil
}
