package builtin

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/tfproto"
)

// ProvisionerType is one of the built-in provisioners.
type ProvisionerType struct {
	Schema *tfproto.Block
	// oneOf lists arguments of which exactly one must be set.
	oneOf  []string
	remote bool
	run    func(context.Context, Job) error
}

// Job is one run of a provisioner. Its values have no marks.
type Job struct {
	// Dir and Env are the workspace's.
	Dir string
	Env environ.Env
	// Config conforms to the provisioner's schema. Connection conforms to ConnectionSchema, or is cty.NilVal or null.
	Config, Connection cty.Value
	// Output is given each line of progress and of the commands' output, one at a time.
	Output func(line string)
}

// ProvisionerNames lists the provisioners, in order.
func ProvisionerNames() []string { return []string{"file", "local-exec", "remote-exec"} }

// Provisioner gives the provisioner of a name, if there is one.
func Provisioner(name string) (ProvisionerType, bool) {
	switch name {
	case "local-exec":
		return ProvisionerType{run: runLocal, Schema: &tfproto.Block{Attributes: attributes{
			"command":     required(cty.String),
			"interpreter": optional(cty.List(cty.String)),
			"working_dir": optional(cty.String),
			"environment": optional(cty.Map(cty.String)),
			"quiet":       optional(cty.Bool),
		}}}, true
	case "file":
		return ProvisionerType{run: runFile, remote: true, oneOf: []string{"source", "content"}, Schema: &tfproto.Block{Attributes: attributes{
			"source":      optional(cty.String),
			"content":     optional(cty.String),
			"destination": required(cty.String),
		}}}, true
	case "remote-exec":
		return ProvisionerType{run: runRemote, remote: true,
			oneOf: []string{"inline", "script", "scripts"}, Schema: &tfproto.Block{Attributes: attributes{
				"inline":  optional(cty.List(cty.String)),
				"script":  optional(cty.String),
				"scripts": optional(cty.List(cty.String)),
			}}}, true
	}
	return ProvisionerType{}, false
}

// Validate checks what is known of the arguments. The connection is cty.NilVal or null if there is none.
func (p ProvisionerType) Validate(config, connection cty.Value) hcl.Diagnostics {
	var diags hcl.Diagnostics
	set, unknown := 0, 0
	for _, name := range p.oneOf {
		if value := config.GetAttr(name); !value.IsKnown() {
			unknown++
		} else if !value.IsNull() {
			set++
		}
	}
	if set > 1 || len(p.oneOf) > 0 && set+unknown == 0 {
		diags = diag.Errorf("Invalid provisioner arguments", "Exactly one of these must be set: %s.", strings.Join(p.oneOf, ", "))
	}
	if p.remote && isSet(connection) {
		diags = append(diags, validateConnection(connection)...)
	}
	return diags
}

func isSet(value cty.Value) bool { return value != cty.NilVal && value.IsKnown() && !value.IsNull() }

// Run does the provisioner's work, and stops it when the context ends.
// An error quotes no command and no output, which the caller may have to hide.
func (p ProvisionerType) Run(ctx context.Context, job Job) error {
	if p.remote && !isSet(job.Connection) {
		return errors.New("it needs a connection block, in the provisioner or in its resource")
	}
	if !job.Config.IsWhollyKnown() || p.remote && !job.Connection.IsWhollyKnown() {
		return errors.New("some of its arguments are still unknown")
	}
	if diags := p.Validate(job.Config, job.Connection); diags.HasErrors() {
		return errors.New(diags[0].Detail)
	}
	err := p.run(ctx, job)
	if err != nil && ctx.Err() != nil {
		return errors.New("it was interrupted")
	}
	return err
}

// path resolves a local path that the configuration gives.
func (j Job) path(name string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok {
		return filepath.Join(j.Env.Home(), rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.Dir, name)
}

// maxLine is where a line without an end is broken, so that it takes no unbounded memory.
const maxLine = 64 << 10

// lineWriter hands on whole lines. It is safe for concurrent use.
type lineWriter struct {
	mu      sync.Mutex
	pending []byte
	output  func(string)
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for part := range bytes.Lines(data) {
		w.pending = append(w.pending, part...)
		if part[len(part)-1] == '\n' || len(w.pending) >= maxLine {
			w.endLine()
		}
	}
	return len(data), nil
}

func (w *lineWriter) endLine() {
	w.output(strings.TrimRight(string(w.pending), "\r\n"))
	w.pending = w.pending[:0]
}

// flush hands on a last line that has no end.
func (w *lineWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) > 0 {
		w.endLine()
	}
}
