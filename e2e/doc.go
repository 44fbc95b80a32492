// Package e2e tests the tfhost binary as its users run it, beside the real Terraform and real providers.
// It holds tests only; docs/contributing.md says which kind to write.
package e2e
