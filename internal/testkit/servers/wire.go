package servers

import (
	"net"
	"sync/atomic"
	"time"
)

// Fault is what happens to a request.
type Fault int

// Both faults end the request's connection.
const (
	NoFault Fault = iota
	// Refused is a request that does not reach the server.
	Refused
	// AnswerLost is a request that the server carries out.
	AnswerLost
)

// Wire is the way between clients and the servers behind some links. It knows no protocol: a request is
// what a client sends on a connection until the server answers.
type Wire struct {
	// Delay is added to each request, as the time of a round trip. It is set before the wire is used.
	Delay time.Duration
	// Requests counts them, and Sent their bytes.
	Requests, Sent atomic.Int64

	faults atomic.Pointer[func(request int64) Fault]
}

// Fail asks about each later request, which has its number in Requests.
func (w *Wire) Fail(fault func(request int64) Fault) { w.faults.Store(&fault) }

func (w *Wire) begin() Fault {
	number := w.Requests.Add(1)
	time.Sleep(w.Delay)
	if fault := w.faults.Load(); fault != nil {
		return (*fault)(number)
	}
	return NoFault
}

// conversation is one connection over a wire.
type conversation struct {
	wire           *Wire
	client, server net.Conn
	// asking says that a request has no answer yet, and doomed that it is to get none.
	asking, doomed atomic.Bool
}

func (c *conversation) ask() {
	relay(c.server, c.client, func(length int) bool {
		c.wire.Sent.Add(int64(length))
		if c.asking.Swap(true) {
			return true
		}
		fault := c.wire.begin()
		c.doomed.Store(fault == AnswerLost)
		return fault != Refused
	})
}

func (c *conversation) answer() {
	relay(c.client, c.server, func(int) bool {
		c.asking.Store(false)
		return !c.doomed.Load()
	})
}

// relay copies for as long as passes agrees, and then closes the destination.
func relay(to, from net.Conn, passes func(length int) bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		length, err := from.Read(buffer)
		if err != nil || !passes(length) {
			return
		}
		if _, err := to.Write(buffer[:length]); err != nil {
			return
		}
	}
}
