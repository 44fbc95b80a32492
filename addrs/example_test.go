package addrs_test

import (
	"fmt"

	"github.com/tfhost/tfhost/addrs"
)

func Example() {
	instance, err := addrs.ParseAbsResourceInstance(`module.app["eu"].aws_instance.web[2]`)
	if err != nil {
		panic(err)
	}
	fmt.Println(instance.Module, instance.Resource, instance.Key)
	fmt.Println(instance.Config())

	target, err := addrs.ParseTarget("module.app")
	if err != nil {
		panic(err)
	}
	fmt.Println(target.Contains(instance))
	// Output:
	// module.app["eu"] aws_instance.web [2]
	// module.app.aws_instance.web
	// true
}

func ExampleParseLegacyAbsProviderConfig() {
	config, err := addrs.ParseLegacyAbsProviderConfig("module.app.provider.aws.west")
	if err != nil {
		panic(err)
	}
	fmt.Println(config, config.Provider == addrs.NewLegacyProvider("aws"))

	config.Provider = addrs.ImpliedProvider(addrs.TerraformRegistry, "aws")
	fmt.Println(config)
	fmt.Println(config.LegacyString())
	// Output:
	// module.app.provider["registry.terraform.io/-/aws"].west true
	// module.app.provider["registry.terraform.io/hashicorp/aws"].west
	// module.app.provider.aws.west
}
