package modules

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/environ"
)

// clone checks out a repository, as the query's ref, depth and sshkey say.
func (f *Fetcher) clone(ctx context.Context, from *url.URL, to string) error {
	// Git runs git-remote-SCHEME for one that it does not know. These two of its own name no repository.
	if from.Scheme == "ext" || from.Scheme == "fd" {
		return fmt.Errorf("git over %q is not supported: use https, http, ssh, git, file or a remote helper", from.Scheme)
	}
	query := from.Query()
	ref := query.Get("ref")
	if strings.HasPrefix(ref, "-") {
		return fmt.Errorf("%q is not a branch, a tag or a commit", ref)
	}
	git := gitCommand{env: outsideRepository(f.env), user: from.User}
	if inner, err := url.Parse(strings.TrimPrefix(from.Opaque, ":")); err == nil && inner.User != nil {
		git.user = inner.User // That of HELPER::URL.
	}
	if key := query.Get("sshkey"); key != "" {
		keyFile := to + "-key"
		defer os.Remove(keyFile)
		if err := git.useKey(key, keyFile); err != nil {
			return err
		}
	}
	var shallow, branch []string
	if depth, err := strconv.Atoi(query.Get("depth")); err == nil && depth > 0 {
		shallow = []string{"--depth=" + strconv.Itoa(depth)}
		if ref != "" {
			branch = []string{"--branch=" + ref}
		}
	}
	repository := *from
	for _, ours := range []string{"ref", "depth", "sshkey"} {
		query.Del(ours)
	}
	repository.RawQuery = query.Encode()

	err := git.run(ctx, filepath.Dir(to),
		slices.Concat([]string{"clone", "--quiet"}, shallow, branch, []string{"--", repository.String(), to}))
	if err == nil && ref != "" && branch == nil {
		err = git.run(ctx, to, []string{"checkout", "--quiet", ref, "--"})
	}
	if _, noSubmodules := os.Stat(filepath.Join(to, ".gitmodules")); err != nil || noSubmodules != nil {
		return err
	}
	return git.run(ctx, to, append([]string{"submodule", "update", "--quiet", "--init", "--recursive"}, shallow...))
}

// cloneFile gets an archive that lies at the top of a repository.
func (f *Fetcher) cloneFile(ctx context.Context, from *url.URL, to string) error {
	repository, checkout := *from, to+"-checkout"
	repository.Path = path.Dir(from.Path)
	if err := f.clone(ctx, &repository, checkout); err != nil {
		return err
	}
	return atomicfile.Rename(ctx, filepath.Join(checkout, path.Base(from.Path)), to)
}

// outsideRepository drops what a git hook is given, with which a checkout would change the user's own repository.
func outsideRepository(env environ.Env) environ.Env {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
}

type gitCommand struct {
	env environ.Env
	// user is kept out of error messages.
	user *url.Userinfo
}

func (g *gitCommand) useKey(encoded, file string) error {
	// A query turns a plus sign that was not escaped into a space.
	key, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "+"))
	if err != nil {
		return errors.New("the sshkey parameter is not base64")
	}
	g.env = g.env.With("TFHOST_SSH_KEY="+filepath.ToSlash(file),
		"GIT_SSH_COMMAND="+cmp.Or(g.env.Get("GIT_SSH_COMMAND"), "ssh")+` -i "$TFHOST_SSH_KEY"`)
	return os.WriteFile(file, key, 0o600)
}

func (g *gitCommand) run(ctx context.Context, dir string, args []string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, g.env.With("PWD="+dir), time.Second
	output, err := cmd.CombinedOutput()
	// Git has succeeded though something still holds its output, as a shared SSH connection can.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	complaint := strings.TrimSpace(string(output))
	if g.user != nil && g.user.String() != "git" {
		complaint = strings.ReplaceAll(complaint, g.user.String()+"@", "")
	}
	return fmt.Errorf("git %s failed: %s", args[0], cmp.Or(complaint, err.Error()))
}
