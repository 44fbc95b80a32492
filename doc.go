// Package tfhost runs Terraform configurations: open a directory, then init, validate,
// plan, apply and upgrade it, with the same providers and state that Terraform uses.
package tfhost
