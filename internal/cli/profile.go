package cli

import (
	"context"
	"errors"
	"os"

	"github.com/tfhost/tfhost/internal/trace"
)

// profiling declares -profile.
func (f *flags) profiling() {
	f.StringVar(&f.profile, "profile", "", "Write a Chrome trace of each phase and provider call to this `FILE`.")
}

// profiled runs a command, and writes its trace if -profile asks for one.
func (in *invocation) profiled(ctx context.Context, run func(context.Context) int) int {
	if in.flags.profile == "" {
		return run(ctx)
	}
	// A bad path should be known before a long run.
	file, err := os.OpenFile(in.path(in.flags.profile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return in.fail("Cannot write the profile", err)
	}
	var profile trace.Profile
	ctx = trace.Listen(ctx, profile.Add)
	end := trace.Phase(ctx, in.command.title())
	code := run(ctx)
	end()
	if err := errors.Join(profile.WriteChrome(file), file.Close()); err != nil {
		return in.fail("Cannot write the profile", err)
	}
	return code
}
