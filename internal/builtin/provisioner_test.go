//go:build unix

package builtin

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
)

// site is a workspace in which to run provisioners.
type site struct {
	t   *testing.T
	dir string
	env environ.Env
}

func newSite(t *testing.T) site {
	return site{t, t.TempDir(), environ.Env{"PATH=" + os.Getenv("PATH")}}
}

func (s site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		s.t.Fatal(err)
	}
}

func (s site) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Error(err)
	}
	return string(content)
}

// run gives the lines of output, each ended by "|". The line "interrupt" cancels the run.
func (s site) run(name, config, connection string) (output string, err error) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	p, _ := Provisioner(name)
	job := Job{Dir: s.dir, Env: s.env, Config: arguments(s.t, p.Schema, config), Output: func(line string) {
		output += line + "|"
		if line == "interrupt" {
			cancel()
		}
	}}
	if connection != "" {
		job.Connection = arguments(s.t, ConnectionSchema(), connection)
	}
	err = p.Run(ctx, job)
	return output, err
}

func (s site) succeeds(name, config, connection, wantEnd string) {
	s.t.Helper()
	if output, err := s.run(name, config, connection); err != nil || !strings.HasSuffix(output, wantEnd) {
		s.t.Errorf("%s { %s } printed %q, want the end %q: %v", name, config, output, wantEnd, err)
	}
}

func (s site) fails(name, config, connection, want string) {
	s.t.Helper()
	if _, err := s.run(name, config, connection); err == nil ||
		!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
		s.t.Errorf("%s { %s } gave %v, want %q", name, config, err, want)
	}
}

func TestLocalExec(t *testing.T) {
	t.Setenv("OF_THE_PROCESS", "1")
	s := newSite(t)
	s.write("sub/here", "in sub")
	s.write("bin/say", "#!/bin/sh\necho \"$1:$2\"")
	s.env = s.env.With("A=workspace", "B=workspace", "PATH="+filepath.Join(s.dir, "bin")+":"+os.Getenv("PATH"))
	s.succeeds("local-exec", `command="printf 'a\\r\\n\\nb'; printf c >&2"`, "", `"]|a||bc|`)
	s.succeeds("local-exec", `command="echo $A $B $C$OF_THE_PROCESS", environment={B="$(own)", C=null}`, "", "|workspace $(own)|")
	s.succeeds("local-exec", `command="cat here", working_dir="sub", quiet=true`, "", "quiet is set)|in sub|")
	s.succeeds("local-exec", `command="a b", interpreter=["say", "x"]`, "", "|x:a b|")
	s.succeeds("local-exec", `command="c", interpreter=["bin/say"]`, "", "|c:|")
	s.fails("local-exec", `command="echo SECRET; exit 3"`, "", "exit status 3")
	s.fails("local-exec", `command=null`, "", "empty")
	s.fails("local-exec", `command="x", interpreter=["absent"]`, "", "not in PATH")
	s.fails("local-exec", `command="x", working_dir="absent"`, "", "working_dir")
	s.fails("local-exec", `command="echo interrupt; exec sleep 600"`, "", "interrupted")
}

func TestValidate(t *testing.T) {
	for _, c := range []struct{ name, config, connection, want string }{
		{"file", `destination="a"`, `host="h"`, "source, content"},
		{"file", `source="a", content="b"`, `host="h"`, "source, content"},
		{"file", `source=unknown, content=unknown`, `host=unknown, type=unknown`, "no diagnostics"},
		{"remote-exec", `inline=[], script="a"`, `host="h"`, "inline, script, scripts"},
		{"remote-exec", `inline=[]`, `host="h", type="winrm"`, "winrm"},
		{"remote-exec", `inline=[]`, `user="u"`, "needs a host"},
		{"remote-exec", `inline=[]`, `host="h", target_platform="dos"`, "unix, windows"},
		{"local-exec", `command="a"`, `host="h", type="winrm"`, "no diagnostics"},
	} {
		p, _ := Provisioner(c.name)
		if diags := p.Validate(arguments(t, p.Schema, c.config),
			arguments(t, ConnectionSchema(), c.connection)); !strings.Contains(diags.Error(), c.want) {
			t.Errorf("%+v: %v", c, diags)
		}
	}
	newSite(t).fails("remote-exec", `inline=[]`, "", "connection block")
}
