package eval

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/body"
)

// checkListResult checks what follows an instance of a list block, which is data[INDEX].state or data[INDEX].identity.
func (s Site) checkListResult(list *config.Resource, rest hcl.Traversal) hcl.Diagnostics {
	name := func(at int) string {
		step, _ := rest[at].(hcl.TraverseAttr)
		return step.Name
	}
	refuse := func(at int, detail string) hcl.Diagnostics {
		return diag.ErrorAt(rest[at].SourceRange(), "Invalid list resource traversal", "%s", detail)
	}
	switch {
	case name(0) != "data":
		return refuse(0, `What a list block has found is in its attribute "data".`)
	case len(rest) > 1 && name(1) != "":
		return refuse(1, `"data" has an element for each object that was found, so it takes an index.`)
	case len(rest) < 3:
		return nil
	case name(2) != "state" && name(2) != "identity":
		return refuse(2, `An index can be followed only by "state" or "identity". A for expression or a splat also reaches "display_name".`)
	}
	schema := s.Schema(&config.Resource{Addr: addrs.Resource{Type: list.Addr.Type}, Provider: list.Provider})
	switch {
	case schema == nil || schema.Identity == nil:
		return nil
	case name(2) == "state":
		return body.CheckTraversal(schema.Block, rest[3:])
	default:
		return body.CheckTraversal(schema.Identity.Block, rest[3:])
	}
}
