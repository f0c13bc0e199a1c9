package action

import (
	"cmp"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Result is what a phase has decided.
type Result struct {
	// Action is nil if there is nothing to do but wait.
	Action  Action
	Outcome outcome.Outcome
	// Goto is the phase to enter, or empty to stay. If there is no Outcome, that phase runs at once.
	Goto v1beta1.Phase
	Requests
}

// Do returns the result of a step that acts.
func Do(action Action, reason v1beta1.Reason, message string) Result {
	return Result{Action: action, Outcome: outcome.Waiting(reason, message)}
}

// Report returns the result of a step that only says how the job is doing.
func Report(o outcome.Outcome) Result { return Result{Outcome: o} }

// Goto returns the result of a phase that is done.
func Goto(phase v1beta1.Phase) Result { return Result{Goto: phase} }

// In returns the result, with a phase to enter before it is carried out.
func (r Result) In(phase v1beta1.Phase) Result {
	r.Goto = phase
	return r
}

// After returns the result with earlier requests ahead of its own.
func (r Result) After(earlier Requests) Result {
	r.Requests = earlier.And(r.Requests)
	return r
}

// Requests are what a stage asks for besides an action. A later stage can add to them, and takes none back.
type Requests struct {
	Events []outcome.Event
	// Helpers are the helper pod requests that go on. Any other is over, and its pod is removed.
	Helpers Helper
	// Queued are those among them that wait for a slot.
	Queued Helper
	// Pod is a helper pod to create, or nil.
	Pod render.HelperForms
	// DryRun is one whose result is needed, or nil.
	DryRun *view.DryRun
	// UpgradeSlot reports that the change may only go on with an upgrade slot.
	UpgradeSlot bool
	// RestartWanted reports that a recovery, a rollback or a rescale was called for, even if it could not begin.
	RestartWanted bool
	// Jars names the jars and the background work that are still needed on a session cluster.
	Jars []string
	// Upload brings a jar there for preflight, or is nil.
	Upload Action
}

// Send returns a request for events.
func Send(events ...outcome.Event) Requests { return Requests{Events: events} }

// And returns these requests followed by later ones.
func (r Requests) And(later ...Requests) Requests {
	for _, l := range later {
		r.Events, r.Jars = append(slices.Clip(r.Events), l.Events...), append(slices.Clip(r.Jars), l.Jars...)
		r.Helpers, r.Queued = r.Helpers|l.Helpers, r.Queued|l.Queued
		r.UpgradeSlot, r.RestartWanted = r.UpgradeSlot || l.UpgradeSlot, r.RestartWanted || l.RestartWanted
		r.DryRun = cmp.Or(l.DryRun, r.DryRun)
		if l.Pod != nil {
			r.Pod = l.Pod
		}
		if l.Upload != nil {
			r.Upload = l.Upload
		}
	}
	return r
}

// Helper is one of the helper pod requests in a status, or a set of them.
type Helper uint8

// The helper pod requests.
const (
	Preflight Helper = 1 << iota
	Lookup
	PathCheck
	FolderCheck
)

// Has reports whether a set has one of the others.
func (h Helper) Has(others Helper) bool { return h&others != 0 }
