// Package ecosystem tests tfhost under the libraries that other programs drive Terraform with.
// It is a module of its own, so that the product does not depend on them.
package ecosystem
