package view

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Observation is what was seen of a cluster.
type Observation struct {
	Cluster Cluster
	// Flink is nil if there was no ready JobManager to ask.
	Flink *Report
	HA    plan.HAData
	// HAObjects are the HA ConfigMaps of the cluster and its job, whatever they hold.
	HAObjects []Object
	// ClusterHA is the UID of the one among them that is the cluster's, if there is one.
	ClusterHA types.UID
	// SessionHALost is set if a session job has had checkpoints fail, and its HA ConfigMap is gone.
	SessionHALost bool
	// PriorHA is the HA data that earlier resources of this name have left. It is only searched
	// for before the first start.
	PriorHA []PriorHA
	// LastStatus is that of a deleted resource of this name, or nil. It is only read until the first start.
	LastStatus *history.LastStatus
	// InExternalHA reports that an HA store outside Kubernetes has data of the cluster, whatever it holds.
	InExternalHA bool
	// SessionJobs are a session cluster's FlinkSessionJobs.
	SessionJobs []SessionJob
	// Jars and Work are a session job's: the jars on its cluster, and what is done for it in the background.
	Jars Jars
	Work map[string]jar.Work
	// Live reports that nothing came from the cache, and that HA data was read.
	Live bool
}

// PriorHA is the HA ConfigMap of a job that an earlier resource ran.
type PriorHA struct {
	Object
	JobID v1beta1.JobID
	Data  plan.HAData
}

// Report is what a JobManager said.
type Report struct {
	// Err is why it did not answer in full. The rest is then empty, since half an answer
	// would pass for a whole one.
	Err error
	// Jobs are all that the JobManager has, and Job the recorded one among them, or nil.
	// If main() may run several, Job is the one that stands for them all.
	Jobs []flink.Job
	Job  *flink.Job
	// BetweenJobs reports that Job has finished, and is given as running because main() goes on.
	BetweenJobs bool
	// Dropped reports that a new JobManager has not taken the recorded job up again, and never will.
	// Job is then the one that runs in its place, if any does.
	Dropped bool
	// GuardTripped reports that the restore guard has kept this JobManager from starting the job.
	GuardTripped bool
	// Checkpoints is nil if they were not asked for.
	Checkpoints *flink.Checkpoints
	// Checkpointing is asked for once in each run, when the job is first seen running.
	Checkpointing *v1beta1.Checkpointing
	// Trigger is the operation's savepoint.
	Trigger flink.Trigger
	// Failure is the cause of a job that has failed or is restarting.
	Failure string
	// Exceptions is nil unless the job's history of them was read.
	Exceptions *Exceptions
	// Restarts is the job's count of them, if the health check is on and Flink has it.
	Restarts *int64
	// Vertices are asked for once in each run, when the job is first seen running.
	Vertices flink.Vertices
	// Parallelism is nil unless it is to be compared with the job's overrides.
	Parallelism *Parallelism
	// Build is zero if it was not asked for.
	Build flink.Build
}

// Exceptions is a reading of a job's history of exceptions.
type Exceptions struct {
	// Latest has the newest first.
	Latest []flink.Exception
}

// Parallelism is what a running job's vertices have, and what its scheduler is to give them.
type Parallelism struct {
	Vertices flink.Vertices
	// Requirements is nil if the job takes none, or Flink did not say.
	Requirements flink.Requirements
}

// SessionJob is a FlinkSessionJob that names a session cluster.
type SessionJob struct {
	Resource *v1beta1.FlinkSessionJob
	// Record is empty unless Holdfast has deployed the job, and to this cluster.
	Record record.Record
}

// Jars is the jars that a session cluster has.
type Jars struct {
	List []flink.Jar
	// Err is why they are not known.
	Err error
}

// Snapshots is what there is to know of a job's snapshots.
type Snapshots struct {
	// Resources come from the cache, and must not be edited.
	Resources []v1beta1.FlinkStateSnapshot
	// Savepoint, Checkpoint and Disposal are the requests that the job's status tracks. Each
	// is nil if there is none, or no answer.
	Savepoint, Checkpoint, Disposal *flink.Trigger
}
