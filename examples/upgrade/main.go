// Upgrade shows tfhost's main job. In a temporary copy of estate/, whose state is in the format of
// Terraform 0.11, it upgrades the state, plans and applies, with a real provider.
//
// Run it from the repository, with nothing but Go installed:
//
//	go run ./examples/upgrade
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const providerVersion = "0.14.2"

//go:embed estate
var files embed.FS

type demo struct {
	// tfhost and pluginDir are built if they are not given.
	tfhost, pluginDir string
	env               []string
	out               io.Writer
}

func main() {
	d := demo{env: os.Environ(), out: os.Stdout}
	flag.StringVar(&d.tfhost, "tfhost", "", "the absolute `path` of a tfhost to use, in place of building one")
	flag.StringVar(&d.pluginDir, "plugin-dir", "", "the absolute `path` of a mirror that has hashicorp/time, in place of building it")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := d.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "upgrade:", err)
		os.Exit(1)
	}
}

func (d demo) run(ctx context.Context) error {
	root, err := os.MkdirTemp("", "tfhost-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	if err := os.CopyFS(root, files); err != nil {
		return err
	}
	if err := d.build(ctx, root); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"state", "upgrade", "-plugin-dir=" + d.pluginDir},
		{"init", "-plugin-dir=" + d.pluginDir},
		{"plan", "-out=next.plan"},
		{"apply", "next.plan"},
		{"plan", "-detailed-exitcode"},
	} {
		if err := d.exec(ctx, filepath.Join(root, "estate"), nil, d.tfhost, args...); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) build(ctx context.Context, root string) error {
	if d.pluginDir == "" {
		d.pluginDir = filepath.Join(root, "mirror")
		dir := filepath.Join(d.pluginDir, "registry.terraform.io", "hashicorp", "time", providerVersion, runtime.GOOS+"_"+runtime.GOARCH)
		if err := d.install(ctx, dir, "github.com/hashicorp/terraform-provider-time@v"+providerVersion); err != nil {
			return err
		}
	}
	if d.tfhost != "" {
		return nil
	}
	d.tfhost = filepath.Join(root, "tfhost")
	return d.install(ctx, root, "github.com/tfhost/tfhost/cmd/tfhost")
}

func (d demo) install(ctx context.Context, dir, pkg string) error {
	return d.exec(ctx, "", []string{"GOBIN=" + dir}, "go", "install", pkg)
}

// exec shows a command, and runs it.
func (d demo) exec(ctx context.Context, dir string, env []string, program string, args ...string) error {
	line := filepath.Base(program) + " " + strings.Join(args, " ")
	fmt.Fprintf(d.out, "\n$ %s\n", line)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, slices.Concat(d.env, env), d.out, d.out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	return nil
}
