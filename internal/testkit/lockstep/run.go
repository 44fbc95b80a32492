package lockstep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tfhost/tfhost/internal/environ"
)

var (
	// ErrDiffers marks a fault of the tool under test.
	ErrDiffers = errors.New("DIFFERS")
	// ErrBroken marks a fault of the scenario: Terraform does not do what it says.
	ErrBroken = errors.New("BROKEN")
	// ErrStale marks a recording that no longer fits its scenario or the peer.
	ErrStale = errors.New("STALE RECORDING")
	// ErrKnownFault ends a scenario at a "?" step that Terraform gets wrong.
	ErrKnownFault = errors.New("a known fault of Terraform")
)

// Options says what runs a scenario, and where.
type Options struct {
	Terraform, Tool string   // the two programs
	Tofu            string   // takes Terraform's place after the step "peer tofu"
	Mirrors         []string // each is given to init as a -plugin-dir
	Env             environ.Env
	Dir             string // an empty directory to work in

	// Diagnostics gives the prefix "@" to every validate, plan, apply and destroy.
	Diagnostics bool
	// ExcuseListed leaves out the parts of a plan's JSON that docs/differences.md lists, which a random scenario cannot avoid.
	ExcuseListed bool
	// SkipStateRead leaves out the check, after each apply, that Terraform can list the tool's state.
	SkipStateRead bool

	// Recording must agree with the peer. Where the options name no peer, it takes the peer's place.
	Recording *Recording
	// Update changes Recording to agree with the peer.
	Update bool
	// InProcess, if set, is called in place of the program Tool.
	InProcess Main
}

// Main runs a command line of the tool within this process, and gives its exit status.
type Main func(ctx context.Context, dir string, args []string, env environ.Env, stdout, stderr io.Writer) int

// AddProvider puts a provider binary in a mirror, under a source such as "example.com/acme/test".
func AddProvider(mirror, source, version, binary string) error {
	dir := filepath.Join(mirror, source, version, runtime.GOOS+"_"+runtime.GOARCH)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	data, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "terraform-provider-"+filepath.Base(source)+"_v"+version), data, 0o755)
}

type runner struct {
	scenario        *Scenario
	opts            Options
	terraform, tool *side
	// A step runs in work. before has the files that it started from, and after those that it should leave.
	work, before, after string
	paths               placeholders
	followed            int // how many steps of the recording are done
	turns               turns
	// decrypted has each encrypted state that has been opened, by its text.
	decrypted map[string]string
}

func (r *runner) replaying() bool { return r.opts.Terraform == "" && r.opts.Recording != nil }

// Run runs the scenario, up to the first step that fails.
func (s *Scenario) Run(ctx context.Context, opts Options) error {
	r := &runner{
		scenario:  s,
		decrypted: map[string]string{},
		opts:      opts,
		before:    filepath.Join(opts.Dir, "before"),
		after:     filepath.Join(opts.Dir, "after"),
		paths:     placeholders{{opts.Dir, "{{dir}}"}},
		work:      filepath.Join(opts.Dir, "work"),
		terraform: newSide("terraform", opts.Terraform, ErrBroken, opts),
		tool:      newSide("tool", opts.Tool, ErrDiffers, opts),
	}
	r.tool.main = opts.InProcess
	if home := opts.Env.Get("HOME"); home != "" {
		r.paths = append(r.paths, [2]string{home, "{{home}}"})
	}
	// Making a key pair for each provider process is a good part of Terraform's time.
	r.terraform.env = r.terraform.env.With("TF_DISABLE_PLUGIN_TLS=1")
	if err := errors.Join(os.Mkdir(r.work, 0o755), s.lay(r.work, "")); err != nil {
		return err
	}
	if s.steps[0].borrowed {
		return r.runBorrowed(ctx)
	}
	for i, step := range s.steps {
		if err := r.run(ctx, step); err != nil {
			return errors.Join(append(r.turns.differences, fmt.Errorf("step %d `%s`: %w", i+1, step.line, err))...)
		}
	}
	return errors.Join(append(r.turns.differences, r.finishRecording())...)
}

