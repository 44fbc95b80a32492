package statefile_test

import (
	"fmt"

	"github.com/tfhost/tfhost/statefile"
)

func Example() {
	state, err := statefile.Decode([]byte(`{"version": 3, "modules": [{"path": ["root", "app"], "resources": {
		"aws_instance.web.1": {"provider": "provider.aws.west", "primary": {"id": "i-0b"}, "deposed": [{"id": "i-0a"}]}}}]}`))
	if err != nil {
		panic(err)
	}
	for entry := range state.Entries() {
		fmt.Println(entry, entry.Object.ID(), entry.Provider)
	}
	// Output:
	// module.app.aws_instance.web[1] i-0b provider["registry.terraform.io/-/aws"].west
	// module.app.aws_instance.web[1] (deposed object 00000001) i-0a provider["registry.terraform.io/-/aws"].west
}
