package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RunAdopted is the [Run.ID] of objects that the Apache operator made.
const RunAdopted = "adopted"

// Run is one start of a job.
type Run struct {
	// ID is new for each start, and is on each object created for it.
	ID string `json:"id,omitempty"`

	// StartedAt is when it was recorded.
	StartedAt metav1.Time `json:"startedAt,omitzero"`

	// Source is where its state came from.
	Source StateSource `json:"source,omitempty"`

	// Defaults are the options that it was started with and that its spec does not set, as JSON. It is judged by
	// them, and not by the operator's present file. They are only those that Holdfast reads, without credentials.
	Defaults RunDefaults `json:"defaults,omitempty"`

	// Script is a digest of the SQL that it was started with, if that is in its arguments or in a ConfigMap.
	Script string `json:"script,omitempty"`

	// Adopted is true if it was taken over from the Apache operator.
	Adopted bool `json:"adopted,omitempty"`
	// Ran is true once its job has been seen running.
	Ran bool `json:"ran,omitempty"`

	// MayHaveRun is true once it has been seen running or with a TaskManager. Until then it
	// is taken to have written no state.
	MayHaveRun bool `json:"mayHaveRun,omitempty"`

	// Guarded is true while the restore guard is on: a JobManager that restarts without HA
	// data then fails, where it would have replayed from the start.
	Guarded bool `json:"guarded,omitempty"`

	// Plugin is what Holdfast's plugin does in its JobManager. It is absent if the JobManager has none.
	Plugin PluginState `json:"plugin,omitempty"`
	// PluginRecord names the record that the plugin writes for it in the job's history.
	PluginRecord string `json:"pluginRecord,omitempty"`
	// WithoutPlugin is why its job cannot have the plugin, if it is meant to.
	WithoutPlugin string `json:"withoutPlugin,omitempty"`

	// FailedStarts is how many of its first JobManagers, with none missed, were seen to fail before they had the job.
	// It is only counted with the plugin.
	FailedStarts int64 `json:"failedStarts,omitempty"`

	// Rewound is true if Flink took the job back to older state, and that could not be undone.
	Rewound bool `json:"rewound,omitempty"`

	// StopAborted is true if a stop with a savepoint was given up, which Flink may still complete.
	StopAborted bool `json:"stopAborted,omitempty"`

	// Retries is how many failed runs in a row came before it.
	Retries int64 `json:"retries,omitempty"`

	// Failure is the root exception of its job, if that has failed or is failing over.
	Failure string `json:"failure,omitempty"`

	// LastException is the root exception of its job's latest failover, until the release is stable.
	LastException string `json:"lastException,omitempty"`

	// FailedAgainAt is when its job last failed, if that was soon after the failure before. It is
	// cleared by a checkpoint, or once the job keeps running. It is in milliseconds since the epoch.
	FailedAgainAt int64 `json:"failedAgainAt,omitempty"`

	// Changelog is true if it was started for a job with changelog state, which Flink cannot restore under NO_CLAIM.
	Changelog bool `json:"changelog,omitempty"`

	// MayRunSeveralJobs is true if its main() may submit more than one job. jobStatus is then about the current one.
	MayRunSeveralJobs bool `json:"mayRunSeveralJobs,omitempty"`
	// Jobs is how many jobs its main() has submitted, if that is more than one.
	Jobs int64 `json:"jobs,omitempty"`

	// Checkpointing is how its job takes checkpoints, as Flink reports it. It is absent until that is known.
	Checkpointing *Checkpointing `json:"checkpointing,omitempty"`

	// Exceptions is how far its job's history of exceptions has become events.
	Exceptions ExceptionMark `json:"exceptions,omitzero"`

	// Trouble is a fault of its pods that may still pass.
	Trouble Trouble `json:"trouble,omitzero"`

	// Crashes is how often its containers have been restarted.
	Crashes int64 `json:"crashes,omitempty"`

	// Restarts is the health check's baseline of the job's own restarts.
	Restarts Sample `json:"restarts,omitzero"`

	// Scaling is how its vertices compare with pipeline.jobvertex-parallelism-overrides.
	Scaling Scaling `json:"scaling,omitzero"`

	// JobManagers are the names of its JobManager pods, by which they are found if they lose their labels.
	JobManagers []string `json:"jobManagers,omitzero"`

	// RestPort is the port that its JobManager has picked for the REST API, if it is on the host's network.
	RestPort int32 `json:"restPort,omitempty"`

	// AssumedStopped are the pods that holdfast.dev/assume-stopped has declared dead.
	AssumedStopped []types.UID `json:"assumedStopped,omitzero"`

	// PassedOver names the pods that have the cluster's labels and are not its own.
	PassedOver string `json:"passedOver,omitempty"`

	// HAConfigMap is the UID of the cluster's HA ConfigMap. Another one means that it was lost.
	HAConfigMap types.UID `json:"haConfigMap,omitempty"`
	// InZooKeeper is whether ZooKeeper had a checkpoint of its job, when it was last read. It
	// is absent if that is not known. Admission goes by it.
	InZooKeeper *bool `json:"inZooKeeper,omitempty"`
	// ZooKeeperRoot is the high-availability.zookeeper.path.root that its cluster was given.
	ZooKeeperRoot string `json:"zooKeeperRoot,omitempty"`
	// Submission is a session job's way onto its cluster.
	Submission Submission `json:"submission,omitzero"`
}

