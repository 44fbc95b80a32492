package builtin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/internal/builtin/ssh"
)

func runRemote(ctx context.Context, job Job) error {
	scripts, err := readScripts(job)
	if err != nil {
		return err
	}
	client, err := connect(ctx, job)
	if err != nil {
		return err
	}
	defer client.Close()
	for i, script := range scripts {
		if err := runScript(client, job, script); err != nil {
			return fmt.Errorf("script %d of %d: %w", i+1, len(scripts), err)
		}
	}
	return nil
}

// readScripts reads all before any runs, so that a missing one changes nothing.
func readScripts(job Job) ([][]byte, error) {
	if !job.Config.GetAttr("inline").IsNull() {
		lines, err := texts(job.Config, "inline")
		return [][]byte{[]byte(strings.Join(lines, "\n") + "\n")}, err
	}
	paths, err := texts(job.Config, "scripts")
	if err != nil {
		return nil, err
	}
	if !job.Config.GetAttr("script").IsNull() {
		paths = []string{text(job.Config, "script")}
	}
	scripts := make([][]byte, len(paths))
	for i, path := range paths {
		scripts[i], err = os.ReadFile(job.path(path))
		if err != nil {
			return nil, fmt.Errorf("a script cannot be read: %w", err)
		}
	}
	return scripts, nil
}

func runScript(client *ssh.Client, job Job, script []byte) error {
	pattern := "/tmp/terraform_%RAND%.sh"
	if text(job.Connection, "target_platform") == "windows" {
		pattern = "C:/windows/temp/terraform_%RAND%.cmd"
	} else if !bytes.HasPrefix(script, []byte("#!")) {
		script = append([]byte("#!/bin/sh\n"), script...)
	}
	path := strings.ReplaceAll(cmp.Or(text(job.Connection, "script_path"), pattern), "%RAND%", strconv.Itoa(int(rand.Int32())))
	if err := client.WriteFile(path, script, 0o700); err != nil {
		return err
	}
	lines := &lineWriter{output: job.Output}
	err := client.Execute(path, lines)
	lines.flush()
	// The script may hold secrets. It may also have shut the machine down, so this need not work.
	_ = client.WriteFile(path, nil, 0o700)
	return err
}
