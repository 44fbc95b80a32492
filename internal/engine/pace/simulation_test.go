package pace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// farSide is a simulated server, with the provider's client in front of it.
type farSide struct {
	latency time.Duration
	// requests is the number that one call makes in turn. noise is the deviation of the logarithm of their latency.
	requests int
	noise    float64
	// stragglers is the share of calls that take five times as long by their nature.
	stragglers float64
	// classes is the number of types. Each is slower than the one before.
	classes int
	// rate is the requests a second that a token bucket lets through. The client backs off from the others.
	rate, burst float64
	// workers serve the requests, which queue for them. Or they each take this much of two cores first.
	workers int
	cpu     time.Duration
	// pause stops everything for so long in every two seconds, as a garbage collector or a busy neighbour does.
	pause time.Duration

	mu                sync.Mutex
	random            *rand.Rand
	tokens            float64
	filled            time.Time
	admitted, refused int
	queue             chan struct{}
}

func (f *farSide) draw(from func(*rand.Rand) float64) float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return from(f.random)
}

func (f *farSide) admits() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tokens, f.filled = min(f.burst, f.tokens+time.Since(f.filled).Seconds()*f.rate), time.Now()
	if f.rate > 0 && f.tokens < 1 {
		f.refused++
		return false
	}
	f.tokens--
	f.admitted++
	return true
}

func (f *farSide) occupy(d time.Duration) {
	f.queue <- struct{}{}
	time.Sleep(d)
	<-f.queue
}

func (f *farSide) call(class int) {
	scale := 1 + float64(class%5)/2
	if f.draw((*rand.Rand).Float64) < f.stragglers {
		scale *= 5
	}
	for range max(f.requests, 1) {
		for backOff := 500 * time.Millisecond; !f.admits(); backOff = min(2*backOff, 20*time.Second) {
			time.Sleep(f.latency + time.Duration((1+f.draw((*rand.Rand).Float64))*float64(backOff)))
		}
		latency := time.Duration(scale * float64(f.latency) * math.Exp(f.noise*f.draw((*rand.Rand).NormFloat64)))
		if f.cpu > 0 {
			f.occupy(f.cpu)
		}
		if f.workers > 0 {
			f.occupy(latency)
		} else {
			time.Sleep(latency)
		}
		time.Sleep(f.pause - time.Duration(time.Now().UnixNano())%(2*time.Second))
	}
}

type outcome struct {
	took          time.Duration
	refused, load float64
}

// simulate makes a thousand calls, through a gate or else ten at a time.
func (f *farSide) simulate(t *testing.T, seed uint64, gated bool) outcome {
	f.random, f.tokens, f.filled, f.admitted, f.refused = rand.New(rand.NewPCG(seed, 1)), f.burst, time.Now(), 0, 0
	f.queue = make(chan struct{}, max(f.workers, 2))
	pacer := New(Options{Slots: Floor, Changes: true})
	defer pacer.Close()
	gate, slots, start := pacer.NewGate(func(int) {}), make(chan struct{}, Floor), time.Now()
	var calls sync.WaitGroup
	for n := range 1000 {
		class := n * max(f.classes, 1) / 1000
		calls.Go(func() {
			if gated {
				defer gate.Enter(t.Context(), Request{Class: fmt.Sprint(class)}).End(false)
			} else {
				slots <- struct{}{}
				defer func() { <-slots }()
			}
			f.call(class)
		})
		synctest.Wait()
	}
	calls.Wait()
	took := time.Since(start)
	return outcome{took, float64(f.refused) / float64(f.refused+f.admitted), pacer.busy.Seconds() / took.Seconds()}
}

func TestTheLimitSuitsTheFarSide(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name string
		far  *farSide
		// gain is the least speed-up over ten slots, and load the most calls under way on average.
		gain, load float64
	}{
		{"steady", &farSide{latency: 100 * ms, requests: 2, noise: 0.05}, 10, Ceiling},
		{"noisy", &farSide{latency: 200 * ms, noise: 0.5}, 5, Ceiling},
		{"stragglers", &farSide{latency: 200 * ms, noise: 0.1, stragglers: 0.1}, 5, Ceiling},
		{"many types", &farSide{latency: 100 * ms, noise: 0.2, classes: 100}, 7, Ceiling},
		{"pauses", &farSide{latency: 200 * ms, requests: 2, noise: 0.03, pause: 500 * ms}, 8, Ceiling},
		{"tight quota", &farSide{latency: 100 * ms, requests: 2, noise: 0.1, rate: 50, burst: 100}, 0.85, 30},
		{"close quota", &farSide{latency: 200 * ms, requests: 3, noise: 0.02, rate: 65, burst: 65}, 1.1, 30},
		{"wide quota", &farSide{latency: 300 * ms, requests: 2, noise: 0.1, rate: 100, burst: 200}, 2, 80},
		{"quota, many types", &farSide{latency: 100 * ms, requests: 2, noise: 0.1, classes: 40, rate: 80, burst: 80}, 1.1, 60},
		{"few workers", &farSide{latency: 50 * ms, noise: 0.1, workers: 4}, 0.98, 30},
		{"forty workers", &farSide{latency: 100 * ms, noise: 0.1, workers: 40}, 3.3, 90},
		{"full CPU", &farSide{latency: ms, cpu: 10 * ms}, 0.98, 30},
		{"CPU full at a hundred", &farSide{latency: 100 * ms, requests: 3, noise: 0.05, cpu: 2 * ms}, 7, 190},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const runs = 2
				var gain, refused, usuallyRefused, load float64
				for seed := range uint64(runs) {
					ten, got := c.far.simulate(t, seed, false), c.far.simulate(t, seed, true)
					gain, load = gain+ten.took.Seconds()/got.took.Seconds()/runs, load+got.load/runs
					refused, usuallyRefused = refused+got.refused/runs, usuallyRefused+ten.refused/runs
				}
				t.Logf("%.2f times as fast, %.0f at a time, %.3f refused (%.3f in ten slots)", gain, load, refused, usuallyRefused)
				if gain < c.gain || load > c.load || refused > usuallyRefused+0.125 {
					t.Errorf("want at least %.2f times as fast, at most %.0f at a time, and under an eighth more refused", c.gain, c.load)
				}
			})
		})
	}
}
