package operation

import (
	"cmp"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// beginSavepoint stores the trigger id before the request is sent, so that a retry finds the same savepoint.
func beginSavepoint(j view.Job, t view.Target) (record.Record, action.Result) {
	if awaitsRetry(j) {
		return j.Record, wait(j, savepointOutcome(j))
	}
	j.Record = state.StopRequested(j, t)
	j.Record.Operation.TriggerID, j.Record.Operation.TriggeredAt = j.NewID, record.Stamp(j.Now)
	return j.Record, requestSavepoint(j, t).In(v1beta1.PhaseSavepointing)
}

// requestSavepoint sends the stop. A repair comes first, since it may be the restore guard.
func requestSavepoint(j view.Job, t view.Target) action.Result {
	op, options := j.Record.Operation, t.To.Job
	stop := action.StopWithSavepoint{Request: flink.StopRequest{
		TriggerID: op.TriggerID,
		Directory: runrecord.StopFolder(j, t.SavepointDir()),
		Format:    cmp.Or(j.Record.State.SavepointFormat, options.SavepointFormat),
		Drain:     options.DrainOnDeletion && op.Type == v1beta1.OperationDelete,
	}}
	return driver.WithRepair(j, action.Result{Action: stop, Outcome: savepointOutcome(j)})
}

// AwaitSavepoint follows the stop with a savepoint to its end.
func AwaitSavepoint(j view.Job, t view.Target) (record.Record, action.Result) {
	if rec, result, drains := driver.Of(j.Subject).Drain(j, t); drains {
		return rec, result
	}
	if j.Record.State.Progress == v1beta1.ProgressNone {
		return savepointTaken(j) // The job has ended, and the record says where.
	}
	var trigger flink.Trigger
	if j.Seen.Flink != nil {
		trigger = j.Seen.Flink.Trigger
	}
	switch cluster := j.Facts().Cluster; {
	case trigger.State == flink.TriggerCompleted:
		rec, events := state.StoppedAt(j, savepointAt(trigger.Path, j.Checkpoints()))
		rec, result := savepointTaken(j.With(rec))
		return rec, result.After(action.Send(events...))
	case t.RestoreFrom != "" && (j.Plan(t).Chosen || cluster == plan.ClusterDown):
		return j.Record, action.Goto(v1beta1.PhasePending) // The way out of a savepoint that never ends.
	case trigger.State == flink.TriggerInProgress:
		return j.Record, action.Report(savepointOutcome(j))
	case trigger.State == flink.TriggerFailed:
		return savepointFailed(j.With(state.StopFailed(j)), trigger.Cause)
	case cluster == plan.ClusterRunning && j.Now.After(j.Record.Operation.TriggeredAt.Add(view.TriggerTimeout)):
		return savepointFailed(j, "the JobManager has no record of the request")
	case cluster == plan.ClusterRunning:
		return j.Record, requestSavepoint(j, t)
	case cluster == plan.ClusterDown:
		return j.Record, lostDuringSavepoint(j, t)
	case cluster == plan.ClusterUnreachable:
		return j.Record, wait(j, savepointInDoubt(j))
	default:
		return j.Record, action.Goto(v1beta1.PhasePending)
	}
}

// savepointAt returns all that Flink has reported of the savepoint at a path.
func savepointAt(path string, c *flink.Checkpoints) *flink.Snapshot {
	if c != nil && c.Savepoint != nil && flinkconf.Location(c.Savepoint.Path) == flinkconf.Location(path) {
		return c.Savepoint
	}
	return &flink.Snapshot{Path: path, IsSavepoint: true}
}

// lostDuringSavepoint is for a JobManager that went down after it was asked for the savepoint.
func lostDuringSavepoint(j view.Job, t view.Target) action.Result {
	cannotReturn := j.Facts().HA == plan.Absent || driver.Of(j.Subject).NotRunning(j).Health == outcome.Stalled
	switch next := j.Plan(t); {
	case next.Chosen:
		return action.Goto(v1beta1.PhasePending) // Whether the savepoint was written no longer matters.
	case next.Source == plan.SourceStorage && cannotReturn:
		return action.Goto(v1beta1.PhaseTearingDown) // Storage tells whether it was written.
	case next.Obstacle == plan.StateGone:
		return action.Report(state.Blocked(j, t, plan.StateGone))
	default:
		return wait(j, savepointInDoubt(j))
	}
}

// savepointInDoubt waits for the JobManager to come back. If the savepoint was written,
// HA data is older, so it is no fallback unless the user says so.
func savepointInDoubt(j view.Job) outcome.Outcome {
	if o := driver.Of(j.Subject).NotRunning(j); o.Health != outcome.Stalled {
		return o
	}
	return outcome.Stallf(v1beta1.ReasonSavepointFailed,
		"The JobManager has been failing since it was asked for a savepoint, so whether that was written "+
			"is not known. Set the annotation %s to the savepoint that begins with %s if there is one, else to %q",
		v1beta1.AnnotationRestoreFrom, j.Record.State.SavepointPrefix, plan.RestoreLatest)
}

func savepointTaken(j view.Job) (record.Record, action.Result) {
	result := action.Goto(v1beta1.PhaseTearingDown)
	if base := j.Record.State.Base; base != nil && base.Kind == v1beta1.RestorePointSavepoint {
		message := "The job stopped with savepoint " + redact.URLs(base.Path)
		result.Requests = action.Send(outcome.Note(outcome.EventSavepointTaken, message))
	}
	if j.Record.Job.State.Terminal() {
		return j.Record, result
	}
	rec, events := j.WithJobState(v1beta1.JobFinished)
	result.Requests = result.And(action.Send(events...))
	return rec, result
}

func savepointFailed(j view.Job, cause string) (record.Record, action.Result) {
	op, cause := &j.Record.Operation, outcome.Scrub(cause, j.Deployed)
	op.SavepointFailures, j.Record.State.SavepointPrefix = record.OneMore(op.SavepointFailures, j.Now, cause), ""
	failed := outcome.Note(outcome.EventSavepointError, "The stop with a savepoint failed: "+cause)
	return j.Record, action.Report(savepointOutcome(j)).In(v1beta1.PhasePending).After(action.Send(failed))
}

// awaitsRetry reports whether a savepoint has failed too recently to be tried again.
func awaitsRetry(j view.Job) bool {
	return record.BackingOff(j.Record.Operation.SavepointFailures, j.Now)
}

func savepointOutcome(j view.Job) outcome.Outcome {
	switch failed := j.Record.Operation.SavepointFailures; {
	case failed.Count >= view.SavepointAttempts:
		return outcome.Stallf(v1beta1.ReasonSavepointFailed,
			"Savepoints keep failing, so the job is left running and they are retried: %s. Fix the cause, "+
				"revert the change, or carry the last checkpoint with upgradeMode: last-state", failed.LastCause)
	case failed.Count > 0:
		return outcome.Waiting(v1beta1.ReasonSavepointing,
			"Retrying the stop with a savepoint, which failed: "+failed.LastCause)
	default:
		return outcome.Waiting(v1beta1.ReasonSavepointing, "Stopping the job with a savepoint")
	}
}
