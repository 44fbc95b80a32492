package cliconfig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	svchost "github.com/hashicorp/terraform-svchost"
)

// storedToken is the token of a credentials block, and the file that has it.
type storedToken struct{ token, file string }

// credentialsHelper is a program that gives the tokens that nothing else does.
type credentialsHelper struct {
	name string
	args []string
}

func (c *Config) decodeCredentials(item *ast.ObjectItem) error {
	host, err := svchost.ForComparison(key(item))
	if err != nil {
		return fmt.Errorf("%q is not a hostname: %w", key(item), err)
	}
	return eachChild(item, func(setting *ast.ObjectItem) error {
		if key(setting) != "token" {
			return nil
		}
		token, ok := stringValue(setting)
		if !ok {
			return fmt.Errorf("the token for %s must be a string", key(item))
		}
		c.tokens[host] = storedToken{token, c.reading}
		return nil
	})
}

func (c *Config) decodeHelper(item *ast.ObjectItem) error {
	if c.helper != nil {
		return errors.New("only one credentials_helper block is allowed")
	}
	var fields struct{ Args []string }
	err := hcl1.DecodeObject(&fields, item.Val)
	c.helper = &credentialsHelper{name: key(item), args: fields.Args}
	return err
}

// TokenVariable is the name of the environment variable for a host's token.
func TokenVariable(host svchost.Hostname) string {
	return "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(host.String())
}

func (c *Config) tokenInEnvironment(host svchost.Hostname) (string, bool) {
	for _, entry := range slices.Backward(c.env) {
		name, token, _ := strings.Cut(entry, "=")
		if encoded, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok {
			decoded := strings.NewReplacer("__", "-", "_", ".").Replace(encoded)
			if named, err := svchost.ForComparison(svchost.ForDisplay(decoded)); err == nil && named == host {
				return token, true
			}
		}
	}
	return "", false
}

// Token gives the token for a host, or nothing: from TF_TOKEN_host, a credentials block or the helper, in that order.
func (c *Config) Token(ctx context.Context, host svchost.Hostname) (string, error) {
	if token, ok := c.tokenInEnvironment(host); ok {
		return token, nil
	}
	if stored, ok := c.tokens[host]; ok || c.helper == nil {
		return stored.token, nil
	}
	token, err := c.askHelper(ctx, host)
	if err != nil {
		return "", fmt.Errorf("the credentials helper %q gave no token for %s: %w", c.helper.name, host.ForDisplay(), err)
	}
	return token, nil
}

// runHelper has the helper get, store or forget a host's token.
func (c *Config) runHelper(ctx context.Context, verb string, host svchost.Hostname, input []byte) ([]byte, error) {
	program, err := c.findHelper()
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, slices.Concat(c.helper.args, []string{verb, host.String()})...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = c.dir, c.env, bytes.NewReader(input), &complaint, time.Second
	output, err := cmd.Output()
	// A helper may leave an agent running, which holds its output open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return output, nil
}

func (c *Config) askHelper(ctx context.Context, host svchost.Hostname) (string, error) {
	output, err := c.runHelper(ctx, "get", host, nil)
	if err != nil {
		return "", err
	}
	var answer struct{ Token string }
	if json.Unmarshal(output, &answer) != nil {
		return "", errors.New("its answer is not a JSON object")
	}
	return answer.Token, nil
}

func (c *Config) findHelper() (string, error) {
	if c.userDir() == "" {
		return "", errors.New("the environment names no home directory to find it in")
	}
	name, plugins := "terraform-credentials-"+c.helper.name, filepath.Join(c.userDir(), "plugins")
	for _, dir := range []string{plugins, filepath.Join(plugins, runtime.GOOS+"_"+runtime.GOARCH)} {
		entries, _ := os.ReadDir(c.abs(dir))
		for _, entry := range slices.Backward(entries) {
			if base, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".exe"), "_v"); base == name {
				return filepath.Join(c.abs(dir), entry.Name()), nil
			}
		}
	}
	return "", fmt.Errorf("%s has no program %s", plugins, name)
}
