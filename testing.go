package tfhost

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/suite"
)

// TestOptions say which tests to run, and how. The zero value runs every file beside the root module and in Options.TestDirectory.
type TestOptions struct {
	// Variables come before what a test file sets. They need not be declared.
	Variables []Variable
	// Filter, if it is not empty, names the only files to run, by their paths from the workspace's directory.
	Filter []string
	// Parallelism is a hard limit on the provider calls at a time in each run, as it is for a plan.
	Parallelism int
	// RunParallelism is the number of parallel runs at a time. Zero means ten.
	RunParallelism int
	// Verbose keeps each run's plan or state.
	Verbose bool
}

// TestStatus is how a run, a file or all tests have ended.
type TestStatus string

// A run fails if an assertion is false, and the file goes on. After an error, the runs that wait for it are skipped.
// A run is pending until it has ended, and stays so if its file is too wrong to be run.
const (
	TestPending TestStatus = "pending"
	TestSkipped TestStatus = "skip"
	TestPassed  TestStatus = "pass"
	TestFailed  TestStatus = "fail"
	TestErrored TestStatus = "error"
)

// TestResult is what came of the tests.
type TestResult struct {
	// Status is the worst of the files'. With no file it is TestPassed.
	Status TestStatus
	Files  []TestFile
}

// TestFile is what came of one test file.
type TestFile struct {
	// Path is from the workspace's directory, with forward slashes.
	Path string
	// Status is the worst of the runs', or TestErrored if there is an error in Teardowns or Diagnostics.
	Status    TestStatus
	Runs      []TestRun
	Teardowns []TestTeardown
	// Diagnostics are those of no single run, such as of the file's variables and providers.
	Diagnostics hcl.Diagnostics
}

// TestRun is what came of one run block.
type TestRun struct {
	Name   string
	Status TestStatus
	// Started is zero for a run that was not begun.
	Started time.Time
	Elapsed time.Duration
	// Diagnostics has an error for each assertion that is false, with its error_message as the Detail.
	Diagnostics hcl.Diagnostics
	// With Verbose, a run that only plans has its Plan, which is only for looking at, and one that applies has the State that it left.
	Plan  *Plan
	State *StateView
}

// WriteJSON writes the Plan or the State as `terraform test -json -verbose` has it, with the sensitive values and the providers' schemas.
func (r TestRun) WriteJSON(out io.Writer) error {
	switch {
	case r.Plan != nil:
		made := r.Plan.made
		return planjson.WriteTestPlan(out, planjson.Input{Plan: made.Data, Config: made.Config, Schemas: made.Schemas})
	case r.State != nil:
		return planjson.WriteTestState(out, r.State.state, r.State.schemas)
	}
	return errors.New("the run has neither a plan nor a state")
}

// TestTeardown is what came of destroying one state of a test.
type TestTeardown struct {
	// Path is the test file's, and Run the last that applied to the state.
	Path, Run string
	Destroyed int
	// Left are the instances that could not be destroyed. CleanUpTests tries again.
	Left []addrs.AbsResourceInstance
	// Diagnostics has a warning for each operation that was under way when the test was killed.
	Diagnostics hcl.Diagnostics
}

// TestStage is how far a test file or a run has got.
type TestStage string

// The stages. A run is torn down after it is complete, if it was the last to apply to a state that has objects.
const (
	TestStarting    TestStage = "starting"
	TestTearingDown TestStage = "teardown"
	TestComplete    TestStage = "complete"
)

// TestSuiteEvent opens the tests. It has the files that will be run, and the warnings so far.
type TestSuiteEvent struct {
	Files       []TestFile
	Diagnostics hcl.Diagnostics
}

// TestFileEvent tells of a test file.
type TestFileEvent struct {
	Stage TestStage
	File  TestFile
}

// TestRunEvent tells of a run in the file at Path. One that is skipped may be complete without having started.
type TestRunEvent struct {
	Stage TestStage
	Path  string
	Run   TestRun
}

