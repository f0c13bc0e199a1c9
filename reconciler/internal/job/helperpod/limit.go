package helperpod

import (
	"fmt"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Use is what a step needs of the limit on helper pods.
type Use struct {
	State    State
	Priority Priority
	// Blocked reports that the job does nothing else until it has a slot.
	Blocked bool
}

// State says whether a job has a helper pod, or needs one.
type State int

// The values of State.
const (
	Unused State = iota
	// Wanted is a step that creates a pod, and may only be carried out with a slot.
	Wanted
	// Queued is a job that waits for a slot.
	Queued
	// Running is a job that has a pod, whatever the limit.
	Running
)

// Priority is how urgently a job needs a slot.
type Priority int

// The values of Priority, most urgent first.
const (
	Urgent Priority = iota
	Normal
	Background
)

// UseOf returns what a step needs of the limit, and its outcome with a note if it only waits for a slot.
// The target is zero if the step has none.
func UseOf(j view.Job, t view.Target, requests action.Requests, o outcome.Outcome) (Use, outcome.Outcome) {
	t.ChecksPath = requests.Helpers.Has(action.PathCheck)
	hasPod := func(kind action.Helper) bool {
		return requests.Helpers.Has(kind) && requestOf(&j.Record, kind).Pod != ""
	}
	var use Use
	switch {
	case requests.Pod != nil:
		use.State = Wanted
	case slices.ContainsFunc(kinds, hasPod):
		use.State = Running
	case requests.Queued != 0:
		use.State, use.Blocked = Queued, awaitsOnlyPod(j, t, o.Reason)
	default:
		return use, o
	}
	use.Priority = priority(j, t)
	if use.Blocked && o.Health == outcome.Reconciling {
		o.Message += fmt.Sprintf(". The pod for that waits for its turn: %sholdfast.helper-pods.max-concurrent "+
			"allows %d at a time", settings.Prefix, j.Settings.Global.ConcurrentHelpers)
	}
	return use, o
}

func awaitsOnlyPod(j view.Job, t view.Target, reason v1beta1.Reason) bool {
	stopped := j.Record.Operation.Phase == v1beta1.PhaseStopped
	switch reason {
	case v1beta1.ReasonSearching, v1beta1.ReasonStorageUnreadable:
		return true
	case v1beta1.ReasonStarting:
		return j.Record.Operation.Phase == v1beta1.PhaseStarting && j.Record.History.Recorded == ""
	case v1beta1.ReasonPreflight: // It may hide a recovery of the deployed job.
		return !j.Record.InOperation() || stopped && t.AwaitsPath(j.Record.PathCheck)
	case v1beta1.ReasonTearingDown:
		return stopped && j.Record.Operation.Type == v1beta1.OperationDelete
	default:
		return false
	}
}

// priority puts a job that is down first, and one that is not to run last.
func priority(j view.Job, t view.Target) Priority {
	switch {
	case j.Deleted():
		return Normal
	case j.Resource.ApplicationSpec().Job.Suspended():
		return Background
	case j.Deployed == nil:
		return Normal
	case j.Record.Operation.Phase == v1beta1.PhaseStopped,
		j.Record.Operation.Phase == v1beta1.PhaseStarting && j.Record.State.EverRan,
		t.AwaitsPath(j.Record.PathCheck) && j.Record.Job.State != v1beta1.JobRunning:
		return Urgent
	default:
		return Normal
	}
}
