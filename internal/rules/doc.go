// Package rules holds what the provider protocol demands of values: what a host proposes,
// and which answers it accepts. All values are unmarked and conform to their block's type.
package rules
