// Package program runs the external key providers and methods of an encryption block.
//
// A program gets one JSON value on its standard input. It prints a line that names its protocol, and then one JSON value.
package program

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/child"
	"github.com/tfhost/tfhost/internal/environ"
)

const (
	protocolVersion = 1
	// shownErrors is how many bytes from the end of a failed program's standard error go into the message.
	shownErrors = 1000
	// pipeDelay is how long an agent that the program has started may keep its output open.
	pipeDelay = 2 * time.Second
)

// Program is a command and the protocol that it must speak.
type Program struct {
	command []string
	magic   string
	dir     string
	env     environ.Env
	// Shielded keeps the terminal's interrupt from the program, which then cannot ask on the terminal either.
	Shielded bool
}

// FromArgument gives the program that an argument names, as a list of strings.
func FromArgument(v backend.Values, name, magic string) (Program, error) {
	command := v.Texts(name)
	if len(command) == 0 || command[0] == "" {
		return Program{}, fmt.Errorf("%s must name a program", name)
	}
	return Program{command: command, magic: magic, dir: v.Dir, env: v.Env}, nil
}

// Ask runs the program once. No error quotes its standard output, which has keys or plain values in it.
func Ask[Answer any](ctx context.Context, p Program, input []byte) (answer Answer, err error) {
	output, err := p.run(ctx, input)
	if err != nil {
		return answer, fmt.Errorf("the program %q failed: %w", p.command[0], err)
	}
	first, rest, _ := bytes.Cut(output, []byte("\n"))
	var header struct {
		Magic   string `json:"magic"`
		Version int    `json:"version"`
	}
	if json.Unmarshal(first, &header) != nil || header.Magic != p.magic || header.Version != protocolVersion {
		return answer, fmt.Errorf(`the first line that the program %q prints must be {"magic":%q,"version":%d}`,
			p.command[0], p.magic, protocolVersion)
	}
	if json.Unmarshal(rest, &answer) != nil {
		return answer, fmt.Errorf("what the program %q prints after its first line is not the JSON object that is expected", p.command[0])
	}
	return answer, nil
}

func (p Program) run(ctx context.Context, input []byte) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, append([]string{}, p.env...), pipeDelay
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	start := func(cmd *exec.Cmd) (func() error, error) { return cmd.Wait, cmd.Start() }
	if p.Shielded {
		start = child.Start
	}
	wait, err := start(cmd)
	if err == nil {
		err = wait()
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.Bytes(), nil
	}
	if said := strings.TrimSpace(stderr.String()); said != "" {
		err = fmt.Errorf("%w, and it said %q", err, said[max(len(said)-shownErrors, 0):])
	}
	return nil, err
}
