// Package storage tests with real processes and servers that no state is lost: under kills,
// faults and outages, and with tfhost and Terraform sharing a backend.
package storage
