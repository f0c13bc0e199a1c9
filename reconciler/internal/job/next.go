// Package job decides a job's next step. It is pure: no client, no clock, no randomness.
//
// This file has all that can happen to a job, in order: the stages, the gates and the phases.
//
// The caller must store a step's record, under an optimistic lock, before it runs the step's action. Every action
// can be repeated, and its effect is observed by a later reconcile, never taken from its result. So a reconcile that
// is killed at any point leaves nothing that the next one cannot finish.
package job

import (
	"cmp"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/gate"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/operation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/scaling"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/snapshots"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/sql"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/takeover"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/target"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/track"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// gates say whether the job may be stopped for the resource's spec. They run in order, and the first that
// holds the spec ends the list. This is the verdict that counts, since the webhook may have been down.
var gates = gate.Gates{
	Always:   []gate.Gate{gate.Together(gate.RestorePathExists, gate.NotWithdrawn)},
	Underway: []gate.Gate{gate.OwnSnapshotStillExists},
	NewSpec: []gate.Gate{
		gate.RulesPass,
		gate.HASupported,
		gate.FactsKnown,
		gate.ScriptReadable,
		gate.Placeable,
		gate.CertificatesIssued,
		gate.UpgradeSlotForPreflight, // The next four start pods, which the limit on upgrades also bounds.
		gate.Together(gate.PreflightPassed, gate.HistoryWritable, gate.RedeployPathExists, gate.NoPriorState),
		gate.UpgradeSlotFree,
	},
}

// phases are what an operation goes through, and where each can lead. An upgrade, a suspend,
// a recovery and a rollback all take this way, and differ only in their target. So does a deletion,
// which begins again at Pending. An abort, a hand-back or a start that has been observed ends the operation.
var phases = operation.Phases{
	record.Steady:             operation.KeepRunning,    // Pending, when an operation begins
	v1beta1.PhasePending:      operation.ChooseStop,     // Savepointing, Cancelling or TearingDown
	v1beta1.PhaseSavepointing: operation.AwaitSavepoint, // TearingDown; Pending if the savepoint fails
	v1beta1.PhaseCancelling:   operation.AwaitCancel,    // TearingDown; Pending if the cluster is lost
	v1beta1.PhaseTearingDown:  operation.TearDown,       // Stopped
	v1beta1.PhaseStopped:      operation.ChooseState,    // Starting; Steady for a suspend; TearingDown if a pod is back
	v1beta1.PhaseStarting:     operation.Start,          // Steady, once the start is seen; TearingDown for a copy
}

// Next is the whole decision.
func Next(v view.View) Step {
	if v.Stored().Foreign {
		rec, adopted := takeover.Adopt(view.NewJob(v))
		return newStep(v, rec, adopted)
	}
	j, changes := track.Update(v) // What has happened since the last step.
	news := action.Send(changes...)
	switch {
	case v1beta1.IsPaused(j.Resource) && !j.Deleted():
		return pause(j, news)
	case takeover.HandingBack(j):
		return handBack(j, news)
	}

	rec, deadPods, declared := annotation.AssumeStopped(j)
	j, news = j.With(rec), news.And(action.Send(declared...))
	if j.Deleted() {
		j, result := operation.Delete(phases, j)
		return finish(j, view.Target{}, result.After(news), sideWork{deadPods: deadPods})
	}

	j, requirements, followed := scaling.Follow(j)
	j, t, result := converge(j, news.And(followed))
	j, t, result = rescale(j, t, result)
	return finish(j, t, result, sideWork{deadPods: deadPods, requirements: requirements})
}

// converge settles the target, and takes the next step toward it.
func converge(j view.Job, earlier action.Requests) (view.Job, view.Target, action.Result) {
	j, t, chosen := target.Choose(j)         // The user's spec, with what the annotations ask for.
	j, t, checked := gate.Check(gates, j, t) // The first gate that says no.
	t = target.Settle(j, t)                  // While the spec is held, the deployed one.
	earlier = earlier.And(chosen, checked)
	if cause := target.FailedRescale(j, t); cause != "" {
		rec, givenUp := scaling.GiveUp(j, cause)
		return converge(j.With(rec), earlier.And(givenUp))
	}
	j, t, rolledBack := target.RollBackIfDue(j, t) // The last stable spec, if the release has failed.
	t.Hold = cmp.Or(t.Hold, takeover.Held(j))

	j, result := operation.Advance(phases, j, t)
	return j, t, result.After(earlier.And(rolledBack))
}

// rescale lets the autoscaler change the overrides of a job at rest, and takes back a rescale that cannot be
// deployed. The overrides are part of the target, so either has the step decided again.
func rescale(j view.Job, t view.Target, result action.Result) (view.Job, view.Target, action.Result) {
	rec, changed, evaluated := scaling.Evaluate(j, result)
	j, result.Requests = j.With(rec), result.And(evaluated)
	if changed {
		j, t, result = converge(j, result.Requests)
	}
	if cause := scaling.Obstacle(j, result.Outcome); cause != "" {
		rec, givenUp := scaling.GiveUp(j, cause)
		result.UpgradeSlot = false
		return converge(j.With(rec), result.And(givenUp))
	}
	return j, t, result
}

// finish adds what goes on beside the job's own step: its history, snapshots and housekeeping.
func finish(j view.Job, t view.Target, result action.Result, side sideWork) Step {
	j.Record = sql.Track(j)
	if !result.Helpers.Has(action.Lookup) { // One pod at a time goes to the job's storage.
		rec, _, recording := state.UpdateHistory(j)
		j.Record, result.Requests = rec, result.And(recording)
	}
	rec, snapshotActions := snapshots.Plan(j, result.Outcome)
	j.Record = rec
	j.Record, side.unusedHelpers = helperpod.EndUnused(j, result.Requests)
	sideAction, sideEvents := side.action(j, result.Requests)

	o := state.WithHACause(j, sql.WithEdit(j, result.Outcome))
	step := Step{
		Record: j.Record, Action: result.Action, SideAction: sideAction, Snapshots: snapshotActions,
		Events:      slices.Concat(result.Events, sideEvents),
		UpgradeSlot: slotUse(j, result.UpgradeSlot, o),
	}
	step.Helper, step.Outcome = helperpod.UseOf(j, t, result.Requests, o)
	step.Need = need(j, step, result.Requests)
	return step
}

func pause(j view.Job, news action.Requests) Step {
	const message = "Nothing is done, as " + v1beta1.AnnotationPaused + " is true. The status still follows the job"
	rec, removal := helperpod.EndOpen(j)
	step := newStep(j.View, rec, action.Report(outcome.Waiting(v1beta1.ReasonPaused, message)).After(news))
	step.SideAction = removal
	return step
}

func handBack(j view.Job, news action.Requests) Step {
	rec, result, final := takeover.HandBack(j)
	step := newStep(j.View, rec, result.After(news))
	step.HandBack = final
	return step
}
