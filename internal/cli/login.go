package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/backend/tfe"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
	"github.com/tfhost/tfhost/internal/install/hostlogin"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/style"
)

const aboutTheHost = "The host is " + tfe.DefaultHostname + " if none is given. Terraform and OpenTofu use the same tokens."

func loginCommand() command {
	return command{
		name: "login", args: "[HOSTNAME]", maxArgs: 1, summary: "Get a token for a registry or a server of states, and keep it",
		about: aboutTheHost,
		setup: func(f *flags) action {
			f.prompts()
			return func(ctx context.Context, in *invocation, args []string) int {
				target, diags := in.loginTarget(args)
				if in.failed(diags) {
					return exitError
				}
				if err := in.login(ctx, target); err != nil {
					return in.fail("Cannot log in to "+target.host.ForDisplay(), err)
				}
				in.out.Styledf(style.BoldGreen, "Success! The token for %s is kept in %s.\n", target.host.ForDisplay(), target.keeper)
				if variable := target.keeper.HiddenBy(); variable != "" {
					return in.report(diag.Warningf("The token is not in use", "While %s is set, commands do not look there.", variable))
				}
				return exitOK
			}
		},
	}
}

func logoutCommand() command {
	return command{
		name: "logout", args: "[HOSTNAME]", maxArgs: 1, summary: "Remove the token that login has kept",
		about: aboutTheHost + " The token stays valid until it is revoked at the host.",
		setup: func(*flags) action {
			return func(ctx context.Context, in *invocation, args []string) int {
				target, diags := in.loginTarget(args)
				if in.failed(diags) {
					return exitError
				}
				switch had, err := target.keeper.Forget(ctx); {
				case err != nil:
					return in.fail("Cannot remove the token", fmt.Errorf("%s: %w", target.keeper, err))
				case had:
					in.out.Styledf(style.BoldGreen, "Success! The token for %s is removed from %s.\n", target.host.ForDisplay(), target.keeper)
				default:
					in.out.Printf("No credentials for %s are stored.\n", target.host.ForDisplay())
				}
				return exitOK
			}
		},
	}
}

// loginTarget is a host, and the place of its token.
type loginTarget struct {
	host   svchost.Hostname
	config *cliconfig.Config
	keeper cliconfig.Keeper
}

func (in *invocation) loginTarget(args []string) (target loginTarget, diags hcl.Diagnostics) {
	dir, err := filepath.Abs(in.dir)
	if err != nil {
		return target, diag.FromError("Cannot find the working directory", err)
	}
	dialect, name := project.New(project.Options{Dir: dir, Env: in.env}).Dialect(), tfe.DefaultHostname
	if len(args) > 0 {
		name = args[0]
	} else if dialect == config.OpenTofu {
		return target, diag.Errorf("No hostname is given", "In a directory of OpenTofu's it has no default.")
	}
	target.host, err = svchost.ForComparison(name)
	if err != nil {
		return target, diag.Errorf("Invalid hostname", "%q is not a hostname, with or without a port: %s.", name, err)
	}
	target.config, diags = cliconfig.Load(in.env, dir, dialect.Registry())
	if diags.HasErrors() {
		return target, diags
	}
	target.keeper, err = target.config.KeeperFor(target.host)
	return target, diag.Sentence("Cannot keep the token", err)
}

func (in *invocation) login(ctx context.Context, target loginTarget) error {
	if !in.interactive() {
		return fmt.Errorf("it needs answers, and -input=false or TF_INPUT forbids questions. In a script, set %s",
			cliconfig.TokenVariable(target.host))
	}
	login, err := hostlogin.Find(ctx, in.env, target.config, target.host)
	if err != nil {
		return err
	}
	defer login.Close()
	agreed, err := in.confirm(ctx, "Do you want to proceed?", fmt.Sprintf(
		"tfhost will get a token for %s through your browser, and keep it in %s.", target.host.ForDisplay(), target.keeper))
	if err == nil && !agreed {
		err = errors.New(`the answer was not "yes"`)
	}
	if err != nil {
		return err
	}
	token, err := login.Token(ctx, terminalUser{in, target.host})
	if err != nil {
		return err
	}
	if err := target.keeper.Store(ctx, token); err != nil {
		return fmt.Errorf("%s: %w", target.keeper, err)
	}
	return nil
}

// terminalUser is the one who has typed the command.
type terminalUser struct {
	in   *invocation
	host svchost.Hostname
}

func (u terminalUser) Visit(ctx context.Context, address string) {
	u.in.out.Printf("If no browser opens, go to this page:\n\n  %s\n\n", address)
	_ = u.in.out.Flush()
	hostlogin.OpenBrowser(ctx, u.in.env, address)
}

func (u terminalUser) PasteToken(ctx context.Context) (string, error) {
	return u.in.ask(ctx, "Token for "+u.host.ForDisplay()+":", "Create a token on that page, and paste it here.", true)
}
