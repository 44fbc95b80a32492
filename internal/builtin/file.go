package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

func runFile(ctx context.Context, job Job) error {
	source, destination := text(job.Config, "source"), text(job.Config, "destination")
	if destination == "" {
		return errors.New("the destination is empty")
	}
	hasContent := !job.Config.GetAttr("content").IsNull()
	if !hasContent {
		if source == "" {
			return errors.New("the source is empty")
		}
		if _, err := os.Stat(job.path(source)); err != nil {
			return fmt.Errorf("the source cannot be read: %w", err)
		}
	}
	client, err := connect(ctx, job)
	if err != nil {
		return err
	}
	defer client.Close()
	if hasContent {
		return client.WriteFile(destination, []byte(text(job.Config, "content")), 0o644)
	}
	return client.Upload(job.path(source), destination, strings.HasSuffix(source, "/"))
}
