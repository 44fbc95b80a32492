package cli

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/ui"
)

func testCommand() command {
	return command{
		name:    "test",
		summary: "Run the module's tests",
		about: "It runs the .tftest.hcl files here and in the test directory. A run that applies makes real objects " +
			"unless its providers are mocked, and they are destroyed when its file ends.",
		setup: func(f *flags) action {
			var options tfhost.TestOptions
			filter := f.list("filter", "Run only this test `FILE`. May be repeated.")
			cleanUp := f.Bool("cleanup", false, "Run no test, but destroy what earlier ones have left.")
			junit := f.String("junit-xml", "", "Write a report in JUnit's XML to this `FILE`.")
			f.BoolVar(&options.Verbose, "verbose", false, "Show each run's plan or state.")
			f.IntVar(&options.Parallelism, "parallelism", 0, "Make at most `N` provider calls at a time in each run.")
			f.IntVar(&options.RunParallelism, "run-parallelism", 0, "Have at most `N` parallel runs under way at a time. The default is 10.")
			f.Func("cloud-run", "", func(string) error { return errors.New("tfhost runs tests only on this machine") })
			f.testDirectory()
			f.variables()
			f.jsonStream()
			f.compactWarnings()
			f.profiling()
			return func(ctx context.Context, in *invocation, _ []string) int {
				options.Variables, options.Filter = f.vars, *filter
				switch {
				case *cleanUp && (*junit != "" || options.Verbose):
					return in.usageError(in.command, errors.New("-cleanup runs no test, so it takes neither -junit-xml nor -verbose"))
				case *cleanUp:
					return in.cleanUpTests(ctx, options)
				}
				return in.test(ctx, options, *junit)
			}
		},
	}
}

// testDirectory declares -test-directory.
func (f *flags) testDirectory() {
	f.StringVar(&f.options.TestDirectory, "test-directory", "", "Look for test files in this `DIR`, and not in tests.")
}

func (in *invocation) test(ctx context.Context, options tfhost.TestOptions, junit string) int {
	view := in.out.Tests(in.sources)
	in.onEvent = func(event tfhost.Event) {
		view.Event(event)
		if opening, ok := event.(tfhost.TestSuiteEvent); ok {
			in.report(opening.Diagnostics)
		}
	}
	result, diags := in.workspace.Test(ctx, options)
	code := in.report(diags)
	if result == nil {
		return code
	}
	view.Summary(result)
	if junit != "" {
		var report bytes.Buffer
		err := ui.WriteJUnit(&report, result, in.sources())
		if err == nil {
			err = os.WriteFile(in.path(junit), report.Bytes(), 0o666)
		}
		code = max(code, in.report(diag.FromError("Cannot write the JUnit report", err)))
	}
	if result.Status != tfhost.TestPassed {
		return exitError
	}
	return code
}

func (in *invocation) cleanUpTests(ctx context.Context, options tfhost.TestOptions) int {
	view := in.out.Tests(in.sources)
	in.onEvent = view.CleanupEvent
	teardowns, diags := in.workspace.CleanUpTests(ctx, options)
	if in.failed(diags) || slices.ContainsFunc(teardowns, func(t tfhost.TestTeardown) bool { return t.Diagnostics.HasErrors() }) {
		return exitError
	}
	view.CleanedUp(teardowns)
	return exitOK
}
