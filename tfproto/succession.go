package tfproto

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// succession hands a client's calls to its connection, and moves them to a new process
// when the old one has lost its types or has served its share.
type succession struct {
	// launch is nil for a provider that we cannot start again.
	launch func(context.Context) (*connection, error)
	// share is the number of calls after which a process is renewed, or zero for never.
	share int

	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	recovery   sync.Once

	mu      sync.Mutex
	current *tenure
	// next is a process that is ready to take over, and live all that have not been ended.
	next *tenure
	live []*tenure
	// configuration is replayed to each new process. It is nil until the first has accepted it.
	configuration *wire.ConfigureProvider_Request
	needsSchema   bool
	// pinned ends renewal: the current process holds something that another would lack.
	pinned bool
}

// tenure is one connection's time of service. The succession's mutex guards the counts.
type tenure struct {
	*connection
	// spared is set if the process did not get the schema call.
	spared                     bool
	answered, active, applying int
}

func newSuccession(first *connection, spared bool, launch func(context.Context) (*connection, error), share int) *succession {
	s := &succession{launch: launch, share: share, current: &tenure{connection: first, spared: spared}, needsSchema: !spared}
	s.live = []*tenure{s.current}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// enter gives the connection for a call, which must then leave it.
func (s *succession) enter(m method) *tenure {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pinned = s.pinned || m == openEphemeral
	// Two processes never make changes at once: a provider may keep them apart with locks of its own.
	if s.next != nil && !s.pinned && s.current.applying == 0 {
		s.replace(s.next)
		s.next = nil
	}
	s.current.active++
	if m.changes() {
		s.current.applying++
	}
	return s.current
}

func (s *succession) leave(t *tenure, m method, answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.active--
	if m.changes() {
		t.applying--
	}
	if answered && s.configuration != nil {
		t.answered++
		if t.answered == s.share && !s.pinned && s.ctx.Err() == nil {
			s.background.Go(func() { s.prepare(func(next *tenure) { s.next = next }) })
		}
	}
	s.retire(t)
}

func (s *succession) replace(next *tenure) {
	old := s.current
	s.current = next
	s.retire(old)
}

// retire ends a process that has been replaced, once it is idle.
func (s *succession) retire(t *tenure) {
	if t == s.current || t.active > 0 {
		return
	}
	if i := slices.Index(s.live, t); i >= 0 {
		s.live = slices.Delete(s.live, i, i+1)
		s.background.Go(t.end)
	}
}

// prepare starts and configures a process, and calls ready under the lock. If that fails, the current one serves on.
func (s *succession) prepare(ready func(*tenure)) {
	s.mu.Lock()
	configuration, needsSchema := s.configuration, s.needsSchema
	s.mu.Unlock()
	conn, err := s.launch(s.ctx)
	if err != nil {
		return
	}
	if needsSchema {
		_, err = askSchema(s.ctx, conn)
	}
	if err == nil && configuration != nil {
		var response wire.ConfigureProvider_Response
		err = conn.invoke(s.ctx, configure, configuration, &response)
		err = errors.Join(err, asError(response.Diagnostics))
	}
	s.mu.Lock()
	// One that has missed the configuration, or comes after the close, is of no use.
	usable := err == nil && s.ctx.Err() == nil && configuration == s.configuration
	if usable {
		next := &tenure{connection: conn, spared: !needsSchema}
		s.live = append(s.live, next)
		ready(next)
	}
	s.mu.Unlock()
	if !usable {
		conn.end()
	}
}

func (s *succession) configured(request *wire.ConfigureProvider_Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.configuration = request
}

// lostItsTypes recognizes terraform-plugin-framework 1.4.0, which says that it can do without the schema
// call and then finds none of its types. The client has already checked that the schema has the type.
// The match is narrow, because the call is made again: it must be one that the provider never began.
func lostItsTypes(typeName string, diags []*wire.Diagnostic) bool {
	return slices.ContainsFunc(diags, func(d *wire.Diagnostic) bool {
		return strings.HasSuffix(d.Summary, " Type Not Found") &&
			strings.HasSuffix(d.Detail, `type named "`+typeName+`" was found in the provider.`)
	})
}

// recoverTypes moves to a process that gets the schema call, since the failed lookup stays cached in the old one.
func (s *succession) recoverTypes() {
	s.recovery.Do(func() {
		s.mu.Lock()
		s.needsSchema, s.pinned = true, true
		s.mu.Unlock()
		s.prepare(s.replace)
	})
}

// pin ends renewal, and gives every connection that may have calls under way.
func (s *succession) pin() []*tenure {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pinned = true
	return slices.DeleteFunc(slices.Clone(s.live), func(t *tenure) bool { return t != s.current && t.active == 0 })
}

func (s *succession) close() {
	s.cancel()
	s.recovery.Do(func() {}) // Waits for one under way, and rules out a later one.
	s.mu.Lock()
	for _, t := range s.live {
		s.background.Go(t.end)
	}
	s.live = nil
	s.mu.Unlock()
	s.background.Wait()
}
