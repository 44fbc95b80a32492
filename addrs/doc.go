// Package addrs names the things that a configuration and a state are made of:
// providers, modules, resources and their instances.
//
// Every address is a comparable value, usable as a map key, and its String form
// parses back to an equal address. The parsers check what they are given; the
// constructors do not, and take only names that the parsers would accept.
package addrs
