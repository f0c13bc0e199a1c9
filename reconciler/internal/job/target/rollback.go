package target

import (
	"cmp"
	"fmt"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/gate"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/health"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/scaling"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// FailedRescale returns how a deployed rescale has failed to become stable in time, or "" if none has.
func FailedRescale(j view.Job, t view.Target) (cause string) {
	if !needsNoOperation(j, t) || t.Aborted || !rescaled(j, t) {
		return ""
	}
	return overdue(j, t)
}

// RollBackIfDue makes the last stable spec the target, if the deployed release was aborted or is not stable in time.
func RollBackIfDue(j view.Job, t view.Target) (view.Job, view.Target, action.Requests) {
	switch {
	case !needsNoOperation(j, t):
	case t.Aborted:
		return rollBack(j, t, v1beta1.ReasonAborted, annotation.AbortCause)
	case j.Deployed.Job.Rollback && !rescaled(j, t):
		if cause := overdue(j, t); cause != "" {
			return rollBack(j, t, v1beta1.ReasonRolledBack, cause)
		}
	}
	return j, t, action.Requests{}
}

// rescaled reports whether a failure would be that of a rescale. After a release of the user's, it is that one's.
func rescaled(j view.Job, t view.Target) bool {
	return t.Hold.IsZero() && scaling.At(j, v1beta1.RescaleDeployed)
}

func canRollBack(j view.Job) bool {
	rec := j.Record
	stableRuns := rec.StableSpec != nil && !rec.StableSpec.Job.Suspended() && !rec.Deployed.StableFinished
	unproven := !rec.Stable && !j.Deployed.Suspended()
	return unproven && stableRuns && health.DiffersFromStable(j)
}

// overdue returns how the deployed release has failed to become stable in time, if it has.
func overdue(j view.Job, t view.Target) string {
	spec, run := j.Deployed, j.Record.Run
	if !canRollBack(j) || j.Record.InOperation() && j.Record.Operation.Phase != v1beta1.PhaseStarting {
		return ""
	}
	if run.Trouble.Reason != "" && !fault.Lasts(j) {
		return "" // The fault may pass, and is not the release's.
	}
	allowed, goal := spec.Job.ReadinessTimeout, "was not running"
	switch {
	case run.Ran && spec.Checkpoints():
		allowed, goal = allowed+spec.CheckpointInterval()+spec.CheckpointTimeout(), "had completed no checkpoint"
	case run.Ran:
		allowed, goal = allowed+record.SteadyRunning, "had not kept running"
	}
	if j.Now.Before(j.Record.Deployed.ReleasedAt.Add(allowed)) {
		return ""
	}
	now := health.Outcome(j, t).Message
	if run.Failure == "" && run.LastException != "" { // A job that fails over is running much of the time.
		now += ", and last failed with " + run.LastException
	}
	return fmt.Sprintf("it %s after %s (%s)", goal, allowed, now)
}

// rollBack makes the last stable spec the target, if the state that the release has reached can be carried to it.
func rollBack(j view.Job, t view.Target, reason v1beta1.Reason, cause string) (view.Job, view.Target, action.Requests) {
	requests, back := action.Requests{RestartWanted: true}, towardStable(j, t)
	switch obstacle := j.Plan(back).Obstacle; {
	case obstacle == plan.StateUnknown && reason == v1beta1.ReasonRolledBack:
		return j, t, requests // The next step tries again.
	case obstacle != plan.NoObstacle && obstacle != plan.StateUnknown:
		why, advice := plan.Explain(obstacle, back.Change, j.Facts())
		t.Hold = cmp.Or(t.Hold, outcome.Stallf(v1beta1.ReasonUpgradeBlocked,
			"The release has failed, and cannot be rolled back: %s. %s", why, advice))
		return j, t, requests
	}

	j, events := Record(j, t)
	if j.Record.Autoscaler.Rescale.Stage == v1beta1.RescaleDeployed {
		j.Record = scaling.Drop(j.Record) // The stable spec is from before it.
	}
	j.Record.Deployed.Withdrawn = withdrawal(j.Record.Deployed.Generation, reason, cause)
	t = towardStable(j, t)
	events = append(events, outcome.Note(outcome.EventRollback, "Going back to the last stable spec: "+cause))
	requests.Events = events

	rec, withdrawn := gate.Withdrawal(j, t)
	j.Record, t.Hold = rec, cmp.Or(t.Hold, withdrawn)
	return j, t, requests
}

// towardStable returns the last stable spec as a stand-in for the target.
func towardStable(j view.Job, t view.Target) view.Target {
	change := plan.Between(j.Deployed, j.Resolved(health.StableSpec(j)))
	change.Rollback, change.Urgent = true, true
	return t.Toward(change, j.Record.Deployed.Generation)
}

func withdrawal(generation int64, reason v1beta1.Reason, cause string) v1beta1.Withdrawal {
	cause = outcome.Shorten(cause, 2*outcome.MaxQuoted)
	return v1beta1.Withdrawal{Generation: generation, Reason: reason, Cause: cause}
}
