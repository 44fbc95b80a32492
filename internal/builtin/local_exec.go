package builtin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/child"
)

func runLocal(ctx context.Context, job Job) error {
	cmd, err := localCommand(ctx, job)
	if err != nil {
		return err
	}
	if job.Config.GetAttr("quiet").RawEquals(cty.True) {
		job.Output("Executing: (not shown, because quiet is set)")
	} else {
		job.Output(fmt.Sprintf("Executing: %q", cmd.Args))
	}
	// With a pipe of our own, an interrupt need not wait for whatever the command has left running on it.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	defer context.AfterFunc(ctx, func() { reader.Close() })()
	cmd.Stdout, cmd.Stderr = writer, writer
	wait, err := child.Start(cmd)
	writer.Close()
	if err != nil {
		return fmt.Errorf("the command did not start: %w", err)
	}
	lines := &lineWriter{output: job.Output}
	_, readErr := io.Copy(lines, reader)
	lines.flush()
	if err := wait(); err != nil {
		return fmt.Errorf("the command failed: %w", err)
	}
	return readErr
}

func localCommand(ctx context.Context, job Job) (*exec.Cmd, error) {
	command := text(job.Config, "command")
	if command == "" {
		return nil, errors.New("the command is empty")
	}
	interpreter, err := texts(job.Config, "interpreter")
	switch {
	case err != nil:
		return nil, err
	case len(interpreter) > 0:
	case runtime.GOOS == "windows":
		interpreter = []string{"cmd", "/C"}
	default:
		interpreter = []string{"/bin/sh", "-c"}
	}
	program, err := job.Env.LookPath(interpreter[0])
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, append(interpreter[1:], command)...)
	cmd.Args[0], cmd.Dir = interpreter[0], job.path(text(job.Config, "working_dir"))
	cmd.Env = append([]string{}, job.Env...)
	if variables := job.Config.GetAttr("environment"); !variables.IsNull() {
		for name, value := range variables.Elements() {
			if !value.IsNull() {
				cmd.Env = append(cmd.Env, name.AsString()+"="+value.AsString())
			}
		}
	}
	if info, err := os.Stat(cmd.Dir); err != nil || !info.IsDir() {
		return nil, errors.New("the working_dir is not a directory")
	}
	return cmd, nil
}
