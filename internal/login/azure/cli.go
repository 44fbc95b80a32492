package azure

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/login"
)

// cli borrows the login of the program "az".
type cli struct {
	env    environ.Env
	tenant string
}

type cliAccount struct{ ID, TenantID string }

func (c *cli) account(ctx context.Context) (cliAccount, error) {
	return runCLI[cliAccount](ctx, c.env, "account", "show")
}

func (c *cli) token(ctx context.Context, resource string) (Token, error) {
	args := []string{"account", "get-access-token", "--scope", resource + "/.default"}
	if c.tenant != "" {
		// Cloud Shell, and a CLI that uses a managed identity, refuse --tenant even for their own.
		if current, err := c.account(ctx); err != nil || !strings.EqualFold(current.TenantID, c.tenant) {
			args = append(args, "--tenant", c.tenant)
		}
	}
	answer, err := runCLI[struct {
		AccessToken string
		ExpiresOn   json.Number `json:"expires_on"`
	}](ctx, c.env, args...)
	return Token{answer.AccessToken, expiry(answer.ExpiresOn)}, err
}

func runCLI[T any](ctx context.Context, env environ.Env, args ...string) (answer T, err error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "az", append(args, "--output", "json")...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, &complaint, time.Second
	output, err := cmd.Output()
	switch {
	case err != nil && complaint.Len() > 0:
		return answer, fmt.Errorf("az says %s", login.Complaint(complaint.Bytes()))
	case err != nil:
		return answer, err
	case json.Unmarshal(output, &answer) != nil:
		return answer, fmt.Errorf("\"az %s %s\" did not print the JSON that was expected", args[0], args[1])
	}
	return answer, nil
}
