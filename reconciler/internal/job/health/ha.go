package health

import (
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// LostHAData reports whether a job has state that its HA data no longer leads to. Its checkpoints
// then fail, and its next JobManager may use the restore path in its stored graph, past the guard.
func LostHAData(j view.Job) bool {
	if j.Deployed == nil || j.Deployed.HA() == flinkconf.HANone || !driver.Refuses(j) {
		return false
	}
	f := j.Facts()
	// A stop with a savepoint counts as progress even if the job has no checkpoint.
	hadData := f.State.Checkpoint.ID > 0 || j.Record.Run.Source == v1beta1.SourceHAData || f.Cluster == plan.ClusterDown
	needsData := f.State.Progress != v1beta1.ProgressNone && f.Cluster != plan.ClusterEnded
	return hadData && needsData && f.HA == plan.Absent
}

// CannotCheckpoint reports whether a job has lost its HA ConfigMap before it had a checkpoint to
// put there, or a session job at any time. It then never completes one.
func CannotCheckpoint(j view.Job) bool {
	if j.Deployed == nil || j.Record.Job.State != v1beta1.JobRunning {
		return false
	}
	hasConfigMap := slices.ContainsFunc(j.Seen.HAObjects, func(o view.Object) bool { return o.UID != j.Seen.ClusterHA })
	lost := j.Deployed.HA() == flinkconf.HAKubernetes && j.Seen.HA.Presence == plan.Absent && !hasConfigMap
	return (lost || j.Seen.SessionHALost) && fault.CheckpointsFailing(j)
}

// lostClusterHA reports whether the stored job graph is gone. The JobManager then submits the
// job anew, and the TaskManagers that outlived it refuse that for ever.
func lostClusterHA(j view.Job) bool {
	known := j.Record.Run.HAConfigMap
	gone := known != "" && j.Seen.HA.Presence != plan.Unknown && j.Seen.ClusterHA != known
	return gone && driver.Of(j.Subject).Traits().RunsJob && j.Record.Job.State != v1beta1.JobRunning
}

// lostJobManager reports whether the one process that had a job without HA has ended. The
// guard keeps its successors from starting the job.
func lostJobManager(j view.Job) bool {
	if !driver.Refuses(j) || j.Deployed.HA() != flinkconf.HANone {
		return false
	}
	down := j.Seen.Cluster.Deployment.Replicas > 0 && j.Facts().Cluster == plan.ClusterDown
	return down && (j.Seen.Flink != nil || !state.HasFirstJobManager(j.Seen.Cluster))
}
