//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

const stateFile = "terraform.tfstate"

type workload struct {
	name   string
	estate func(scale float64) estate
	task   task
	// setUp, if there is one, provides what the estate's provider needs.
	setUp func(*bench, context.Context) (surroundings, error)
}

// surroundings are what a workload's programs run in.
type surroundings struct {
	env []string
	// mirror is for -plugin-dir.
	mirror string
	stop   func()
}

// task is what is timed.
type task struct {
	args []string
	// peerArgs stand in for a command that the peers lack.
	peerArgs []string
	// applied says that the task starts from a state that has all the objects.
	applied bool
	// count gives the number of objects that a run has dealt with rightly.
	count func(dir, output string) int
}

func workloads() []workload {
	var (
		plan   = task{args: []string{"plan", "-no-color"}, count: mentions(" will be created")}
		replan = task{args: []string{"plan", "-no-color", "-detailed-exitcode"}, applied: true, count: mentions("Refreshing state")}
		apply  = task{args: []string{"apply", "-no-color", "-auto-approve"}, count: storedBut("")}
		test   = task{args: []string{"test", "-no-color"}, count: mentions(`"... pass`)}
		list   = task{args: []string{"state", "list"}, count: mentions("null_resource.r[")}
		move   = task{args: []string{"state", "mv", "module.m0", "module.moved"}, count: storedBut("module.m0")}
		// The peers' command too reads format 3, and writes format 4 with the provider's new address.
		upgrade = task{args: []string{"state", "upgrade"}, count: storedBut(""),
			peerArgs: []string{"state", "replace-provider", "-auto-approve", "--", "-/null", "hashicorp/null"}}
	)
	return append([]workload{
		{"small-replan", small, replan, nil},
		{"aws-plan", aws, plan, nil},
		{"aws-test", mockedSuite, test, nil},
		{"wide-replan", wide, replan, nil},
		{"layers-replan", layers, replan, nil},
		{"modules-replan", modules, replan, nil},
		{"wide-apply", wide, apply, nil},
		{"layers-apply", layers, apply, nil},
		{"modules-apply", modules, apply, nil},
		// Validate and plan. The upgrades and the reads run ahead, and hold no slot.
		{"slow-replan", slow(phase{2, 2}), replan, (*bench).slowProvider},
		// Validate and plan; then plan and create, after validating again what was unknown.
		{"slow-apply", slow(phase{2, 2}, phase{2, 3}), apply, (*bench).slowProvider},
		{"remote-replan", slow(), replan, (*bench).remoteProvider},
		{"remote-apply", slow(phase{1, 1}), apply, (*bench).remoteProvider},
		{"postgres-replan", roles, replan, (*bench).postgres},
		{"state-list", bigState, list, nil},
		{"state-mv", bigState, move, nil},
		{"state-upgrade", oldState, upgrade, nil},
	}, shapeWorkloads()...)
}

func workloadNames() (names []string) {
	for _, w := range cloudWorkloads() {
		names = append(names, w.name)
	}
	for _, w := range workloads() {
		names = append(names, w.name)
	}
	for _, w := range storeWorkloads() {
		names = append(names, w.name)
	}
	return names
}

func mentions(text string) func(dir, output string) int {
	return func(_, output string) int { return strings.Count(output, text) }
}

// storedBut counts the objects in the state that have a current provider address, and are not in the module that is gone.
func storedBut(gone string) func(dir, output string) int {
	return func(dir, _ string) (count int) {
		var state struct {
			Resources []struct {
				Module, Provider string
				Instances        []struct{}
			}
		}
		if data, err := os.ReadFile(filepath.Join(dir, stateFile)); err != nil || json.Unmarshal(data, &state) != nil {
			return 0
		}
		for _, resource := range state.Resources {
			if strings.Contains(resource.Provider, "/hashicorp/") && (gone == "" || resource.Module != gone) {
				count += len(resource.Instances)
			}
		}
		return count
	}
}

// slowProvider makes every call about an object wait.
func (b *bench) slowProvider(ctx context.Context) (surroundings, error) {
	s, err := b.remoteProvider(ctx)
	s.env = append(s.env, "TESTPROVIDER_DELAY_ALL=1")
	return s, err
}

// remoteProvider builds the test provider, and makes each of its reads and changes wait.
func (b *bench) remoteProvider(ctx context.Context) (surroundings, error) {
	s := surroundings{mirror: filepath.Join(b.root, "mirror"), env: []string{fmt.Sprint("TESTPROVIDER_DELAY=", callDelay)}}
	binary, err := b.build(ctx, testprovider.Main)
	for _, registry := range []string{addrs.TerraformRegistry, addrs.OpenTofuRegistry} {
		if err == nil {
			err = lockstep.AddProvider(s.mirror, registry+"/"+testprovider.Source, "6.0.0", binary)
		}
	}
	return s, err
}

// postgres starts a server on loopback for the real postgresql provider.
func (b *bench) postgres(ctx context.Context) (surroundings, error) {
	server, err := servers.StartPostgres(ctx, filepath.Join(b.peers, "pkg", "postgresql"))
	if err != nil {
		return surroundings{}, err
	}
	host, port, _ := strings.Cut(server.Address, ":")
	return surroundings{env: []string{"PGHOST=" + host, "PGPORT=" + port, "PGUSER=postgres", "PGSSLMODE=disable"}, stop: server.Stop}, nil
}
