package providers

import (
	"github.com/tfhost/tfhost/tfproto"
)

// Wrapper is a provider that stands before another, and leaves to that one the calls that tfproto.Provider lacks.
type Wrapper interface {
	Unwrap() tfproto.Provider
}

// As finds, in a provider or behind it, one that has the calls of an interface such as tfproto.ActionProvider.
func As[T any](provider tfproto.Provider) (T, bool) {
	for {
		found, ok := provider.(T)
		wrapper, wraps := provider.(Wrapper)
		if ok || !wraps {
			return found, ok
		}
		provider = wrapper.Unwrap()
	}
}

func (h handle) Unwrap() tfproto.Provider      { return h.Provider }
func (r remembering) Unwrap() tfproto.Provider { return r.Provider }