// PluginState is what the plugin does when Flink asks it where a job starts.
type PluginState string

// The values of PluginState.
const (
	// PluginGuarding answers the first JobManager, and refuses any later one.
	PluginGuarding PluginState = "Guarding"
	// PluginOpen answers each, as the job has become stateless or is being handed back.
	PluginOpen PluginState = "Open"
)

// Checkpointing is a running job's own checkpoint settings, which its code may have changed.
type Checkpointing struct {
	// PeriodSeconds is the interval between checkpoints, or the minimum pause if that is longer.
	// It is absent if they are off.
	PeriodSeconds int64 `json:"periodSeconds,omitempty"`
	// TimeoutSeconds is how long one may take.
	TimeoutSeconds int64 `json:"timeoutSeconds,omitempty"`
	// Retention says when the last one outlives the job. It is absent if they are off.
	Retention CheckpointRetention `json:"retention,omitempty"`
	// TolerableFailures is how many may fail in a row before the job fails over.
	TolerableFailures int64 `json:"tolerableFailures,omitempty"`
	// Backend is the state backend: hashmap, rocksdb, forst or custom.
	Backend string `json:"backend,omitempty"`
	// Changelog is true if the job has changelog state.
	Changelog bool `json:"changelog,omitempty"`
	// Batch is true if it is a batch job, which neither takes nor restores checkpoints.
	Batch bool `json:"batch,omitempty"`
}

// Submission is the request that runs a session job.
type Submission struct {
	// JarID is the uploaded jar, while a request to run it may be under way. It is stored before that is sent.
	JarID string `json:"jarId,omitempty"`
	// SentAt is when that request was sent.
	SentAt metav1.Time `json:"sentAt,omitzero"`
	// WitnessID is an empty jar on the same JobManager, while the request is withdrawn by deleting its own jar.
	WitnessID string `json:"witnessId,omitempty"`
	// WithdrawnAt is when the request's own jar was first seen to be gone.
	WithdrawnAt metav1.Time `json:"withdrawnAt,omitzero"`
	// Withdrawals is how many requests of this start were withdrawn.
	Withdrawals int64 `json:"withdrawals,omitempty"`
	// Refusals tells of the requests that Flink refused.
	Refusals Failures `json:"refusals,omitzero"`
}

// ExceptionMark is a place in a job's history. Its times are Flink's, in milliseconds since the epoch.
type ExceptionMark struct {
	// Modified is when the job's tasks had last changed as the history was read.
	// Until they change again, it has nothing new.
	Modified int64 `json:"modified,omitempty"`
	// Reported is the time of the newest exception that is dealt with.
	Reported int64 `json:"reported,omitempty"`
}

// Trouble is a fault that is not reported until it has lasted for the grace period.
type Trouble struct {
	// Since is when it was first seen.
	Since metav1.Time `json:"since,omitzero"`
	// Reason is Kubernetes' latest word for it, such as ImagePullBackOff, if there has been one.
	Reason string `json:"reason,omitempty"`
	// Exit is how a TaskManager was last seen to end. Flink removes such a pod at once.
	Exit string `json:"exit,omitempty"`
	// Crash is how a JobManager failed to start the job, if the plugin then refuses the next.
	Crash string `json:"crash,omitempty"`
}

// Sample is a reading of a counter.
type Sample struct {
	// Count is its value.
	Count int64 `json:"count,omitempty"`
	// Time is when it was read.
	Time metav1.Time `json:"time,omitzero"`
}

// HelperRequest is a question that a short-lived pod is to answer.
type HelperRequest struct {
	// Subject is a digest of the question. Another one starts it afresh.
	Subject string `json:"subject,omitempty"`
	// Since is when it was first asked, plus the time that it has waited for slots to run a pod.
	Since metav1.Time `json:"since,omitzero"`
	// QueuedAt is when it began to wait for such a slot, while it waits.
	QueuedAt metav1.Time `json:"queuedAt,omitzero"`
	// Pod is the pod of the present attempt. It is stored before the pod is created.
	Pod string `json:"pod,omitempty"`
	// PodSince is when that attempt began.
	PodSince metav1.Time `json:"podSince,omitzero"`
	// Refusal is why the API server has refused that pod, if it has.
	Refusal string `json:"refusal,omitempty"`
	// Failures tells of the attempts that gave no answer.
	Failures Failures `json:"failures,omitzero"`
	// ThroughFlink is true if the next attempt is to reach storage through the file systems in the job's image.
	ThroughFlink bool `json:"throughFlink,omitempty"`
	// Fault is what last kept its pod from starting.
	Fault string `json:"fault,omitempty"`
	// Path is the savepoint or checkpoint that it is about, if any.
	Path string `json:"path,omitempty"`
	// Done is true once it is answered or given up.
	Done bool `json:"done,omitempty"`
}
