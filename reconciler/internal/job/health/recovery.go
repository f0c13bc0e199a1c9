package health

import (
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// retriesForgottenAfter is how long a run has to last for its failure not to count as one in a row.
const retriesForgottenAfter = 15 * time.Minute

// Problem is why a job that should run has to be started again. There is none if Cause is empty.
type Problem struct {
	Event outcome.EventReason
	Cause string
	// Quiet is a fault of the surroundings, which heals with no Warning.
	Quiet bool
	// OwnFault is a fault of the job, which may come again at once and so is retried with backoff.
	OwnFault bool
}

// NeedsRecovery returns the job's problem, whether a recovery can begin now, and whether one is due at all.
func NeedsRecovery(j view.Job, t view.Target) (_ Problem, possible, restartWanted bool) {
	problem := diagnose(j, t)
	if problem.Cause == "" || t.To.Suspended() || keepsStateOfSeveralJobs(j, t) {
		return problem, false, false
	}
	failures := v1beta1.Failures{Count: Retries(j), LastTime: record.Stamp(record.StateSince(j.Record.Job))}
	if problem.OwnFault && record.BackingOff(failures, j.Now) {
		return problem, false, false
	}
	obstacle := j.Plan(t).Obstacle
	return problem, obstacle == plan.NoObstacle || MustStop(j, t, obstacle), true
}

// Retries returns how many failed runs in a row came before this one.
func Retries(j view.Job) int64 {
	if record.StateSince(j.Record.Job).Sub(j.Record.Run.StartedAt.Time) > retriesForgottenAfter {
		return 0
	}
	return j.Record.Run.Retries
}

// MustStop reports whether a cluster is to be removed even though its state cannot be found.
func MustStop(j view.Job, t view.Target, obstacle plan.Obstacle) bool {
	nowhereToStart := obstacle == plan.StateGone && t.RestoreFrom == ""
	return nowhereToStart && LostHAData(j) && j.Seen.Cluster.Serves(&j.Record)
}

func diagnose(j view.Job, t view.Target) Problem {
	d, rec := driver.Of(j.Subject), j.Record
	const recoverDeployment = outcome.EventRecoverDeployment
	switch jobState := rec.Job.State; {
	case jobState == v1beta1.JobCanceled:
		return Problem{Event: recoverDeployment, Cause: "The job was cancelled from outside"}
	case jobState == v1beta1.JobFinished && rec.Run.StopAborted && rec.State.Progress == v1beta1.ProgressNone:
		return Problem{Event: recoverDeployment, Cause: "The stop that was given up has completed", Quiet: true}
	case j.Record.PluginFault.Subject != "" && driver.LacksPlugin(j):
		return Problem{Event: recoverDeployment, Cause: "The plugin does not load in the job's image"}
	case failedToRecover(j):
		return Problem{Event: outcome.EventRecoverState, Cause: "The job could not be restored from its HA data"}
	case jobState == v1beta1.JobFailed && t.To.Job.RestartFailed:
		return Problem{Event: outcome.EventRestartFailedJob, Cause: "The job failed", OwnFault: true}
	case jobState.Terminal():
		return Problem{}
	case rec.JobManager == v1beta1.JobManagerMissing && t.To.Job.RecoverDeployment:
		loss := d.Missing(j)
		return Problem{Event: recoverDeployment, Cause: loss.Cause, Quiet: loss.Quiet, OwnFault: loss.OwnFault}
	case !d.Serves(j):
		return Problem{}
	default:
		return diagnoseInPlace(j)
	}
}

// diagnoseInPlace returns the problem of a job that has not ended, and whose run is still in place.
func diagnoseInPlace(j view.Job) Problem {
	p := Problem{Event: outcome.EventRecoverState}
	switch {
	case j.Record.State.Rewound:
		p.Cause = "Flink has taken the job back to older state"
	case j.Seen.Flink != nil && j.Seen.Flink.Dropped:
		p.Cause = "A new JobManager has not taken the job up again, as when main() throws or renames it"
		p.OwnFault = true
	case restoredWithoutChangelog(j):
		p.Cause, p.Quiet = "The job's code turns on changelog state, which needs another claim mode", true
	case LostHAData(j), CannotCheckpoint(j):
		p.Cause = "The job's HA data is gone"
	case lostClusterHA(j):
		p.Cause = "The cluster's HA ConfigMap was deleted"
	case lostJobManager(j):
		p.Cause, p.Quiet, p.OwnFault = "The JobManager, which has no HA, is gone", true, driver.GuardTripped(j)
	default:
		return Problem{Event: outcome.EventRestartUnhealthyJob, Cause: j.Unhealthy, OwnFault: true}
	}
	return p
}

// failedToRecover reports a start from HA data that Flink 2.3 has failed, where an older one exits. The same
// checkpoint may restore from its path, to which allowNonRestoredState applies.
func failedToRecover(j view.Job) bool {
	run, f := j.Record.Run, j.Facts()
	failedAtStart := j.Record.Job.State == v1beta1.JobFailed && run.Source == v1beta1.SourceHAData && !run.Ran
	return failedAtStart && f.HA == plan.Absent && f.State.Progress != v1beta1.ProgressNone
}

// restoredWithoutChangelog reports a start that did not expect changelog state. The next one will expect it.
func restoredWithoutChangelog(j view.Job) bool {
	stuck := j.Deployed.CannotCheckpoint() && !j.Deployed.Batch()
	return !j.Record.Run.Changelog && j.Record.State.Progress == v1beta1.ProgressPossible && stuck
}

// keepsStateOfSeveralJobs reports an application that names no upgrade mode, and whose jobs have turned out to take
// checkpoints. A recovery would give the first job the state of whichever was followed, and allow no second.
func keepsStateOfSeveralJobs(j view.Job, t view.Target) bool {
	givenUp := t.To.Spec.Job.NamedMode() == v1beta1.UpgradeModeStateless
	return j.Record.Run.Jobs > 1 && j.Record.KeepsState() && !givenUp
}
