package lockstep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// replay runs a step with the tool alone, and compares it with the recording.
func (r *runner) replay(ctx context.Context, s step) error {
	recorded, err := r.recorded(s)
	if err != nil {
		return err
	}
	result, err := r.tool.step(ctx, s)
	if err != nil {
		return r.tool.blame(err)
	}
	found, err := r.facts(s, result)
	if err != nil {
		return r.tool.blame(err)
	}
	return r.tool.blame(r.follow(ctx, s, recorded, result, found))
}

// checkRecording compares the peer's run of a step with the recording, or with Options.Update mends the recording.
func (r *runner) checkRecording(ctx context.Context, s step, peer result, began time.Time) error {
	found, err := r.facts(s, peer)
	if err != nil {
		return err
	}
	recorded, err := r.recorded(s)
	if err == nil {
		err = blame(ErrStale, r.follow(ctx, s, recorded, peer, found))
	}
	if err == nil || !r.opts.Update {
		return err
	}
	edits, err := r.recordEdits(s, peer, began)
	if err != nil {
		return err
	}
	recorded = recordedStep{line: s.line, facts: found.lines, edits: edits}
	r.rewrite(recorded)
	return r.terraform.blame(r.follow(ctx, s, recorded, peer, found))
}

// followPeerStep stands in for the init that "peer tofu" runs, or checks the recording of it.
func (r *runner) followPeerStep(s step) error {
	recorded, err := r.recorded(s)
	if r.replaying() {
		r.followed++
		return errors.Join(err, applyEdits(r.work, recorded.edits, r.paths))
	}
	lock, lockErr := readLock(r.work)
	found := &facts{}
	found.addLocks("", lock)
	now := recordedStep{line: s.line, facts: found.lines, edits: peerLockEdit(lock)}
	if err != nil || !slices.Equal(recorded.edits, now.edits) {
		if !r.opts.Update {
			return blame(ErrStale, errors.New("it has another lock file"))
		}
		r.rewrite(now)
	}
	r.followed++
	return lockErr
}

// rewrite records a step anew, and drops the later ones, which were recorded from other files.
func (r *runner) rewrite(step recordedStep) {
	r.opts.Recording.steps = append(r.opts.Recording.steps[:r.followed], step)
}

func (r *runner) recorded(s step) (recordedStep, error) {
	if steps := r.opts.Recording.steps; r.followed < len(steps) && steps[r.followed].line == s.line {
		return steps[r.followed], nil
	}
	return recordedStep{}, blame(ErrStale, errors.New("it does not have this step here"))
}

// finishRecording deals with recorded steps that the scenario no longer has.
func (r *runner) finishRecording() error {
	recording := r.opts.Recording
	if recording == nil || len(recording.steps) == r.followed {
		return nil
	}
	if !r.opts.Update {
		return blame(ErrStale, errors.New("it has more steps than the scenario"))
	}
	recording.steps = recording.steps[:r.followed]
	return nil
}

func (r *runner) facts(s step, ran result) (*facts, error) {
	view, err := ran.view(s)
	if err != nil {
		return nil, err
	}
	oldLock, oldErr := readLock(r.before)
	newLock, newErr := readLock(r.work)
	found := newFacts(s, view, r.paths)
	found.addLocks(oldLock, newLock)
	return found, errors.Join(oldErr, newErr)
}

// follow compares what a program just did with a recorded step, and goes on from the files that the recording has.
// So each step meets the ids that it met when it was recorded, and the tool always reads the peer's state.
func (r *runner) follow(ctx context.Context, s step, recorded recordedStep, ran result, found *facts) error {
	if diff := cmp.Diff(recorded.facts, found.lines, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("(-recorded +now)\n%s%sThe output was:\n%.4000s", diff, found.behind(recorded.facts), ran.output)
	}
	if err := r.layRecorded(recorded); err != nil {
		return err
	}
	// The plan is as recorded, so it can say which values were unknown.
	ref, err := newReference(s, ran, r.before, r.after, r.decrypter(ctx, s))
	if err != nil {
		return err
	}
	want, err := ref.observeFiles(r.after)
	if err != nil {
		return err
	}
	got, err := ref.observeFiles(r.work)
	if err != nil {
		return err
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("(-recorded +now)\n%s", diff)
	}
	r.followed++
	return errors.Join(os.RemoveAll(r.work), os.Rename(r.after, r.work))
}

// layRecorded makes the directory that the recorded step left, with the lock file of this run.
func (r *runner) layRecorded(recorded recordedStep) error {
	if err := errors.Join(os.RemoveAll(r.after), copyTree(r.after, r.before), applyEdits(r.after, recorded.edits, r.paths)); err != nil {
		return err
	}
	lock, err := readLock(r.work)
	if _, statErr := os.Stat(filepath.Join(r.work, lockFile)); err != nil || statErr != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.after, lockFile), []byte(lock), usualMode)
}

func readLock(dir string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}
