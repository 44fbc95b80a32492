package project

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// RefuseEncryption keeps all from states and plans while TF_ENCRYPTION asks for them to be encrypted. Terraform ignores the
// variable, but the dialect is no excuse: a new directory of OpenTofu's has nothing yet to tell it from one of Terraform's.
func (p *Project) RefuseEncryption() hcl.Diagnostics {
	if strings.TrimSpace(p.Env.Get("TF_ENCRYPTION")) == "" {
		return nil
	}
	return diag.Errorf("TF_ENCRYPTION is not supported",
		"TF_ENCRYPTION asks for OpenTofu's encryption of states and plans, and tfhost would write them in the clear. "+
			"Use OpenTofu here or, if this directory is not meant to be encrypted, unset TF_ENCRYPTION.")
}
