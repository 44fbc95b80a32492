package lockstep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/environ"
)

// commandTimeout only ends a hang; it is far above what a loaded machine needs.
const commandTimeout = 5 * time.Minute

// side is one of the two programs, with a data directory and a plan file of its own.
type side struct {
	program, work, planFile string
	main                    Main // if set, takes the program's place
	mirrors                 []string
	env                     environ.Env
	fault                   error // what a failure of this side means
	last                    result
}

func newSide(name, program string, fault error, opts Options) *side {
	return &side{
		program:  program,
		work:     filepath.Join(opts.Dir, "work"),
		planFile: filepath.Join(opts.Dir, name+".plan"),
		mirrors:  opts.Mirrors,
		env:      opts.Env.With("TF_DATA_DIR="+filepath.Join(opts.Dir, name+".data"), "TF_INPUT=0", "TF_IN_AUTOMATION=1"),
		fault:    fault,
	}
}

func (s *side) blame(err error) error { return blame(s.fault, err) }

func blame(fault, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", fault, err)
}

func (s *side) step(ctx context.Context, st step) (result, error) {
	var err error
	switch {
	case st.command == "init":
		args := []string{"init", "-no-color"}
		for _, mirror := range s.mirrors {
			args = append(args, "-plugin-dir="+mirror)
		}
		s.last, err = s.run(ctx, append(args, st.args...)...)
	case st.command == "plan":
		s.last, err = s.plan(ctx, st.args, st.places)
	case st.applies():
		s.last, err = s.apply(ctx, st)
	case st.command == "test" && !st.exact:
		s.last, err = s.test(ctx, st.args)
	case st.command == "query":
		s.last, err = s.query(ctx, st)
	case st.places:
		s.last, err = s.runPlaced(ctx, append([]string{st.command}, st.args...))
	default:
		s.last, err = s.run(ctx, append([]string{st.command}, st.args...)...)
	}
	return s.last, err
}

// runPlaced runs a command with -json, and notes where its diagnostics point.
func (s *side) runPlaced(ctx context.Context, args []string) (result, error) {
	args = slices.Insert(args, 1, "-json")
	r, err := s.run(ctx, args...)
	if err == nil {
		r.places, err = diagnosticPlaces(args, r.stdout)
	}
	return r, err
}

func (s *side) runPlacedIf(ctx context.Context, placed bool, args []string) (result, error) {
	if placed {
		return s.runPlaced(ctx, args)
	}
	return s.run(ctx, args...)
}

func (s *side) plan(ctx context.Context, args []string, placed bool) (result, error) {
	if err := os.RemoveAll(s.planFile); err != nil {
		return result{}, err
	}
	planned, err := s.runPlacedIf(ctx, placed, append([]string{"plan", "-no-color", "-out=" + s.planFile}, args...))
	if err != nil || planned.exit != 0 && planned.exit != 2 {
		return planned, err
	}
	shown, err := s.mustRun(ctx, "show", "-json", s.planFile)
	if err != nil {
		return planned, err
	}
	planned.planText, planned.planOutput = shown.stdout, planned.stdout
	return planned, decodeJSON(shown.stdout, &planned.plan)
}

func (s *side) apply(ctx context.Context, st step) (result, error) {
	args := st.args
	if st.command == "destroy" {
		args = append(slices.Clip(args), "-destroy")
	}
	planned, err := s.plan(ctx, args, st.places)
	if err != nil || planned.exit != 0 {
		return planned, err
	}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !strings.HasPrefix(arg, "-parallelism") })
	applied, err := s.run(ctx, slices.Concat([]string{"apply", "-json"}, args, []string{s.planFile})...)
	if err != nil {
		return applied, err
	}
	applied.plan, applied.planText, applied.output = planned.plan, planned.planText, applied.output+planned.output
	applied.planOutput = planned.planOutput
	if st.places {
		places, err := diagnosticPlaces([]string{"apply"}, planned.stdout+applied.stdout)
		if err != nil {
			return applied, err
		}
		applied.places = places
	}
	applied.events, err = parseEvents(applied.stdout)
	return applied, err
}

func (s *side) run(ctx context.Context, args ...string) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	if s.main != nil {
		exit := s.main(ctx, s.work, args, s.env, &stdout, &stderr)
		return result{exit: exit, stdout: stdout.String(), output: stdout.String() + stderr.String()}, ctx.Err()
	}
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.work, s.env, &stdout, &stderr, time.Minute
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited {
		return result{}, fmt.Errorf("%s: %w", args[0], errors.Join(ctx.Err(), err))
	}
	if regexp.MustCompile(`(?m)^goroutine \d+ \[`).Match(stderr.Bytes()) {
		return result{}, fmt.Errorf("%s panicked\n%s", args[0], &stderr)
	}
	return result{exit: cmd.ProcessState.ExitCode(), stdout: stdout.String(), output: stdout.String() + stderr.String()}, nil
}

func (s *side) mustRun(ctx context.Context, args ...string) (result, error) {
	r, err := s.run(ctx, args...)
	if err == nil && r.exit != 0 {
		err = fmt.Errorf("%s failed\n%s", args[0], r.output)
	}
	return r, err
}
