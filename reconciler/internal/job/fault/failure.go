package fault

import (
	"cmp"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// repeatWindow is how soon a failure has to follow another to count as a repeat. By default Flink
// waits up to a minute before a restart.
const repeatWindow = 2 * time.Minute

// TrackJobFailure keeps the job's root exception until the job works again. Flink must have reported the job.
// An exception that is being reported is not replaced, or each failover would be another Warning.
func TrackJobFailure(j view.Job, state v1beta1.FlinkJobState) v1beta1.Run {
	run, cause := &j.Record.Run, j.Seen.Flink.Failure
	if repeat, found := repeatedFailure(j); found {
		run.FailedAgainAt, cause = repeat.Time, cmp.Or(cause, flink.RootCause(repeat.StackTrace))
	}
	if history := j.Seen.Flink.Exceptions; j.Record.Stable {
		run.LastException = ""
	} else if history != nil && len(history.Latest) > 0 {
		run.LastException = outcome.Scrub(flink.RootCause(history.Latest[0].StackTrace), j.Deployed)
	}
	switch replaceable := run.Failure == "" || !Lasts(j); {
	case state == v1beta1.JobFailed:
		run.Failure, run.FailedAgainAt = outcome.Scrub(cmp.Or(cause, "Flink gave no cause"), j.Deployed), 0
	case state.Terminal(), state == v1beta1.JobRunning && (!KeepsFailing(j) || recovered(j)):
		run.Failure, run.FailedAgainAt = "", 0
	case replaceable && (cause != "" || state == v1beta1.JobRestarting):
		run.Failure = outcome.Scrub(cmp.Or(cause, "Flink gave no cause"), j.Deployed)
	}
	return *run
}

// repeatedFailure returns a new exception that has closely followed another. A job that fails on every
// record is RUNNING much of the time, so its state does not show this.
func repeatedFailure(j view.Job) (_ flink.Exception, found bool) {
	history := j.Seen.Flink.Exceptions
	if history == nil || len(history.Latest) < 2 {
		return flink.Exception{}, false
	}
	last, before := history.Latest[0], history.Latest[1]
	return last, last.Time > j.Record.Run.Exceptions.Reported && last.Time-before.Time <= repeatWindow.Milliseconds()
}

// KeepsFailing reports whether the job has failed twice in a row, and has yet to show that it works.
func KeepsFailing(j view.Job) bool { return j.Record.Run.FailedAgainAt != 0 }

// recovered reports whether a running job has completed a checkpoint since it last failed, or keeps running.
func recovered(j view.Job) bool {
	failedAt := j.Record.Run.FailedAgainAt
	if c := j.Checkpoints(); c != nil && c.Completed != nil && c.Completed.CompletedAt > failedAt {
		return true
	}
	return j.Now.Sub(time.UnixMilli(max(j.Seen.Flink.Job.Modified, failedAt))) >= record.SteadyRunning
}

// Failing says why a job is failing over.
func Failing(j view.Job) outcome.Outcome {
	switch reason, cause := NotRunningReason(j), j.Record.Run.Failure; {
	case Lasts(j):
		return failingOver(j)
	case KeepsFailing(j):
		return outcome.Waiting(reason, "The job keeps failing, and Flink restarts it: "+cause)
	default:
		return outcome.Waiting(reason, "The job has failed, and Flink restarts it: "+cause)
	}
}

func failingOver(j view.Job) outcome.Outcome {
	return outcome.Stallf(v1beta1.ReasonJobFailed,
		"The job has been failing over for more than %s: %s%s. Flink keeps trying. Correct the cause, or the spec",
		j.Deployed.Job.GracePeriod, j.Record.Run.Failure, lastExit(j))
}

// CheckpointsFailing reports whether the job has missed a checkpoint, which lost HA data would explain.
func CheckpointsFailing(j view.Job) bool {
	c := j.Checkpoints()
	if c == nil || c.Failed == 0 || !j.Record.KeepsState() {
		return false
	}
	interval := j.Deployed.CheckpointInterval()
	if interval == 0 { // The job's own code sets it.
		interval = j.Deployed.CheckpointTimeout()
	}
	return j.CheckpointAge() > interval*3/2
}
