package operation

import (
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/target"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// ChooseState settles where state comes from next. With all pods gone, the facts are final.
func ChooseState(j view.Job, t view.Target) (record.Record, action.Result) {
	if rec, removal, remains := driver.Of(j.Subject).TakeDown(j); remains {
		return rec, removal.In(v1beta1.PhaseTearingDown)
	}
	j.Record = state.NoteHACheckpoint(j)
	switch {
	case j.Record.Operation.Type == v1beta1.OperationDelete:
		return release(j, t)
	case state.AwaitsHAData(j, t):
		return j.Record, action.Report(state.Blocked(j, t, plan.StateUnknown))
	case t.AwaitsPath(j.Record.PathCheck):
		const message = "Looking in storage for the path to start from"
		return j.Record, action.Report(outcome.Waiting(v1beta1.ReasonPreflight, message))
	case j.Plan(t).Source != plan.SourceStorage && !state.MayBeStale(j, t):
		return carryState(j, t)
	}
	rec, t, searching, asked := state.Search(j, t)
	if !searching.IsZero() {
		return rec, action.Report(searching).After(asked)
	}
	rec, result := carryState(j.With(rec), t)
	return rec, result.After(asked)
}

// carryState records the state that the plan has chosen, and goes on to the target with it.
func carryState(j view.Job, t view.Target) (record.Record, action.Result) {
	switch chosen := j.Plan(t); {
	case chosen.Obstacle != plan.NoObstacle:
		return j.Record, action.Report(state.Blocked(j, t, chosen.Obstacle))
	case driver.Of(j.Subject).KeepsHAData(j, t):
		return reachTarget(j, t, v1beta1.SourceEmpty)
	case chosen.Source == v1beta1.SourceHAData:
		j.Record.State.Missing = j.Facts().HA != plan.Present
		j.Record.Progress().Checkpointed()
		return reachTarget(j, t, chosen.Source)
	default:
		return carryRestorePoint(j, t, chosen)
	}
}

// carryRestorePoint makes a restore point, or empty state, the job's base.
func carryRestorePoint(j view.Job, t view.Target, chosen plan.Plan) (record.Record, action.Result) {
	ownCheckpoint := chosen.Point != nil && state.IsOwnCheckpoint(j, chosen.Point.Path)
	j.Record = state.KeepGivenUp(j, t, chosen)
	j.Record.Progress().Rebased(chosen.Point)
	if chosen.Chosen {
		j.Record.Run.Ran = false
	}
	if chosen.Chosen && !ownCheckpoint { // Nothing is known of what wrote it.
		j.Record.State.WrittenBy, j.Record.State.MaxParallelism = v1beta1.StateWriter{}, 0
	}
	// This is the only place, deletion aside, where HA data is removed. The record that
	// has made it obsolete is stored first.
	if removal := removeHAData(j, t); !removal.Outcome.IsZero() {
		return j.Record, removal
	}
	if rec, takenBack, events := state.TakeBack(j, t); takenBack { // The next step observes that earlier job.
		back := outcome.Waiting(v1beta1.ReasonSearching, "Going back to the state that the job had before")
		return rec, action.Report(back).After(action.Send(events...))
	}
	return reachTarget(j, t, chosen.Source)
}

func reachTarget(j view.Job, t view.Target, source v1beta1.StateSource) (record.Record, action.Result) {
	switch rec, noRoom := driver.Of(j.Subject).AwaitRoom(j, t); {
	case !noRoom.IsZero():
		return rec, action.Report(noRoom)
	case t.To.Suspended():
		return suspend(j, t)
	default:
		return beginStart(j, t, source)
	}
}

// suspend ends the operation with the job stopped.
func suspend(j view.Job, t view.Target) (record.Record, action.Result) {
	j.Record.Enter(record.Steady)
	j, recorded := target.Record(j, t)
	j.Record.MarkStable()
	var finished []outcome.Event
	if was := j.Record.Job.State; was != "" && !was.Terminal() {
		j.Record, finished = j.WithJobState(v1beta1.JobFinished)
	}
	rec, result := KeepRunning(j, t)
	result.Requests = result.And(action.Send(outcome.Note(outcome.EventSuspended, result.Outcome.Message)))
	return rec, result.After(action.Send(slices.Concat(recorded, finished)...))
}