func (r *runner) run(ctx context.Context, s step) error {
	switch s.command {
	case "peer":
		return errors.Join(r.changePeer(ctx, s), r.markOpenTofu())
	case "turn":
		return r.giveTurn(s.args[0])
	case "use":
		return r.terraform.blame(r.scenario.lay(r.work, s.args[0]))
	case "sh":
		cmd := exec.CommandContext(ctx, "bash", "-ec", s.args[0])
		cmd.Dir, cmd.Env = r.work, r.terraform.env
		if output, err := cmd.CombinedOutput(); err != nil {
			return r.terraform.blame(fmt.Errorf("%w\n%s", err, output))
		}
		return nil
	case "env":
		r.terraform.env, r.tool.env = r.terraform.env.With(s.args...), r.tool.env.With(s.args...)
		return nil
	case "says", "hides", "order":
		if err := r.terraform.last.expect(s); err != nil && !r.replaying() {
			return r.terraform.blame(err)
		}
		return r.tool.blame(r.tool.last.expect(s))
	default:
		if r.turns.side != nil && (s.command == "plan" || s.applies()) {
			return r.takeTurn(ctx, s)
		}
		s.places = s.places || r.opts.Diagnostics && s.canPlace()
		s.excusing = r.opts.ExcuseListed
		return r.compare(ctx, s)
	}
}

func (r *runner) changePeer(ctx context.Context, s step) error {
	if r.replaying() {
		return r.followPeerStep(s)
	}
	if r.opts.Tofu == "" {
		return errors.New("the options name no OpenTofu")
	}
	// Its lock file marks the directory as OpenTofu's. Where init fails, a later step says so.
	r.terraform.program = r.opts.Tofu
	if _, err := r.terraform.step(ctx, step{command: "init"}); err != nil || r.opts.Recording == nil {
		return r.terraform.blame(err)
	}
	return r.followPeerStep(s)
}

// observation is all that is compared after a step.
type observation struct {
	Result  resultView
	State   stateView
	History *historyView
	Files   map[string]string
	// Encryption is nil unless the state is encrypted.
	Encryption *encryptionView
}

// compare runs a step with each program from the same files at the same path, and keeps what Terraform left.
func (r *runner) compare(ctx context.Context, s step) error {
	if err := errors.Join(os.RemoveAll(r.before), copyTree(r.before, r.work)); err != nil {
		return err
	}
	if r.replaying() {
		return r.replay(ctx, s)
	}
	began := time.Now()
	want, ref, err := r.observeTerraform(ctx, s)
	if err != nil {
		return r.terraform.blame(err)
	}
	if err := errors.Join(os.Rename(r.work, r.after), copyTree(r.work, r.before)); err != nil {
		return err
	}
	if err := r.checkTool(ctx, s, want, ref); err != nil {
		return r.tool.blame(err)
	}
	if err := errors.Join(os.RemoveAll(r.work), os.Rename(r.after, r.work)); err != nil || r.opts.Recording == nil {
		return err
	}
	return r.checkRecording(ctx, s, r.terraform.last, began)
}

func (r *runner) observeTerraform(ctx context.Context, s step) (observation, *reference, error) {
	result, err := r.terraform.step(ctx, s)
	if err != nil {
		return observation{}, nil, err
	}
	if (result.exit == 1) != s.mustFail && !s.mayFail {
		return observation{}, nil, fmt.Errorf("exit status %d from Terraform\n%s", result.exit, result.output)
	}
	ref, err := newReference(s, result, r.before, r.work, r.decrypter(ctx, s))
	if err != nil {
		return observation{}, nil, err
	}
	want, err := ref.observe(result, r.work)
	if err == nil && s.mayFail && s.applies() {
		err = knownFault(s, want.Result, want.State, result.output)
	}
	return want, ref, err
}

func (r *runner) checkTool(ctx context.Context, s step, want observation, ref *reference) error {
	result, err := r.tool.step(ctx, s)
	if err != nil {
		return err
	}
	if result.exit != want.Result.Exit {
		return fmt.Errorf("exit status %d, and Terraform's is %d\nTerraform said:\n%sThe tool said:\n%s",
			result.exit, want.Result.Exit, r.terraform.last.output, result.output)
	}
	got, err := ref.observe(result, r.work)
	if err != nil {
		return err
	}
	if err := skippedInstance(s, want, got); err != nil {
		return err
	}
	if s.excusing && hidesOneSidedBlocks(want.Result, got.Result) {
		got.Result.Diffs = want.Result.Diffs
	}
	got.Result.Places = forgiveBetterPlaces(want.Result.Places, got.Result.Places)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		if !slices.Equal(want.Result.Places, got.Result.Places) {
			diff += "Terraform said:\n" + r.terraform.last.output + "The tool said:\n" + result.output
		}
		return fmt.Errorf("(-Terraform +tool)\n%s", diff)
	}
	if s.applies() && len(got.State.Objects) > 0 && got.Encryption == nil && !r.opts.SkipStateRead {
		if _, err := r.terraform.mustRun(ctx, "state", "list"); err != nil {
			return fmt.Errorf("the tool's state is unreadable to Terraform: %w", err)
		}
	}
	return nil
}
