package legacy_test

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/legacy"
)

func ExampleExpand() {
	value, unused, err := legacy.Expand(map[string]string{
		"ports.#": "2", "ports.1889509032": "80", "ports.3638101695": "443",
		"tags.%": "1", "tags.kubernetes.io/role": "node",
		"removed": "true",
	}, cty.Object(map[string]cty.Type{"ports": cty.Set(cty.Number), "tags": cty.Map(cty.String)}))
	if err != nil {
		panic(err)
	}
	text, _ := ctyjson.Marshal(value, value.Type())
	fmt.Println(string(text), unused)
	// Output: {"ports":[80,443],"tags":{"kubernetes.io/role":"node"}} [removed]
}

func Example() {
	state, err := legacy.Decode([]byte(`{"version": 3, "modules": [{"path": ["root", "app"], "resources": {
		"aws_instance.web.1": {"type": "aws_instance", "primary": {"id": "i-0a", "attributes": {"tags.Name": "web"}}}}}]}`))
	if err != nil {
		panic(err)
	}
	for _, module := range state.Modules {
		for key, resource := range module.Resources {
			block, index, err := legacy.ParseKey(key)
			if err != nil {
				panic(err)
			}
			fmt.Println(module.Path, block, index, resource.Primary.ID, resource.Primary.Attributes)
		}
	}
	// Output: [root app] aws_instance.web [1] i-0a map[tags.Name:web]
}
