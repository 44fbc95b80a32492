package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/ui"
)

// Main runs the process's command line, and gives its exit code.
func Main() int {
	env := environ.Env(os.Environ())
	tuneCollector(env)
	in := &invocation{env: env, stdin: os.Stdin, out: ui.NewPrinter(os.Stdout, os.Stderr, env)}
	return in.runAndFlush(in.watchSignals(context.Background()), os.Args[1:])
}

// Run is Main for a caller that shares its process: it touches neither the signals nor the collector.
func Run(ctx context.Context, args []string, env environ.Env, stdin *os.File, stdout, stderr io.Writer) int {
	in := &invocation{env: env, stdin: stdin, out: ui.NewPrinter(stdout, stderr, env)}
	return in.runAndFlush(ctx, args)
}

func (in *invocation) runAndFlush(ctx context.Context, args []string) int {
	code := in.run(ctx, args)
	// A reader that has gone has had all it wanted, but a full disk has cut the output short.
	if err := in.out.Flush(); err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.EIO) {
		in.out.DiagnosticsAside(diag.FromError("Cannot write the output", err), nil)
		return exitError
	}
	return code
}

func (in *invocation) run(ctx context.Context, args []string) int {
	if typed := in.env.Get("COMP_LINE"); typed != "" {
		for _, word := range completions(typed, in.env.Get("COMP_POINT")) {
			in.out.Println(word)
		}
		return exitOK
	}
	line, err := parseCommandLine(args, in.env)
	c := line.command
	switch {
	case err != nil:
		return in.usageError(c, err)
	case c.setup == nil && len(line.args) > 0:
		in.out.Errorf("%s has no command %q.%s\n\nTo list the commands, run:\n  %[1]s -help\n",
			c.title(), line.args[0], c.suggestCommand(line.args[0]))
		return exitError
	case line.help:
		in.out.Printf("%s", c.help())
		return exitOK
	case c.name == "":
		in.out.Printf("%s", c.help())
		return exitNoCommand
	case c.setup == nil:
		in.out.Errorf("%s", c.help())
		return exitError
	}
	return in.runCommand(ctx, line)
}

func (in *invocation) runCommand(ctx context.Context, line commandLine) int {
	in.command, in.dir, in.flags = line.command, line.dir, newFlags(line.command.name)
	act := in.command.setup(in.flags)
	args, err := in.flags.parse(in.command, line.args)
	in.out.CompactWarnings, in.out.Concise, in.out.ShowSensitive = in.flags.compact, in.flags.concise, in.flags.showSensitive
	in.out.EveryWarning, in.out.ConsolidateErrors = !in.flags.consolidateWarnings, in.flags.consolidateErrors
	if in.flags.noColor {
		in.out.DisableColor()
	}
	if in.flags.stream {
		in.out.StartStream()
	}
	if err != nil {
		return in.usageError(in.command, err)
	}
	return in.logged(ctx, func(ctx context.Context) int {
		return in.profiled(ctx, func(ctx context.Context) int { return in.inWorkspace(ctx, act, args) })
	})
}

func (in *invocation) inWorkspace(ctx context.Context, act action, args []string) int {
	options := in.flags.options
	options.State.NoLock = !in.flags.lock
	options.Env, options.Events = in.env, in.dispatch
	options.Inputs.Variables = in.flags.vars
	if in.flags.Lookup("input") != nil {
		options.Inputs = in.inputs()
	}
	var err error
	in.workspace, err = tfhost.Open(in.dir, options)
	if err != nil {
		return in.fail("Cannot use the directory", err)
	}
	code := act(ctx, in, args)
	if err := in.workspace.Close(); err != nil {
		return in.fail("Cannot close the workspace", err)
	}
	return code
}

func (in *invocation) usageError(c command, err error) int {
	return in.report(diag.Errorf("Invalid command line", "%s\n\nFor help, run:\n  %s -help", err, c.title()))
}
