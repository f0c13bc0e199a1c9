package operation

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/health"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/snapshots"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// ChooseStop picks the way to stop the job. Until it has, the job is left running.
func ChooseStop(j view.Job, t view.Target) (record.Record, action.Result) {
	j.Record = state.NoteCurrent(j)
	chosen := j.Plan(t)
	if j.Record.Operation.Type == v1beta1.OperationRecover && health.MustStop(j, t, chosen.Obstacle) {
		return j.Record, action.Goto(v1beta1.PhaseTearingDown)
	}
	if chosen.Obstacle != plan.NoObstacle {
		return j.Record, wait(j, state.Blocked(j, t, chosen.Obstacle))
	}
	if taken := driver.NameTaken(j, t); !taken.IsZero() {
		return j.Record, wait(j, taken)
	}
	if rec, result, drains := driver.Of(j.Subject).Drain(j, t); drains {
		return rec, result
	}
	switch delay := delayOfStop(j, t, chosen); {
	case !delay.IsZero():
		return j.Record, wait(j, delay)
	case chosen.Stop == plan.Savepoint:
		return beginSavepoint(j, t)
	case chosen.Stop == plan.Cancel:
		return j.Record, action.Goto(v1beta1.PhaseCancelling)
	default:
		return j.Record, action.Goto(v1beta1.PhaseTearingDown)
	}
}

// delayOfStop returns why a job that could be stopped is better left running for now, if it is.
func delayOfStop(j view.Job, t view.Target, chosen plan.Plan) outcome.Outcome {
	if unreachable := state.AwaitsExternalHA(j, t); !unreachable.IsZero() {
		return unreachable
	}
	switch {
	case snapshots.InProgress(j, t):
		return outcome.Waiting(v1beta1.ReasonSavepointing, "Waiting for a savepoint that is in progress. "+
			"To go ahead, set kubernetes.operator.job.upgrade.ignore-pending-savepoint to true")
	case chosen.Stop == plan.Savepoint, !chosen.Fallback:
		return outcome.Outcome{}
	case awaitsRetry(j): // A failed stop makes the job fail over, which is no reason to fall back.
		return savepointOutcome(j)
	case j.Record.JobManager == v1beta1.JobManagerNotReady && mayYetAnswer(j):
		return outcome.Waiting(v1beta1.ReasonStateUnknown, "Waiting for the JobManager to answer, to take a savepoint")
	default:
		return outcome.Outcome{}
	}
}

// mayYetAnswer reports whether the operation still waits for a JobManager that is silent.
func mayYetAnswer(j view.Job) bool {
	return j.Now.Before(j.Record.Operation.StartedAt.Add(view.UnreachableTimeout))
}
