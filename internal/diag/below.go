package diag

import (
	"fmt"
	"path"

	"github.com/hashicorp/hcl/v2"
)

// Below words the diagnostics of another directory for the one from which dir, with slashes, leads to it.
func Below(dir string, diags hcl.Diagnostics) hcl.Diagnostics {
	if dir == "." {
		return diags
	}
	located := make(hcl.Diagnostics, len(diags))
	for i, d := range diags {
		d := *d
		switch {
		case d.Subject != nil:
			subject := *d.Subject
			subject.Filename = path.Join(dir, subject.Filename)
			d.Subject, d.Context = &subject, nil
		case d.Severity == hcl.DiagError:
			d.Detail = fmt.Sprintf("In %s: %s", dir, d.Detail)
		}
		located[i] = &d
	}
	return located
}
