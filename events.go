package tfhost

import (
	"time"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// Event is something that happened during an operation. Later releases may add kinds.
type Event interface{ event() }

// Action is what is being done to an object.
type Action string

// The actions of an ObjectEvent.
const (
	ActionRefresh   Action = "refresh"
	ActionImport    Action = "import"
	ActionRead      Action = "read"
	ActionCreate    Action = "create"
	ActionUpdate    Action = "update"
	ActionDelete    Action = "delete"
	ActionForget    Action = "forget"
	ActionProvision Action = "provision"
	ActionOpen      Action = "open"
	ActionRenew     Action = "renew"
	ActionClose     Action = "close"
)

// Stage is how far an action has got.
type Stage string

// The stages of an ObjectEvent. Only provisioners have output.
const (
	StageStarted   Stage = "started"
	StageOutput    Stage = "output"
	StageCompleted Stage = "completed"
	StageFailed    Stage = "failed"
)

// ObjectEvent tells of an action on one object. A change is completed only once it is safely recorded.
type ObjectEvent struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	Action  Action
	Stage   Stage
	// IDKey and IDValue are the attribute that best names the object, if it has one that is not sensitive.
	IDKey, IDValue string
	// Provisioner is the provisioner's type, and Output one line that it printed.
	Provisioner, Output string
	// Elapsed is the time since the action started.
	Elapsed time.Duration
}

func (ObjectEvent) event() {}

// WorkEvent opens a plan or an apply, and says how many objects it will refresh or how many operations it will run.
type WorkEvent struct {
	Applying bool
	Total    int
}

func (WorkEvent) event() {}

// LockEvent says that another run has the state's lock, and that this one waits for it.
type LockEvent struct {
	// Holder is zero if the store cannot tell who.
	Holder statefile.LockInfo
}

func (LockEvent) event() {}
