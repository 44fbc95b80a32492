// Package tfproto runs Terraform providers and speaks to them in cty values.
//
// [Start] runs an unmodified provider binary, [Attach] connects to one that is already running, and
// [Serve5] and [Serve6] run a terraform-plugin-go server inside this process. Each gives a [Provider],
// which behaves the same over protocols 5 and 6.
//
// Ask it for its [ProviderSchema], whose types all values must have, and configure it. An object's life is
// then Plan and Apply, and in a later run UpgradeState and Read before them. Close the provider at the end.
package tfproto
