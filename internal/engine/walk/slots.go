package walk

// Slots are the places of one walk, of which Options.Parallelism says how many there are.
type Slots struct{ walker *walker }

// Lend has another job take the calling task's place while that waits for something other than a provider,
// which must be the last long thing that it does. With one place, jobs stay strictly one after another.
func (s *Slots) Lend(wait func()) {
	w := s.walker
	if !w.takeOnLoan() {
		wait()
		return
	}
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.surplus++
	}()
	wait()
}

// takeOnLoan does not let a short chain take the place that the next link of a longer one is about to need.
func (w *walker) takeOnLoan() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.options.Parallelism == 1 || len(w.ready) == 0 {
		return false
	}
	for j := range w.running {
		if j.chain-1 > w.ready[0].chain {
			return false
		}
	}
	w.hire()
	return true
}
