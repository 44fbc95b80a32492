package tfhost

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/project"
)

// Dialect says whose ways a directory keeps where Terraform and OpenTofu differ.
type Dialect struct {
	// Name is "terraform" or "opentofu", as tfhost.hcl and TFHOST_DIALECT in Options.Env take it.
	Name string
	// ToldBy names, for people, what tells it, such as "the lock file". It is empty if nothing does, and Terraform is assumed.
	ToldBy string
}

func describeDialect(choice project.DialectChoice) Dialect {
	return Dialect{Name: choice.Dialect.Setting(), ToldBy: choice.ToldBy}
}

// Dialect gives the directory's. Beside the diagnostics of a wrong setting comes the dialect that holds without it.
func (w *Workspace) Dialect() (Dialect, hcl.Diagnostics) {
	choice, diags := w.project().DialectChoice()
	return describeDialect(choice), diags
}
