package driver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

func (c cluster) Track(j view.Job) (record.Record, []outcome.Event) {
	if c.Serves(j) {
		j.Record = fault.TrackTrouble(j, Of(j.Subject).Working(j), fault.ShortOfPods(j))
		j.Record.Run.RestPort = restPort(j)
	}
	j.Record.JobManager = jobManagerStatus(j)
	j.Record.Run.FailedStarts, j.Record.PluginFault = countFailedStarts(j), c.trackPluginFault(j)
	j.Record.Run.MayHaveRun = j.Record.Run.MayHaveRun || mayHaveRun(j)
	return trackObjects(j)
}

// restPort remembers the port that a JobManager on its node's network has picked. The JobManager writes that port
// into its Service only as it starts, so a Service that is made again has to be given it.
func restPort(j view.Job) int32 {
	if j.Deployed.Enabled(flinkconf.HostNetwork) && isNative(j) {
		return cmp.Or(j.Seen.Cluster.RestPort, j.Record.Run.RestPort)
	}
	return j.Record.Run.RestPort
}

func isNative(j view.Job) bool {
	return j.Deployed.Spec.DeploymentMode() == v1beta1.DeploymentModeNative
}

func jobManagerStatus(j view.Job) v1beta1.JobManagerDeploymentStatus {
	seen, report := j.Seen.Cluster, j.Seen.Flink
	switch {
	case seen.Deployment == nil, !seen.Deployment.Ours:
		return v1beta1.JobManagerMissing
	case j.Answered() && !report.GuardTripped:
		return v1beta1.JobManagerReady
	case report != nil && GuardTripped(j):
		return v1beta1.JobManagerError // Flink 2.3 stays up. An older one is ready and silent between two crashes.
	case report != nil:
		return v1beta1.JobManagerNotReady
	case seen.Serves(&j.Record) && fault.JobManagerFailing(j):
		return v1beta1.JobManagerError
	default:
		return v1beta1.JobManagerDeploying
	}
}

// GuardTripped reports whether the JobManager has restarted with nothing to restore from.
func GuardTripped(j view.Job) bool {
	if report := j.Seen.Flink; report != nil && report.GuardTripped {
		return true
	}
	crashed := func(pod view.Pod) bool { return pod.JobManager && pod.Crash != view.Fault{} }
	return Refuses(j) && j.Seen.HA.Presence == plan.Absent &&
		slices.ContainsFunc(j.Seen.Cluster.Pods, crashed)
}

// mayHaveRun reports whether the recorded run has a TaskManager, or may have had one unseen.
func mayHaveRun(j view.Job) bool {
	// This also holds while the Deployment is removed, since a JobManager works on until it has gone.
	if d := j.Seen.Cluster.Deployment; d != nil {
		// Standalone TaskManagers are made unasked, so there it takes one that has come up.
		counts := func(pod view.Pod) bool { return !pod.JobManager && (isNative(j) || !pod.Waiting) }
		// After a refusal there is no TaskManager to tell of the run before it.
		unseen := j.Record.Run.Plugin == v1beta1.PluginGuarding && j.Seen.Live && hadEarlierJobManager(j, d)
		return d.Ours && d.Run == j.Record.Run.ID && (unseen || slices.ContainsFunc(j.Seen.Cluster.Pods, counts))
	}
	// Someone else has deleted it, and with it all signs.
	shouldRun := !j.Record.InOperation() && !j.Deployed.Suspended() && !j.Record.Job.State.Terminal()
	return j.Seen.Live && shouldRun
}

// trackObjects remembers the JobManagers' names and the HA ConfigMap, and says which objects are passed over.
func trackObjects(j view.Job) (_ record.Record, events []outcome.Event) {
	if !j.Seen.Live {
		return j.Record, nil // The cache has only what still has our label.
	}
	run := &j.Record.Run
	run.JobManagers = JobManagerNames(j)

	_, others := j.Seen.Cluster.ByOwner()
	passedOver := outcome.Shorten(view.Names(others), outcome.MaxQuoted)
	if passedOver != run.PassedOver && passedOver != "" {
		events = append(events, outcome.Note(outcome.EventPassedOver, fmt.Sprintf(
			"Passed over, as neither their owner nor their label %s is this resource: %s",
			v1beta1.LabelOwnerUID, passedOver)))
	}
	run.PassedOver = passedOver

	unstamped := slices.ContainsFunc(j.Seen.HAObjects, func(o view.Object) bool { return o.Mislabelled != nil })
	if Of(j.Subject).Working(j) && !unstamped && j.Seen.ClusterHA != "" {
		run.HAConfigMap = j.Seen.ClusterHA
	}
	return j.Record, events
}

// JobManagerNames returns the names of the recorded run's JobManager pods.
func JobManagerNames(j view.Job) (names []string) {
	for _, pod := range j.Seen.Cluster.Pods {
		if pod.JobManager && pod.Ours && pod.Run == j.Record.Run.ID {
			names = append(names, pod.Name)
		}
	}
	return names
}

func (cluster) NotRunning(j view.Job) outcome.Outcome {
	if d := j.Seen.Cluster.Deployment; d != nil && d.Replicas == 0 {
		return outcome.Stallf(v1beta1.ReasonClusterMissing,
			"%s has been scaled to 0 from outside. Scale it back; to stop a job, use spec.job.state", d)
	}
	if trouble := fault.OfCluster(j); !trouble.IsZero() {
		return trouble
	}
	reason, grace := fault.NotRunningReason(j), j.Deployed.Job.GracePeriod
	readyForLong := slices.ContainsFunc(j.Seen.Cluster.Pods, func(pod view.Pod) bool {
		return pod.JobManager && pod.Ready && j.Now.Sub(pod.ReadyChanged) >= grace
	})
	switch report := j.Seen.Flink; {
	case report == nil:
		return outcome.Waiting(reason, "Waiting for the JobManager to become ready")
	case report.Err != nil && readyForLong && j.StateAge() >= grace:
		return fault.Silent(j, report.Err)
	case report.Err != nil:
		return fault.AwaitingAnswer(j, report.Err)
	case report.Job == nil && readyForLong:
		// With HA, a JobManager does not submit a job that ended under the one before it.
		return outcome.Stallf(v1beta1.ReasonJobFailed, "The JobManager has been ready for over %s and has no job. "+
			"The job may have ended under an earlier JobManager, or its main() may hang: the log tells. "+
			"Correct the spec, or change spec.restartNonce to start it again", grace)
	case report.Job == nil:
		return outcome.Waiting(reason, "Waiting for the JobManager to submit the job")
	case j.Record.Run.Failure != "":
		return fault.Failing(j)
	default:
		return outcome.Waitingf(reason, "Waiting for the job, which is %s", report.Job.State)
	}
}
