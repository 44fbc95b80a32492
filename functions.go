package tfhost

import (
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/internal/eval/funcs"
)

// Functions describes the built-in functions of the language.
func Functions() *tfjson.MetadataFunctions { return funcs.Signatures() }
