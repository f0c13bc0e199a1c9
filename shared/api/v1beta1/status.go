package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Outcome is the part of a status that every kind has, in the form that kstatus reads.
type Outcome struct {
	// ObservedGeneration is the generation that the conditions speak of, accepted or not.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled, and for a FlinkDeployment also Running.
	// The message of Stalled says what to do.
	Conditions []metav1.Condition `json:"conditions,omitzero"`

	// Error is the present fault, if there is one.
	Error string `json:"error,omitempty"`
}

// JobResourceStatus is the part of a status that applications and session jobs share.
type JobResourceStatus struct {
	Outcome `json:",inline"`

	// JobStatus is the job as Flink last reported it.
	JobStatus JobStatus `json:"jobStatus,omitzero"`

	// LifecycleState sums up the resource in one word.
	LifecycleState LifecycleState `json:"lifecycleState,omitempty"`

	// ReconciliationStatus holds the deployed spec, in the Apache operator's format.
	ReconciliationStatus ReconciliationStatus `json:"reconciliationStatus,omitzero"`

	// Deployed is what the deployed spec asked for, and what it used up.
	Deployed *Deployed `json:"deployed,omitempty"`

	// Run is the latest start of the job.
	Run Run `json:"run,omitzero"`

	// State says where the job's newest state is.
	State State `json:"state,omitzero"`

	// History is where the resource stands in its job's history.
	History History `json:"history,omitzero"`

	// PluginFault is the latest image in which the plugin did not load.
	PluginFault PluginFault `json:"pluginFault,omitzero"`

	// Operation is the change in progress. It is written before each action that cannot be undone.
	Operation *Operation `json:"operation,omitempty"`

	// Preflight is the pull of a new spec's images, while the deployed job runs on.
	Preflight HelperRequest `json:"preflight,omitzero"`

	// Lookup is the latest search of the job's storage.
	Lookup HelperRequest `json:"lookup,omitzero"`

	// PathCheck is the check of a path that the user has named, before the job's state is given up for it.
	PathCheck HelperRequest `json:"pathCheck,omitzero"`

	// FolderCheck is the trial of a new spec's checkpoint folder, while the deployed job runs on.
	FolderCheck HelperRequest `json:"folderCheck,omitzero"`

	// RestorePoints are the latest savepoints and checkpoints that the job has stopped at, newest first.
	// One that Flink or Holdfast may have deleted is dropped.
	RestorePoints []RestorePoint `json:"restorePoints,omitzero"`

	// ProbedAt is when a canary was last reconciled.
	ProbedAt metav1.Time `json:"probedAt,omitzero"`

	// Autoscaler is what the autoscaler has decided.
	Autoscaler AutoscalerStatus `json:"autoscaler,omitzero"`

	// Snapshots is what the job remembers of its trigger nonces and its snapshots.
	Snapshots Snapshots `json:"snapshots,omitzero"`
}

// FlinkDeploymentStatus is the status of a FlinkDeployment.
type FlinkDeploymentStatus struct {
	JobResourceStatus `json:",inline"`

	// JobManagerDeploymentStatus is the health of the JobManager.
	JobManagerDeploymentStatus JobManagerDeploymentStatus `json:"jobManagerDeploymentStatus,omitempty"`

	// ClusterInfo has Flink's version and revision, and the cluster's total CPU and memory.
	ClusterInfo map[string]string `json:"clusterInfo,omitzero"`

	// TaskManager backs the scale subresource.
	TaskManager *TaskManagerInfo `json:"taskManager,omitempty"`
}

// TaskManagerInfo describes the TaskManagers that the deployed spec calls for.
type TaskManagerInfo struct {
	// LabelSelector finds their pods.
	LabelSelector string `json:"labelSelector"`
	// Replicas is their number.
	Replicas int64 `json:"replicas"`
}

// ReconciliationStatus holds the deployed spec, in the Apache operator's format.
type ReconciliationStatus struct {
	// State is UPGRADING or ROLLING_BACK while an operation is in progress, and then DEPLOYED or ROLLED_BACK.
	State ReconciliationState `json:"state,omitempty"`

	// ReconciliationTimestamp is when a spec was last recorded, in milliseconds since the epoch.
	ReconciliationTimestamp int64 `json:"reconciliationTimestamp,omitempty"`

	// LastReconciledSpec is the deployed spec, as JSON. Its job.upgradeMode is the way
	// that state was last carried; the user's own is deployed.upgradeMode.
	LastReconciledSpec string `json:"lastReconciledSpec,omitempty"`

	// LastStableSpec is the last spec that was seen to work, in the same format.
	LastStableSpec string `json:"lastStableSpec,omitempty"`
}

// ReconciliationState is whether the deployed spec is in effect.
//
// +kubebuilder:validation:Enum=DEPLOYED;ROLLED_BACK;ROLLING_BACK;UPGRADING
type ReconciliationState string

// The values of ReconciliationState.
const (
	ReconciliationDeployed    ReconciliationState = "DEPLOYED"
	ReconciliationUpgrading   ReconciliationState = "UPGRADING"
	ReconciliationRollingBack ReconciliationState = "ROLLING_BACK"
	ReconciliationRolledBack  ReconciliationState = "ROLLED_BACK"
)

// LifecycleState sums up a resource in one word.
//
// +kubebuilder:validation:Enum=CREATED;DELETED;DELETING;DEPLOYED;FAILED;ROLLED_BACK;ROLLING_BACK;STABLE;SUSPENDED;UPGRADING
type LifecycleState string

// The values of LifecycleState.
const (
	LifecycleCreated     LifecycleState = "CREATED"
	LifecycleSuspended   LifecycleState = "SUSPENDED"
	LifecycleUpgrading   LifecycleState = "UPGRADING"
	LifecycleDeployed    LifecycleState = "DEPLOYED"
	LifecycleStable      LifecycleState = "STABLE"
	LifecycleRollingBack LifecycleState = "ROLLING_BACK"
	LifecycleRolledBack  LifecycleState = "ROLLED_BACK"
	LifecycleFailed      LifecycleState = "FAILED"
	LifecycleDeleting    LifecycleState = "DELETING"
	LifecycleDeleted     LifecycleState = "DELETED"
)

// JobManagerDeploymentStatus is the health of a JobManager.
//
// +kubebuilder:validation:Enum=DEPLOYED_NOT_READY;DEPLOYING;ERROR;MISSING;READY
type JobManagerDeploymentStatus string

// The values of JobManagerDeploymentStatus.
const (
	// JobManagerReady answers over REST.
	JobManagerReady JobManagerDeploymentStatus = "READY"
	// JobManagerNotReady has a ready pod, and does not answer.
	JobManagerNotReady JobManagerDeploymentStatus = "DEPLOYED_NOT_READY"
	// JobManagerDeploying has no ready pod.
	JobManagerDeploying JobManagerDeploymentStatus = "DEPLOYING"
	// JobManagerError has no ready pod, for a known cause.
	JobManagerError JobManagerDeploymentStatus = "ERROR"
	// JobManagerMissing has no Deployment.
	JobManagerMissing JobManagerDeploymentStatus = "MISSING"
)
