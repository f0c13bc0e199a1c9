package state

import (
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/takeover"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Without HA, Flink keeps no note of a job's end, and every new JobManager process calls main() again.
// The restore guard keeps that from starting the job, and the cluster is then removed.

// Guard decides whether the restore guard should be on. It is wanted as soon as a
// restart from the original path would go back in time, or run a job that has ended.
func Guard(j view.Job) (record.Record, []outcome.Event) {
	rec, guarded := j.Record, j.Record.Run.Guarded
	turnOn := func(why string) (record.Record, []outcome.Event) {
		rec.Progress().Guarded(true)
		return rec, []outcome.Event{outcome.Note(outcome.EventRestoreGuard, why)}
	}
	switch {
	case !driver.Of(j.Subject).Traits().HasRestoreGuard, guarded && rec.InOperation():
	case !rec.KeepsState() && !endedAfterStart(j), takeover.HandingBack(j):
		rec.Progress().Guarded(false)
		// At its first start, the record does not yet say that a job with no upgrade mode keeps state.
		if takeover.HandingBack(j) || !plan.KeepsState(j.Deployed, rec.State) {
			rec.Progress().Opened()
		}
	case guarded, !j.Seen.Cluster.Serves(&rec) && rec.Operation.Phase != v1beta1.PhaseStarting:
	case endedAfterStart(j):
		return turnOn("The job has ended: a JobManager that restarts will not run it again")
	case j.Facts().State.Progress == v1beta1.ProgressCheckpointed:
		return turnOn("The job has state of its own: a JobManager that restarts without HA data will now fail, " +
			"and not replay from the start")
	}
	return rec, nil
}

// endedAfterStart reports whether the job has ended, and not by failing in main() before it had any task.
func endedAfterStart(j view.Job) bool {
	report, run := j.Seen.Flink, j.Record.Run
	hadTasks := report != nil && report.Job != nil && report.Job.Tasks.Total > 0
	started := run.Ran || run.Guarded || hadTasks
	earlierJobMayHaveRun := run.MayRunSeveralJobs && run.MayHaveRun
	return j.Record.Job.State.Terminal() && (started || earlierJobMayHaveRun)
}

// EndedWithoutHA reports whether nothing but the restore guard keeps a new JobManager from running the job again.
func EndedWithoutHA(j view.Job) bool {
	return j.Record.Job.State.Terminal() && j.Record.Run.Guarded && j.Deployed.HA() == flinkconf.HANone
}

// EndedClusterMustGo reports whether the cluster of a job that has ended is to be removed now.
func EndedClusterMustGo(j view.Job) bool {
	switch report := j.Seen.Flink; {
	case !j.Record.Job.State.Terminal():
		return false
	case j.StateAge() >= j.Deployed.Job.ShutdownTTL:
		return true
	case !EndedWithoutHA(j):
		return false
	case report == nil:
		return !HasFirstJobManager(j.Seen.Cluster)
	case report.Err != nil:
		return false
	case report.Job == nil:
		return true
	default: // Flink ignores the restore path of a batch job, and so the guard.
		return report.Checkpoints != nil && report.Checkpoints.Unsupported
	}
}

// HasFirstJobManager reports whether a pod runs a JobManager process that has never been restarted.
func HasFirstJobManager(cluster view.Cluster) bool {
	return slices.ContainsFunc(cluster.Pods, func(pod view.Pod) bool {
		running := pod.Started && !pod.Terminating
		return pod.JobManager && running && pod.Restarts == 0
	})
}
