//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// meterFlag makes this program run another and report its usage. A process's peak memory starts
// at its parent's, so the parent must be a fresh process, and not the one that holds the workloads.
const meterFlag = "-meter"

// usage is what one run took.
type usage struct {
	// CPU includes the providers' share.
	Wall, CPU, ProviderCPU time.Duration
	// PeakKB is the resident size of the largest process.
	PeakKB int64
}

// timed runs a program, which must succeed, and gives what it printed.
func timed(ctx context.Context, dir string, env []string, program string, args ...string) (usage, string, error) {
	self, err := os.Executable()
	if err != nil {
		return usage{}, "", err
	}
	output, err := os.CreateTemp("", "tfhost-bench-output-")
	if err != nil {
		return usage{}, "", err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd := exec.CommandContext(ctx, self, append([]string{meterFlag, program}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, output
	report, runErr := cmd.Output()
	printed, err := os.ReadFile(output.Name())
	err = errors.Join(runErr, err)
	if err != nil {
		return usage{}, "", fmt.Errorf("%s %q: %w\n%s", program, args, err, bytes.TrimSpace(printed[max(0, len(printed)-1000):]))
	}
	var u usage
	err = json.Unmarshal(report, &u)
	return u, string(printed), err
}

// meter gives the program's output to standard error, and its usage to standard output.
func meter(argv []string) int {
	u, err := runAndMeasure(argv)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(u)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func runAndMeasure(argv []string) (usage, error) {
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return usage{}, err
	}
	own, ownErr := ownCPU(cmd.Process.Pid)
	u := usage{Wall: time.Since(start)}
	if err := errors.Join(ownErr, cmd.Wait()); err != nil {
		return u, err
	}
	u.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	u.ProviderCPU, u.PeakKB = max(0, u.CPU-own), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	return u, nil
}

// ownCPU waits for a process to end, without reaping it, and reads its clock, which leaves out its children.
func ownCPU(pid int) (time.Duration, error) {
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	if err != nil {
		return 0, err
	}
	clock := int32(^pid<<3 | 2) // As clock_getcpuclockid(3) makes it.
	var spent unix.Timespec
	err = unix.ClockGettime(clock, &spent)
	return time.Duration(spent.Nano()), err
}

// median takes the middle of each figure by itself.
func median(runs []usage) usage {
	middle := func(figure func(usage) int64) int64 {
		values := make([]int64, len(runs))
		for i, u := range runs {
			values[i] = figure(u)
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return usage{
		Wall:        time.Duration(middle(func(u usage) int64 { return int64(u.Wall) })),
		CPU:         time.Duration(middle(func(u usage) int64 { return int64(u.CPU) })),
		ProviderCPU: time.Duration(middle(func(u usage) int64 { return int64(u.ProviderCPU) })),
		PeakKB:      middle(func(u usage) int64 { return u.PeakKB }),
	}
}
