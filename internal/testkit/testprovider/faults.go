package testprovider

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/environ"
)

// Fault is what goes wrong with a call. The zero value is nothing.
type Fault string

const (
	// Fail gives the error "injected failure", and changes nothing.
	Fail Fault = "fail"
	// FailAfter makes a create or update, and gives the object together with that error.
	FailAfter Fault = "fail-after"
	// Panic panics with "injected panic".
	Panic Fault = "panic"
	// Exit ends the process with status 7, after a line on its standard error.
	Exit Fault = "exit"
	// Hang waits until the provider is asked to stop, and then goes on.
	Hang Fault = "hang"
	// Freeze never returns.
	Freeze Fault = "freeze"
)

var (
	errInjected  = errors.New("injected failure")
	errTypesLost = errors.New("types lost")
)

// Faults gives a hook from a list such as "create:a=fail,delete:*=hang,start=exit". A name may be a glob, or be left out.
func Faults(list string) (func(Call) Fault, error) {
	type rule struct {
		op, name string
		fault    Fault
	}
	var rules []rule
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		call, fault, _ := strings.Cut(entry, "=")
		if !slices.Contains([]Fault{Fail, FailAfter, Panic, Exit, Hang, Freeze}, Fault(fault)) {
			return nil, fmt.Errorf("%q names no fault", entry)
		}
		op, name, _ := strings.Cut(call, ":")
		rules = append(rules, rule{op, name, Fault(fault)})
	}
	return func(call Call) Fault {
		for _, r := range rules {
			if matches, _ := path.Match(r.name, call.Name); r.op == call.Op && (matches || r.name == "") {
				return r.fault
			}
		}
		return ""
	}, nil
}

// FromEnv reads TESTPROVIDER_CLOUD (a directory), TESTPROVIDER_DELAY (such as "50ms"),
// TESTPROVIDER_DELAY_ALL, TESTPROVIDER_FAULTS (see Faults) and TESTPROVIDER_NEEDS_SCHEMA_CALL.
func FromEnv(env environ.Env) (options Options, err error) {
	options.Cloud = Cloud(env.Get("TESTPROVIDER_CLOUD"))
	options.NeedsSchemaCall = env.Get("TESTPROVIDER_NEEDS_SCHEMA_CALL") != ""
	options.DelayAll = env.Get("TESTPROVIDER_DELAY_ALL") != ""
	if delay := env.Get("TESTPROVIDER_DELAY"); delay != "" {
		options.Delay, err = time.ParseDuration(delay)
		if err != nil {
			return options, err
		}
	}
	options.Hook, err = Faults(env.Get("TESTPROVIDER_FAULTS"))
	return options, err
}

// Started is the binary's first call, before its handshake.
func (o Options) Started() error {
	_, err := o.enter(Call{Op: "start"}, nil)
	return err
}

// enter logs a call and brings about its fault, all but FailAfter, which it leaves to the caller.
func (o Options) enter(call Call, stopped <-chan struct{}) (failAfter bool, err error) {
	if err := o.Cloud.log(call.String()); err != nil {
		return false, err
	}
	var fault Fault
	if o.Hook != nil {
		fault = o.Hook(call)
	}
	switch fault {
	case Fail:
		return false, errInjected
	case Panic:
		panic("injected panic")
	case Exit:
		// Not os.Stderr, which go-plugin has replaced with a pipe that nobody would have time to read.
		println("injected exit")
		os.Exit(7)
	case Hang:
		<-stopped
	case Freeze:
		time.Sleep(24 * time.Hour)
	}
	if slices.Contains([]string{"read", "data", "create", "update", "delete"}, call.Op) ||
		o.DelayAll && slices.Contains([]string{"validate", "upgrade", "plan"}, call.Op) {
		time.Sleep(o.Delay)
	}
	return fault == FailAfter, nil
}
