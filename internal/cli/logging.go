package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/trace"
)

// logged runs a command with the log that TF_LOG and its kin ask for, on standard error or in TF_LOG_PATH.
func (in *invocation) logged(ctx context.Context, run func(context.Context) int) int {
	if cmp.Or(in.env.Get("TF_LOG"), in.env.Get("TF_LOG_CORE"), in.env.Get("TF_LOG_PROVIDER")) == "" {
		return run(ctx)
	}
	log := in.out.Stderr()
	if path := in.env.Get("TF_LOG_PATH"); path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return in.fail("Cannot write to TF_LOG_PATH", err)
		}
		defer file.Close()
		log = file
	}
	in.flags.options.Log = log
	if level := cmp.Or(in.env.Get("TF_LOG_CORE"), in.env.Get("TF_LOG")); level != "" {
		ctx = trace.Listen(ctx, in.spanLogger(log, level))
	}
	return run(ctx)
}

// spanLogger logs phases as INFO and provider calls as DEBUG. It is given names and times, never values.
func (in *invocation) spanLogger(log io.Writer, level string) func(trace.Span) {
	logger := hclog.New(&hclog.LoggerOptions{
		Name: "tfhost", Output: log,
		Level:      cmp.Or(hclog.LevelFromString(level), hclog.Trace),
		JSONFormat: strings.EqualFold(in.env.Get("TF_LOG"), "json"),
	})
	logger.Info("starting", "version", compat.Version, "command", in.command.name)
	return func(span trace.Span) {
		switch {
		case span.Level != 0:
			logger.Trace(span.Name, "provider", span.Track, "value", span.Level)
		case span.Track == "":
			logger.Info(span.Name, "took", span.Duration)
		default:
			logger.Debug(span.Name, "provider", span.Track, "address", span.Subject, "took", span.Duration)
		}
	}
}
