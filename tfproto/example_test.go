package tfproto_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto"
)

// mirror is a provider with one function, which gives its argument back.
type mirror struct{ tfprotov6.ProviderServer }

func (mirror) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{Functions: map[string]*tfprotov6.Function{"echo": {
		Parameters: []*tfprotov6.FunctionParameter{{Name: "text", Type: tftypes.String}},
		Return:     &tfprotov6.FunctionReturn{Type: tftypes.String},
	}}}, nil
}

func (mirror) GetResourceIdentitySchemas(
	context.Context, *tfprotov6.GetResourceIdentitySchemasRequest,
) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (mirror) CallFunction(_ context.Context, request *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	return &tfprotov6.CallFunctionResponse{Result: request.Arguments[0]}, nil
}

// A binary is run with Start in place of Serve6, and is then called in the same way.
func Example() {
	ctx := context.Background()
	provider, err := tfproto.Serve6(ctx, addrs.ImpliedProvider(addrs.TerraformRegistry, "mirror"), mirror{})
	if err != nil {
		log.Fatal(err)
	}
	defer provider.Close()

	schema, _ := provider.Schema(ctx)
	fmt.Println(schema.Functions["echo"].Return.FriendlyName())

	result, err := provider.CallFunction(ctx, "echo", []cty.Value{cty.StringVal("hello")})
	fmt.Println(result.AsString(), err)
	// Output:
	// string
	// hello <nil>
}

func ExampleStart() {
	ctx := context.Background()
	provider, err := tfproto.Start(ctx, tfproto.Command{
		Provider: addrs.ImpliedProvider(addrs.TerraformRegistry, "null"),
		Path:     "./terraform-provider-null",
		Env:      os.Environ(),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer provider.Close()

	schema, _ := provider.Schema(ctx)
	fmt.Println(schema.Types(addrs.Managed))
}
