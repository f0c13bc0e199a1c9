package driver

import (
	"strconv"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// sessionJob drives a FlinkSessionJob. All that it knows of the job comes from the cluster's
// JobManager, so while that does not answer the job is neither there nor gone.
type sessionJob struct{}

func (sessionJob) Traits() Traits {
	return Traits{RunsJob: true, OutlivesResource: true, Parts: "job", SnapshotNameOffset: 1}
}

func (s sessionJob) Track(j view.Job) (record.Record, []outcome.Event) {
	j.Record.Run = trackSubmission(j)
	if listed(j) {
		j.Record = fault.TrackTrouble(j, s.Working(j), false)
	}
	rec := &j.Record
	stopped := rec.Operation.Phase == v1beta1.PhaseStopped || j.Deployed.Suspended() && !rec.InOperation()
	neverSent := rec.Run.ID != "" && !rec.Run.MayHaveRun && rec.Run.Submission.JarID == ""
	switch {
	case listed(j) && (!stopped || !j.Seen.Flink.Job.State.Terminal()):
		rec.JobManager = v1beta1.JobManagerReady
	case j.Answered() && rec.JobManager == v1beta1.JobManagerNotReady && rec.Job.State == v1beta1.JobReconciling:
		// It may have run until just now, however long its cluster has been silent.
		rec.JobManager, rec.Job.UpdateTime = v1beta1.JobManagerMissing, strconv.FormatInt(j.Now.UnixMilli(), 10)
	case j.Answered(), stopped, neverSent, j.SessionCluster.Resource == nil && !rec.State.EverRan:
		rec.JobManager = v1beta1.JobManagerMissing
	default:
		rec.JobManager = v1beta1.JobManagerNotReady
	}
	return j.Record, nil
}

// listed reports whether the JobManager has the recorded job.
func listed(j view.Job) bool { return j.Seen.Flink != nil && j.Seen.Flink.Job != nil }

func (sessionJob) Serves(j view.Job) bool { return listed(j) }

func (sessionJob) Started(j view.Job) bool { return j.Record.Run.MayHaveRun }

func (sessionJob) Working(j view.Job) bool { return j.Record.Job.State == v1beta1.JobRunning }

func (sessionJob) NeedsLiveRead(j view.Job) bool { return fault.CheckpointsFailing(j) }

func (sessionJob) NotRunning(j view.Job) outcome.Outcome {
	switch pod := j.Seen.Cluster.SessionPod; {
	case !j.Answered():
		return awaitCluster(j)
	case j.Record.Operation.Phase == v1beta1.PhaseStarting:
		return outcome.Waiting(v1beta1.ReasonStarting, "It has yet to be submitted"+lastRefusal(j))
	case pod != nil && pod.Fault != view.Fault{}:
		return awaitClusterPod(j, *pod)
	case j.Record.Run.Failure != "":
		return fault.Failing(j)
	default:
		return outcome.Waitingf(fault.NotRunningReason(j), "Waiting for the job, which is %s", j.Record.Job.State)
	}
}

func (sessionJob) Missing(j view.Job) Loss {
	return Loss{Cause: "The session cluster no longer has the job", Quiet: true, OwnFault: !j.Record.Run.Ran}
}

func (sessionJob) WithSpec(resource v1beta1.JobResource, spec *v1beta1.FlinkDeploymentSpec) v1beta1.JobResource {
	job, _ := resource.DeepCopyObject().(*v1beta1.FlinkSessionJob)
	job.Spec.FlinkConfiguration = spec.FlinkConfiguration
	return job
}

func (sessionJob) NeedsUpgradeSlot(view.Job) bool { return false }

func (sessionJob) Deploy(j view.Job, spec *v1beta1.FlinkDeploymentSpec, generation int64) record.Record {
	j.Record.Deploy(spec, generation)
	j.Record.Session = j.SessionCluster.Name
	return j.Record
}

func (sessionJob) Drain(j view.Job, _ view.Target) (_ record.Record, _ action.Result, applies bool) {
	return j.Record, action.Result{}, false
}

func (sessionJob) KeepsHAData(view.Job, view.Target) bool { return false }

// OwnsExternalHAData is false, since all HA data is the session cluster's.
func (sessionJob) OwnsExternalHAData(view.Job) bool { return false }

func (sessionJob) DoesWithoutExternalHA(view.Job) bool { return true }

func (sessionJob) StartedUnrecorded(j view.Job) bool {
	return listed(j) && !j.Seen.Flink.Job.State.Terminal() && j.Seen.Flink.Job.State != v1beta1.JobCancelling
}
