package tfproto

import (
	"cmp"
	"io"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/tfhost/tfhost/internal/environ"
)

// logger is off unless the command has both somewhere to log and a level.
func (c Command) logger() hclog.Logger {
	env := environ.Env(c.Env)
	setting := cmp.Or(env.Get("TF_LOG_PROVIDER"), env.Get("TF_LOG"))
	if c.Log == nil || setting == "" {
		return hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard})
	}
	return hclog.New(&hclog.LoggerOptions{
		Name:       "provider",
		Level:      cmp.Or(hclog.LevelFromString(setting), hclog.Trace),
		Output:     c.Log,
		JSONFormat: strings.EqualFold(env.Get("TF_LOG"), "json"),
	})
}

func logWriter(logger hclog.Logger) io.Writer {
	if logger.GetLevel() == hclog.Off {
		return io.Discard
	}
	return logger.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug})
}

// environment tells the SDKs which logs are read. Left alone they write all, which can take a third of a provider's time.
func (c Command) environment(logger hclog.Logger) environ.Env {
	level := logger.GetLevel().String()
	own := "TF_LOG_PROVIDER_" + strings.ToUpper(strings.ReplaceAll(c.Provider.Type, "-", "_"))
	defaults := environ.Env{"TF_LOG_SDK=" + level, own + "=" + level}
	// A host that is itself run by a provider must not pass on its own handshake.
	return defaults.With(c.Env...).With("PLUGIN_CLIENT_CERT=", "PLUGIN_MULTIPLEX_GRPC=")
}
