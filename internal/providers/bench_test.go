package providers

import (
	"os"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/tfproto"
)

func realProvider(b *testing.B, name string) (Options, addrs.Provider) {
	address := addrs.ImpliedProvider(addrs.TerraformRegistry, name)
	return Options{
		CacheDir: b.TempDir(), Env: os.Environ(),
		Sources: map[addrs.Provider]Source{address: Binary(testenv.Provider(b, name), "h1:"+name)},
	}, address
}

// BenchmarkStart is what a provider costs a run that has its schema cached: start, one call, exit.
func BenchmarkStart(b *testing.B) {
	for name, typeName := range map[string]string{"null": "null_resource", "aws": "aws_vpc"} {
		b.Run(name, func(b *testing.B) {
			if name == "aws" {
				testenv.Full(b)
			}
			options, address := realProvider(b, name)
			once := func() {
				pool := NewPool(options)
				defer pool.Close()
				pool.Prestart(b.Context(), address)
				config := rules.EmptyValue(must(pool.Schema(b.Context(), address)).Resource(addrs.Managed, typeName).Block)
				must(0, must(pool.Unconfigured(b.Context(), address)).ValidateResourceConfig(b.Context(), addrs.Managed, typeName, config))
			}
			once()
			for b.Loop() {
				once()
			}
		})
	}
}

// BenchmarkReplan is the four calls that an unchanged object takes, about ten objects at a time.
func BenchmarkReplan(b *testing.B) {
	const typeName = "null_resource"
	options, address := realProvider(b, "null")
	ctx, cold := b.Context(), NewPool(options)
	must(cold.Schema(ctx, address))
	cold.Close()
	pool := cold.Fresh()
	defer pool.Close()
	provider := must(pool.Acquire(ctx, address))
	must(0, provider.Configure(ctx, cty.EmptyObjectVal))
	block := must(pool.Schema(ctx, address)).Resource(addrs.Managed, typeName).Block
	config := cty.ObjectVal(map[string]cty.Value{
		"id": cty.NullVal(cty.String), "triggers": cty.MapVal(map[string]cty.Value{"n": cty.StringVal("1")}),
	})
	b.ReportAllocs()
	b.SetParallelism(5)
	b.ResetTimer()
	b.RunParallel(func(objects *testing.PB) {
		for objects.Next() {
			stored := must(provider.UpgradeState(ctx, typeName, tfproto.StoredValue{JSON: []byte(`{"id":"1","triggers":{"n":"1"}}`)}))
			prior := must(provider.Read(ctx, tfproto.ReadRequest{TypeName: typeName, Prior: tfproto.Object{Value: stored}}))
			must(0, provider.ValidateResourceConfig(ctx, addrs.Managed, typeName, config))
			plan := must(provider.Plan(ctx,
				tfproto.PlanRequest{TypeName: typeName, Prior: prior, Config: config, Proposed: rules.ProposedNew(block, prior.Value, config)}))
			if errs := rules.CheckPlan(block, prior.Value, config, plan.Planned.Value); errs != nil {
				b.Error(errs)
			}
		}
	})
}