// TestTeardownEvent says that the destroy of a test's state has ended.
type TestTeardownEvent struct{ Teardown TestTeardown }

func (TestSuiteEvent) event()    {}
func (TestFileEvent) event()     {}
func (TestRunEvent) event()      {}
func (TestTeardownEvent) event() {}

// Test runs the test files, each on states of its own, and destroys what they made. It never touches the workspace's state.
// A test that fails is no error here: the diagnostics are those of no single file, and the result is nil if the tests could not start.
//
// Once the context is cancelled no run begins, but an apply under way is finished, and all that was made is still destroyed.
func (w *Workspace) Test(ctx context.Context, options TestOptions) (*TestResult, hcl.Diagnostics) {
	result, diags := suite.Test(ctx, w.runner(), w.suiteOptions(options))
	if result == nil {
		return nil, diags
	}
	return &TestResult{Status: newTestStatus(result.Status), Files: convertEach(result.Files, newTestFile)}, diags
}

// CleanUpTests destroys what tests have left that were killed, or whose own teardown failed. It passes over those still under way.
// The variables that a test was given are known, but for the ephemeral ones. Errors in a teardown are among its own diagnostics.
func (w *Workspace) CleanUpTests(ctx context.Context, options TestOptions) ([]TestTeardown, hcl.Diagnostics) {
	teardowns, diags := suite.CleanUp(ctx, w.runner(), w.suiteOptions(options))
	return convertEach(teardowns, newTestTeardown), diags
}

// ValidateTests checks the test files, and the local modules that their runs name. Validate checks the rest.
func (w *Workspace) ValidateTests(ctx context.Context, variables ...Variable) hcl.Diagnostics {
	return suite.Validate(ctx, w.runner(), settingsOf(variables))
}

func (w *Workspace) suiteOptions(o TestOptions) suite.Options {
	events := suite.Events{
		Suite: func(files []suite.File, diags hcl.Diagnostics) {
			w.emit(TestSuiteEvent{convertEach(files, newTestFile), diags})
		},
		File: func(stage suite.Stage, file suite.File) { w.emit(TestFileEvent{TestStage(stage), newTestFile(file)}) },
		Run: func(stage suite.Stage, path string, run suite.Run) {
			w.emit(TestRunEvent{TestStage(stage), path, newTestRun(run)})
		},

		Teardown: func(teardown suite.Teardown) { w.emit(TestTeardownEvent{newTestTeardown(teardown)}) },
	}
	return suite.Options{
		Variables: settingsOf(o.Variables), Filter: o.Filter, Parallelism: o.Parallelism, RunParallelism: o.RunParallelism,
		Verbose: o.Verbose, Events: events,
	}
}

func newTestStatus(status suite.Status) TestStatus {
	return [...]TestStatus{
		suite.Pending: TestPending, suite.Skipped: TestSkipped, suite.Passed: TestPassed, suite.Failed: TestFailed, suite.Errored: TestErrored,
	}[status]
}

func newTestFile(file suite.File) TestFile {
	return TestFile{
		Path: file.Path, Status: newTestStatus(file.Status), Runs: convertEach(file.Runs, newTestRun),
		Teardowns: convertEach(file.Teardowns, newTestTeardown), Diagnostics: file.Diagnostics,
	}
}

func newTestRun(run suite.Run) TestRun {
	converted := TestRun{
		Name: run.Name, Status: newTestStatus(run.Status), Started: run.Started, Elapsed: run.Elapsed, Diagnostics: run.Diagnostics,
		Plan: wrapPlan(run.Plan),
	}
	if run.State != nil {
		converted.State = &StateView{state: run.State, schemas: run.Schemas}
	}
	return converted
}

func newTestTeardown(teardown suite.Teardown) TestTeardown { return TestTeardown(teardown) }
