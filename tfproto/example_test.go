package tfproto_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testprovider"
	"github.com/tfhost/tfhost/tfproto"
)

// A binary is run with Start in place of Serve6, and is then called in the same way.
func Example() {
	ctx := context.Background()
	provider, err := tfproto.Serve6(ctx, testprovider.Address(), testprovider.New6(testprovider.Options{}))
	if err != nil {
		log.Fatal(err)
	}
	defer provider.Close()

	schema, _ := provider.Schema(ctx)
	fmt.Println(schema.Types(addrs.Data))

	joined, err := provider.CallFunction(ctx, "join", []cty.Value{cty.StringVal("-"), cty.StringVal("a"), cty.StringVal("b")})
	fmt.Println(joined.AsString(), err)
	// Output:
	// [test_echo]
	// a-b <nil>
}
