// Package legacy holds what only the states of Terraform 0.11 and older need, in both
// directions: formats 1 to 3 as plain data, flatmap attributes, and old addresses.
//
// To read a state of any format into one model, use package statefile.
package legacy

import "encoding/json"

// State is a file in format 1, 2 or 3, as it was written.
type State struct {
	Version int
	// TerraformVersion and Lineage are empty in format 1.
	TerraformVersion string
	Serial           uint64
	Lineage          string
	// Remote and Backend say where the state was kept. Most files have neither.
	Remote, Backend json.RawMessage
	Modules         []Module
}

// Module is the objects and outputs of one module.
type Module struct {
	// Path is "root", then the name of each module call.
	Path    []string
	Outputs map[string]Output
	// Resources has an entry for each instance, under a key that ParseKey reads.
	Resources map[string]Resource
	DependsOn []string
}

// Output is a stored output value. Format 1 has only strings that are not sensitive.
type Output struct {
	Sensitive bool
	// Type is "string", "list" or "map".
	Type  string
	Value json.RawMessage
}

// Resource is the objects of one resource instance.
type Resource struct {
	Type string
	// Provider is in one of the spellings that ParseProvider reads.
	Provider string
	// DependsOn has the direct dependencies, relative to the module: "T.N", "T.N.0", "T.N.*", "module.m".
	DependsOn []string
	// Primary is nil if the instance has no current object.
	Primary *Object
	Deposed []Object
	// Tainted is where format 1 keeps objects whose creation failed.
	Tainted []Object
}

// Object is one real object.
type Object struct {
	ID string
	// Attributes is a flatmap: see Expand.
	Attributes map[string]string
	// Meta is a JSON object with "schema_version" and the provider's private data, or nil.
	Meta    json.RawMessage
	Tainted bool
}
