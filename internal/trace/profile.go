package trace

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"
)

// Profile collects spans. The zero value is ready to use.
type Profile struct {
	mu    sync.Mutex
	spans []Span
}

// Add is a listener.
func (p *Profile) Add(span Span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spans = append(p.spans, span)
}

// event is one entry of Chrome's Trace Event Format, whose times are in microseconds.
type event struct {
	Name     string    `json:"name"`
	Phase    string    `json:"ph"`
	Time     int64     `json:"ts"`
	Duration int64     `json:"dur"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Args     arguments `json:"args,omitzero"`
}

type arguments struct {
	Name    string `json:"name,omitempty"`
	Address string `json:"address,omitempty"`
	Value   int    `json:"value,omitempty"`
}

// track is drawn as a process, with a thread for each span that is under way at once.
type track struct {
	id        int
	busyUntil []time.Time
}

// place gives the first thread that is free for the span.
func (t *track) place(span Span) int {
	lane := slices.IndexFunc(t.busyUntil, func(end time.Time) bool { return !end.After(span.Start) })
	if lane < 0 {
		lane, t.busyUntil = len(t.busyUntil), append(t.busyUntil, time.Time{})
	}
	t.busyUntil[lane] = span.Start.Add(span.Duration)
	return lane + 1
}

// WriteChrome writes the spans as a trace that Perfetto and chrome://tracing open.
func (p *Profile) WriteChrome(w io.Writer) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	slices.SortFunc(p.spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	events, tracks := []event{}, map[string]*track{}
	for _, span := range p.spans {
		t := tracks[span.Track]
		if t == nil {
			t = &track{id: len(tracks) + 1}
			tracks[span.Track] = t
			name := arguments{Name: cmp.Or(span.Track, "tfhost")}
			events = append(events, event{Name: "process_name", Phase: "M", Process: t.id, Args: name})
		}
		e := event{
			Name: span.Name, Phase: "C", Process: t.id, Args: arguments{Address: span.Subject, Value: span.Level},
			Time: span.Start.Sub(p.spans[0].Start).Microseconds(), Duration: span.Duration.Microseconds(),
		}
		if span.Level == 0 {
			e.Phase, e.Thread = "X", t.place(span)
		}
		events = append(events, e)
	}
	return json.NewEncoder(w).Encode(map[string][]event{"traceEvents": events})
}
