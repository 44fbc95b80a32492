//go:build linux

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == meterFlag {
		os.Exit(meter(os.Args[2:]))
	}
	m.Run()
}

func runSmall(t *testing.T, alone bool, names ...string) {
	var table strings.Builder
	o := options{scale: 0.01, runs: 1, alone: alone, tfhost: testenv.Tfhost(t), peers: filepath.Dir(testenv.Mirror(t)), workloads: names}
	if err := run(t.Context(), o, &table); err != nil {
		t.Fatalf("%v\n%s", err, &table)
	}
	for _, name := range names {
		if !strings.Contains(table.String(), "\n| "+name+" | ") {
			t.Errorf("the table lacks %s:\n%s", name, &table)
		}
	}
}

func TestAlone(t *testing.T) { runSmall(t, true, "modules-replan", "state-mv") }

func TestEveryWorkloadBesideThePeers(t *testing.T) {
	testenv.Full(t)
	runSmall(t, false, workloadNames()...)
}

func TestAWrongResultDoesNotCount(t *testing.T) {
	idle := filepath.Join(t.TempDir(), "idle")
	if err := os.WriteFile(idle, []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"wide-apply", "aws-plan", "aws-test", "state-list", "state-mv", "state-upgrade"} {
		o := options{scale: 0.01, runs: 1, alone: true, tfhost: idle, peers: filepath.Dir(testenv.Mirror(t)), workloads: []string{name}}
		if err := run(t.Context(), o, io.Discard); err == nil || !strings.Contains(err.Error(), "objects right") {
			t.Errorf("%s: a program that does nothing got %v", name, err)
		}
	}
}
