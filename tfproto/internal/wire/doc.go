// Package wire has the messages of the provider protocol, generated from terraform-plugin-go's definitions.
//
// One set serves protocols 5 and 6: the generator checks that they agree on the wire in all but the last
// fields of a schema's attribute, which Attribute5 holds. The messages are registered under a name of
// their own, so that a program can also link terraform-plugin-go.
package wire

//go:generate go run ./gen
