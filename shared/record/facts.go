package record

import (
	"errors"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// Facts returns what follows from the record and the job's HA data. Admission and the
// reconciler both come here, so they differ only in how fresh their record is.
func (r *Record) Facts(ha plan.HAData) plan.Facts {
	f := plan.Facts{
		Cluster: r.cluster(), HA: ha.Presence, State: r.State, Ran: r.Run.Ran, MayHaveRun: r.Run.MayHaveRun,
		Rigid: r.Run.Scaling.Refused,
	}
	// A JobManager that has gone back fills its HA data again, with older state than the job has reached.
	if ha.Presence == plan.Present && (ha.CheckpointID < r.State.Checkpoint.ID || r.State.Rewound) {
		f.HA = plan.Absent
	}
	if f.State.Progress == v1beta1.ProgressPossible && ha.NewerThan(f.State.Base) {
		f.State.Progress = v1beta1.ProgressCheckpointed
	}
	return f
}

func (r *Record) cluster() plan.Cluster {
	switch {
	case r.JobManager == v1beta1.JobManagerMissing, r.JobManager == "":
		return plan.ClusterAbsent
	case r.Job.State.Terminal():
		return plan.ClusterEnded
	case r.JobManager == v1beta1.JobManagerNotReady:
		return plan.ClusterUnreachable
	case r.JobManager != v1beta1.JobManagerReady, r.Job.State == v1beta1.JobReconciling, r.Job.State == "":
		return plan.ClusterDown
	case r.Job.State == v1beta1.JobRunning:
		return plan.ClusterRunning
	default:
		return plan.ClusterUnhealthy
	}
}

// ExternalHAData returns the HA data that the reconciler last read in a store outside Kubernetes.
func (r *Record) ExternalHAData(store flinkconf.ExternalHA) plan.HAData {
	switch known := r.Run.InZooKeeper; {
	case r.Job.JobID == "", known != nil && !*known:
		return plan.HAData{Presence: plan.Absent}
	case known == nil:
		return plan.HAData{
			Presence: plan.Unknown,
			Err:      errors.New("the reconciler has not been able to read " + store.Name),
		}
	default:
		return plan.HAData{Presence: plan.Present, CheckpointID: r.State.Checkpoint.ID}
	}
}

// KeepsStateOnCluster reports whether a session job is stateful and may be running, or about to be.
func (r *Record) KeepsStateOnCluster() bool {
	switch phase := r.Operation.Phase; {
	case !r.KeepsState():
		return false
	case phase == v1beta1.PhaseStarting, r.Run.Submission.JarID != "":
		return true
	default:
		return r.JobManager != v1beta1.JobManagerMissing &&
			(phase == v1beta1.PhaseTearingDown || !r.Job.State.Terminal())
	}
}
