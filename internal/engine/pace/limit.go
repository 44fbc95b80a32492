package pace

import (
	"math"
	"time"
)

const (
	// Floor is where a limit starts, and the least it gets: Terraform's parallelism. Ceiling is the most.
	Floor, Ceiling = 10, 256

	// Until the far side pushes back, a round of fast calls adds quickGrowth, but at least doubles the
	// limit and at most triples it. From then on each fast call adds carefulStep.
	quickGrowth, carefulStep = 6 * Floor, 0.1
	// pushback is the share of late calls that is not put down to chance.
	pushback = 0.2
	// headroom is how much more than the far side can serve at once is kept under way, so that it is never idle.
	headroom = 1.3
	// samplesKept is how many calls of a class say what is usual for it.
	samplesKept = 10
)

// sample is one call that succeeded. Its load is the number of calls that were under way with it.
type sample struct {
	seconds float64
	load    int
}

// usual is the latency of one class of calls under the lightest load that it has met.
type usual struct {
	// begun counts the calls. The first few are the samples, however long they take: the first to end would be the fastest.
	begun   int
	samples []sample
	// A call that takes longer than late is slow. It is zero until there is a sample.
	mean, late float64
}

func (u *usual) learn(s sample, first bool) {
	s.load = max(s.load, Floor)
	heaviest := 0
	for i, kept := range u.samples {
		if kept.load > u.samples[heaviest].load {
			heaviest = i
		}
	}
	switch {
	case first || len(u.samples) == 0:
		u.samples = append(u.samples, s)
	case 2*s.load <= u.samples[heaviest].load:
		u.samples[heaviest] = s
	default:
		return
	}
	count := float64(len(u.samples))
	var sum, deviation float64
	for _, kept := range u.samples {
		sum += kept.seconds
	}
	u.mean = sum / count
	for _, kept := range u.samples {
		deviation += math.Abs(kept.seconds-u.mean) / count
	}
	// A few samples say little about the spread.
	u.late = max(1.5*u.mean, u.mean+3*deviation) * (1 + 1/(count*count))
}

func (u *usual) isLate(elapsed time.Duration) bool { return u.late > 0 && elapsed.Seconds() > u.late }

// limit is the number of calls that a far side is given at a time.
type limit struct {
	value float64
	// careful is set once the far side has pushed back. It is for good if that was with a quota. A queue
	// or a pause may pass, so otherwise it ends when a streak of fast calls is as long as half the limit.
	careful, hasQuota bool
	streak            int
	// slowShare is the share of slow calls among the last twenty or so.
	slowShare float64
}

// fast takes a call that ended in its usual time. A limit that is not in use learns nothing from it.
func (l *limit) fast(inUse bool) {
	l.slowShare *= 0.95
	l.streak++
	if !l.hasQuota && float64(l.streak) > max(l.value/2, 2*Floor) {
		l.careful = false
	}
	switch {
	case !inUse:
	case l.careful:
		l.value = min(l.value+carefulStep, Ceiling)
	default:
		l.value = min(l.value+min(max(1, quickGrowth/l.value), 2), Ceiling)
	}
}

// slow takes a call that was late. At its pace, the far side serves only so many calls without a queue. The limit
// goes no lower than that, or all the calls that stood in one queue would each be counted against it.
func (l *limit) slow(s sample, u *usual) {
	l.slowShare, l.streak = 0.95*l.slowShare+0.05, 0
	l.careful = l.careful || l.slowShare > pushback
	served := float64(s.load) * u.mean / s.seconds
	l.value = max(l.value-1, min(l.value, headroom*served), Floor)
}

// backedUp takes a call that was in time while many others are overdue. A queue delays all calls alike, so
// if this one had no delay at all, the others have been refused and are backing off. Then nothing takes its place.
func (l *limit) backedUp(s sample, u *usual, load int) {
	l.careful, l.streak = true, 0
	if s.seconds < 1.15*u.mean {
		l.hasQuota = true
		l.value = max(min(l.value, float64(load))-1, Floor)
	}
}
