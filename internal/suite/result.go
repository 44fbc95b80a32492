package suite

import (
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// Status is how a run, a file or a suite has ended. Of several, the highest counts.
type Status int

// A run is pending until it has ended, and stays so if its file cannot be run at all.
const (
	Pending Status = iota
	Skipped
	Passed
	Failed
	Errored
)

// Stage is how far a file or a run has got.
type Stage string

// The stages, as Terraform's JSON names them.
const (
	Starting    Stage = "starting"
	TearingDown Stage = "teardown"
	Complete    Stage = "complete"
)

// Result has the fields that the library's TestResult describes.
type Result struct {
	Status Status
	Files  []File
}

// File has the fields that the library's TestFile describes.
type File struct {
	Path        string
	Status      Status
	Runs        []Run
	Teardowns   []Teardown
	Diagnostics hcl.Diagnostics
}

// Run has the fields that the library's TestRun describes.
type Run struct {
	Name        string
	Status      Status
	Started     time.Time
	Elapsed     time.Duration
	Diagnostics hcl.Diagnostics

	Plan    *operation.Plan
	State   *statefile.State
	Schemas plan.Schemas
}

// Teardown has the fields that the library's TestTeardown describes.
type Teardown struct {
	Path, Run   string
	Destroyed   int
	Left        []addrs.AbsResourceInstance
	Diagnostics hcl.Diagnostics
}

// Events are told of progress, from many goroutines. All must be set.
type Events struct {
	// Suite is given the files that will be run, and the warnings so far.
	Suite    func([]File, hcl.Diagnostics)
	File     func(Stage, File)
	Run      func(stage Stage, path string, run Run)
	Teardown func(Teardown)
}
