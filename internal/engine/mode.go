package engine

import "github.com/tfhost/tfhost/internal/plan"

// mode is what a walk is for. Every difference in how walks evaluate the configuration follows from it.
type mode uint8

const (
	// validating knows no variable and no object, and gives each module one instance that stands for all.
	validating mode = iota
	// planning makes a normal plan.
	planning
	// refreshing reads the objects, for a refresh-only plan or before a destroy.
	refreshing
	// importing brings in the one object of the import command, and touches no other.
	importing
	// planningDestroy plans the deletes of a refreshed state.
	planningDestroy
	applying
	// destroying applies a destroy plan.
	destroying
	// inspecting only works out values, from the state.
	inspecting
)

func planMode(request PlanRequest) mode {
	switch {
	case request.adopt != nil:
		return importing
	case request.Mode == plan.Normal:
		return planning
	default:
		return refreshing
	}
}

func applyMode(planned *plan.Plan) mode {
	if planned.Mode == plan.Destroy {
		return destroying
	}
	return applying
}

func (m mode) plans() bool {
	return m == planning || m == refreshing || m == importing || m == planningDestroy
}

func (m mode) applies() bool { return m == applying || m == destroying }

// checksConditions is false where the objects that the conditions speak of are to go.
func (m mode) checksConditions() bool { return m != planningDestroy && m != destroying }

// enforcesConditions is false where a failed condition only warns, since the walk changes no object.
func (m mode) enforcesConditions() bool { return m == validating || m == planning || m == applying }

// needsKnownInstances is false where a block whose count or for_each is unknown just has no instances.
func (m mode) needsKnownInstances() bool { return m != importing && m != inspecting }
