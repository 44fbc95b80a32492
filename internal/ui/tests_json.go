package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
)

// testTick is how often the stream says that a run is still under way.
const testTick = 2 * time.Second

// testPlace says which file and run a message is about.
type testPlace struct {
	File string `json:"@testfile,omitempty"`
	Run  string `json:"@testrun,omitempty"`
}

// testProgress is that of a file or of a run. Elapsed is in milliseconds.
type testProgress struct {
	Path     string            `json:"path"`
	Run      string            `json:"run,omitempty"`
	Progress tfhost.TestStage  `json:"progress"`
	Elapsed  *int64            `json:"elapsed,omitempty"`
	Status   tfhost.TestStatus `json:"status,omitempty"`
}

func (t *Tests) emitAbstract(files []tfhost.TestFile) {
	names, count := map[string][]string{}, 0
	for _, file := range files {
		names[file.Path] = []string{}
		for _, run := range file.Runs {
			names[file.Path] = append(names[file.Path], run.Name)
		}
		count += len(file.Runs)
	}
	t.p.emit(struct {
		Header
		Abstract map[string][]string `json:"test_abstract"`
	}{newHeader("test_abstract", fmt.Sprintf("Found %s and %s", Count(len(files), "file"), Count(count, "run block"))), names})
}

func (t *Tests) emitFile(stage tfhost.TestStage, file tfhost.TestFile) {
	progress := testProgress{Path: file.Path, Progress: stage}
	if stage == tfhost.TestComplete {
		progress.Status = file.Status
	}
	word, _ := progressWord(stage, file.Status)
	t.p.emit(struct {
		Header
		testPlace
		Progress testProgress `json:"test_file"`
	}{newHeader("test_file", file.Path+"... "+word), testPlace{File: file.Path}, progress})
}

func (t *Tests) emitRun(stage tfhost.TestStage, place testPlace, status tfhost.TestStatus) {
	t.stopTicking(place)
	word, _ := progressWord(stage, status)
	emit := func(progress testProgress) {
		progress.Path, progress.Run = place.File, place.Run
		t.p.emit(struct {
			Header
			testPlace
			Progress testProgress `json:"test_run"`
		}{newHeader("test_run", fmt.Sprintf("  %q... %s", place.Run, word)), place, progress})
	}
	if stage == tfhost.TestComplete {
		emit(testProgress{Progress: stage, Status: status})
		return
	}
	emit(testProgress{Progress: stage, Elapsed: new(int64)})
	if stage == tfhost.TestStarting {
		stage = "running"
	}
	t.ticking[place] = tick(func(elapsed time.Duration) { emit(testProgress{Progress: stage, Elapsed: new(elapsed.Milliseconds())}) })
}

// tick calls say at intervals, until stop is called.
func tick(say func(elapsed time.Duration)) (stop func()) {
	began, ticker, stopped := time.Now(), time.NewTicker(testTick), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case now := <-ticker.C:
				say(now.Sub(began))
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}

func (t *Tests) stopTicking(place testPlace) {
	if stop := t.ticking[place]; stop != nil {
		stop()
		delete(t.ticking, place)
	}
}

func (t *Tests) emitLeft(place testPlace, text string, left []addrs.AbsResourceInstance) {
	type resource struct {
		Instance string `json:"instance"`
	}
	type cleanup struct {
		Failed []resource `json:"failed_resources"`
	}
	var failed []resource
	for _, addr := range left {
		failed = append(failed, resource{addr.String()})
	}
	header := newHeader("test_cleanup", text)
	header.Level = "error"
	t.p.emit(struct {
		Header
		testPlace
		Cleanup cleanup `json:"test_cleanup"`
	}{header, place, cleanup{failed}})
}

func (t *Tests) emitDetails(place testPlace, run tfhost.TestRun) error {
	var document bytes.Buffer
	if err := run.WriteJSON(&document); err != nil {
		return err
	}
	message := struct {
		Header
		testPlace
		Plan  json.RawMessage `json:"test_plan,omitempty"`
		State json.RawMessage `json:"test_state,omitempty"`
	}{testPlace: place}
	if run.Plan != nil {
		message.Header, message.Plan = newHeader("test_plan", "The plan of the run"), document.Bytes()
	} else {
		message.Header, message.State = newHeader("test_state", "The state after the run"), document.Bytes()
	}
	t.p.emit(message)
	return nil
}
