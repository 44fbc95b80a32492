package trace

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestEveryListenerHearsOfASpanAndItsSubject(t *testing.T) {
	var heard []string
	listener := func(s Span) { heard = append(heard, s.Track+" "+s.Name+" "+s.Subject) }
	Phase(t.Context(), "unheard")()
	Call(About(Listen(Listen(t.Context(), listener), listener), time.Monday), "null", "Read")()
	if diff := cmp.Diff([]string{"null Read Monday", "null Read Monday"}, heard); diff != "" {
		t.Error(diff)
	}
}

func TestSpansThatOverlapGetThreadsOfTheirOwn(t *testing.T) {
	var p Profile
	origin := time.Now()
	for _, micros := range [][2]time.Duration{{10, 5}, {0, 10}, {5, 10}} {
		p.Add(Span{Track: "null", Name: "Read", Start: origin.Add(micros[0] * 1000), Duration: micros[1] * 1000})
	}
	p.Add(Span{Track: "null", Name: "limit", Start: origin.Add(20_000), Level: 12})
	var file bytes.Buffer
	var got struct{ TraceEvents []event }
	if err := p.WriteChrome(&file); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(file.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	want := []event{
		{Name: "process_name", Phase: "M", Process: 1, Args: arguments{Name: "null"}},
		{Name: "Read", Phase: "X", Process: 1, Thread: 1, Time: 0, Duration: 10},
		{Name: "Read", Phase: "X", Process: 1, Thread: 2, Time: 5, Duration: 10},
		{Name: "Read", Phase: "X", Process: 1, Thread: 1, Time: 10, Duration: 5},
		{Name: "limit", Phase: "C", Process: 1, Time: 20, Args: arguments{Value: 12}},
	}
	if diff := cmp.Diff(want, got.TraceEvents); diff != "" {
		t.Error(diff)
	}
}
