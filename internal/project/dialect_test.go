package project_test

import (
	"testing"
	"testing/fstest"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/project"
)

func TestDialectIsResolvedOnce(t *testing.T) {
	files := fstest.MapFS{"main.tofu": {}}
	options := project.Options{Dir: t.TempDir(), FS: files}
	first := project.New(options)
	if first.Dialect() != config.OpenTofu {
		t.Fatal("a .tofu file does not make the directory OpenTofu's")
	}
	delete(files, "main.tofu")
	cfg, diags := first.LoadConfig(t.Context())
	if diags.HasErrors() || cfg.Dialect() != config.OpenTofu {
		t.Errorf("the dialect changed within one command: %v", diags)
	}
	if project.New(options).Dialect() != config.Terraform {
		t.Error("the next command does not look again")
	}
}
