// Command stack applies resources that are declared in Go, and keeps their state in a directory.
//
//	go run ./examples/stack [-plugin-dir DIR] DIRECTORY
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/stack"
)

func main() {
	var pluginDirs []string
	flag.Func("plugin-dir", "take the providers from this mirror, not from the registry", func(dir string) error {
		pluginDirs = append(pluginDirs, dir)
		return nil
	})
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: stack [-plugin-dir DIR] DIRECTORY")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, flag.Arg(0), pluginDirs, os.Environ(), os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string, pluginDirs, env []string, out io.Writer) error {
	var s stack.Stack
	s.Provider("random", nil, stack.ProviderOptions{Source: "hashicorp/random", Version: "~> 3.0"})
	name := s.Resource("random_pet", "name", stack.Args{"length": stack.Int(2)})
	script := s.Resource("local_file", "script", stack.Args{
		"filename": stack.String("greet.sh"),
		// The attribute makes the dependency. "${USER}" is text, and reaches the file as it is.
		"content": stack.Concat(stack.String("echo ${USER}, meet "), name.Attr("id"), stack.String("\n")),
	})
	s.Output("name", name.Attr("id"))

	workspace, err := tfhost.Open(dir, tfhost.Options{
		Stack: &s, Env: env,
		Policies: []tfhost.Policy{{Address: script.Address(), RetainOnDelete: true}},
	})
	if err != nil {
		return err
	}
	defer workspace.Close()

	if _, diags := workspace.Init(ctx, tfhost.InitOptions{PluginDirs: pluginDirs}); diags.HasErrors() {
		return diags
	}
	plan, diags := workspace.Plan(ctx, tfhost.PlanOptions{WillApply: true})
	if diags.HasErrors() {
		return diags
	}
	if err := plan.WriteText(out, tfhost.TextOptions{}); err != nil {
		return err
	}
	result, diags := workspace.Apply(ctx, plan, tfhost.ApplyOptions{})
	if diags.HasErrors() {
		return diags
	}
	_, err = fmt.Fprintln(out, "name =", result.Outputs["name"].Value.AsString())
	return err
}
