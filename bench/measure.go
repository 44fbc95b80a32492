//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// bench is one run of the benchmark. All that it writes is below root.
type bench struct {
	options
	root string
}

func newBench(ctx context.Context, o options, root string) (b *bench, err error) {
	b = &bench{o, root}
	b.peers, err = filepath.Abs(o.peers)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(b.peers, "mirror")); err != nil {
		return nil, fmt.Errorf("%w: run .ci/tools full", err)
	}
	if o.tfhost == "" {
		b.tfhost, err = b.build(ctx, "cmd/tfhost")
	} else {
		b.tfhost, err = filepath.Abs(o.tfhost)
	}
	return b, err
}

// build builds a main package, named from the module's root.
func (b *bench) build(ctx context.Context, pkg string) (string, error) {
	binary := filepath.Join(b.root, path.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binary, path.Join("github.com/tfhost/tfhost", pkg))
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
}

func (b *bench) measure(ctx context.Context, w workload) (r row, err error) {
	around := surroundings{}
	if w.setUp != nil {
		around, err = w.setUp(b, ctx)
		if err != nil {
			return r, err
		}
	}
	if around.stop != nil {
		defer around.stop()
	}
	e := w.estate(b.scale)
	r = row{name: w.name, objects: e.objects, waiting: e.waiting}
	ours, err := b.newTrial(ctx, w, e, around, b.tfhost)
	if err != nil {
		return r, err
	}
	if w.task.applied {
		ours.state, err = ours.apply(ctx)
		if err != nil {
			return r, err
		}
	}
	// The cold runs leave the cache warm.
	r.cold, err = ours.time(ctx, w.task.args, true)
	if err != nil {
		return r, err
	}
	r.warm, err = ours.time(ctx, w.task.args, false)
	if err != nil || b.alone {
		return r, err
	}
	r.peers, err = b.measurePeers(ctx, ours, around)
	return r, err
}

// measurePeers starts them from the same state as tfhost.
func (b *bench) measurePeers(ctx context.Context, ours *trial, around surroundings) ([]usage, error) {
	args := ours.task.args
	if ours.task.peerArgs != nil {
		args = ours.task.peerArgs
	}
	var peers []usage
	for _, name := range []string{"terraform", "tofu"} {
		theirs, err := b.newTrial(ctx, ours.workload, ours.estate, around, filepath.Join(b.peers, "bin", name))
		if err != nil {
			return nil, err
		}
		theirs.state = ours.state
		if name == "tofu" {
			theirs.state = strings.ReplaceAll(ours.state, addrs.TerraformRegistry, addrs.OpenTofuRegistry)
		}
		u, err := theirs.time(ctx, args, false)
		if err != nil {
			return nil, err
		}
		peers = append(peers, u)
	}
	return peers, nil
}

// trial is one program on one workload, in a directory of its own.
type trial struct {
	workload
	estate              estate
	program, dir, cache string
	env                 []string
	runs                int
	// state is what each run starts from.
	state string
}

func (b *bench) newTrial(ctx context.Context, w workload, e estate, around surroundings, program string) (*trial, error) {
	home, err := os.MkdirTemp(b.root, w.name)
	if err != nil {
		return nil, err
	}
	t := &trial{
		workload: w, estate: e, program: program, runs: b.runs, state: e.files[stateFile],
		dir: filepath.Join(home, "work"), cache: filepath.Join(home, "cache"),
	}
	t.env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CACHE_HOME=" + t.cache, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
	}, around.env...)
	for name, text := range e.files {
		file := filepath.Join(t.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			return nil, err
		}
	}
	if e.files["main.tf"] != "" {
		_, _, err = timed(ctx, t.dir, t.env, program, "init", "-plugin-dir="+cmp.Or(around.mirror, filepath.Join(b.peers, "mirror")))
	}
	return t, err
}

// apply creates the objects, and gives their state.
func (t *trial) apply(ctx context.Context) (string, error) {
	if _, _, err := timed(ctx, t.dir, t.env, t.program, "apply", "-auto-approve"); err != nil {
		return "", err
	}
	state, err := os.ReadFile(filepath.Join(t.dir, stateFile))
	return string(state), err
}

// time gives the median of the runs. A cold run starts without tfhost's cache of hashes and schemas.
func (t *trial) time(ctx context.Context, args []string, cold bool) (usage, error) {
	runs := make([]usage, t.runs)
	for i := range runs {
		if err := t.reset(cold); err != nil {
			return usage{}, err
		}
		u, output, err := timed(ctx, t.dir, t.env, t.program, args...)
		if err != nil {
			return usage{}, err
		}
		if count := t.task.count(t.dir, output); count != t.estate.objects {
			return usage{}, fmt.Errorf("%s got %d objects right, of %d", t.program, count, t.estate.objects)
		}
		runs[i] = u
	}
	return median(runs), nil
}

func (t *trial) reset(cold bool) error {
	stale, err := fs.Glob(os.DirFS(t.dir), stateFile+"*")
	for _, name := range stale {
		err = errors.Join(err, os.Remove(filepath.Join(t.dir, name)))
	}
	if cold {
		err = errors.Join(err, os.RemoveAll(t.cache))
	}
	if t.state != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(t.dir, stateFile), []byte(t.state), 0o644))
	}
	return err
}
