package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Operation is a change in progress. It is stored before each action that cannot be
// undone, so that a reconciler killed at any point can be resumed by another.
type Operation struct {
	// Type is what set it off.
	Type OperationType `json:"type,omitempty"`

	// Phase is how far it has come.
	Phase Phase `json:"phase,omitempty"`

	// StartedAt is when it began. For a deletion, the time that its look-up pod has waited for a slot is added.
	StartedAt metav1.Time `json:"startedAt,omitzero"`

	// Generation is the generation of the spec that it leads to. If a later spec is refused,
	// it leads back to the deployed one.
	Generation int64 `json:"generation,omitempty"`

	// Allow is the value of holdfast.dev/allow that let the spec pass.
	Allow string `json:"allow,omitempty"`

	// RestoreFrom is the value of holdfast.dev/restore-from that it carries out.
	RestoreFrom string `json:"restoreFrom,omitempty"`

	// CurrentFor is the resource's UID, once it is known that the job has not run elsewhere since this status
	// was written. A copy of the status, as from a backup, is on a resource with another UID.
	CurrentFor types.UID `json:"currentFor,omitempty"`

	// TriggerID identifies the stop with a savepoint, so that it is taken once however
	// often it is asked for.
	TriggerID string `json:"triggerId,omitempty"`

	// TriggeredAt is when that id was chosen.
	TriggeredAt metav1.Time `json:"triggeredAt,omitzero"`

	// SavepointFailures tells of stops with a savepoint that failed.
	SavepointFailures Failures `json:"savepointFailures,omitzero"`
}

// Failures sums up the failed attempts at one thing.
type Failures struct {
	// Count is their number.
	Count int64 `json:"count,omitempty"`
	// LastTime is when the last was seen.
	LastTime metav1.Time `json:"lastTime,omitzero"`
	// LastCause is why it failed.
	LastCause string `json:"lastCause,omitempty"`
}

// OperationType is what set an operation off.
//
// +kubebuilder:validation:Enum=Deploy;Upgrade;Suspend;Resume;Redeploy;Restore;Recover;Rollback;Delete
type OperationType string

// The values of OperationType.
const (
	OperationDeploy   OperationType = "Deploy"
	OperationUpgrade  OperationType = "Upgrade"
	OperationSuspend  OperationType = "Suspend"
	OperationResume   OperationType = "Resume"
	OperationRedeploy OperationType = "Redeploy"
	OperationRestore  OperationType = "Restore"
	OperationRecover  OperationType = "Recover"
	OperationRollback OperationType = "Rollback"
	OperationDelete   OperationType = "Delete"
)

// Phase is how far an operation has come.
//
// +kubebuilder:validation:Enum=Pending;Savepointing;Cancelling;TearingDown;Stopped;Starting
type Phase string

// The phases, in order. An operation passes through those that it needs.
const (
	// PhasePending has done nothing to the job, and can be dropped.
	PhasePending Phase = "Pending"
	// PhaseSavepointing stops the job with a savepoint.
	PhaseSavepointing Phase = "Savepointing"
	// PhaseCancelling cancels the job, and records its retained checkpoint.
	PhaseCancelling Phase = "Cancelling"
	// PhaseTearingDown removes the cluster, and waits until its last pod is gone.
	PhaseTearingDown Phase = "TearingDown"
	// PhaseStopped settles where state comes from next, and removes HA data that is outdated.
	PhaseStopped Phase = "Stopped"
	// PhaseStarting creates the new cluster.
	PhaseStarting Phase = "Starting"
)

// Phases returns all phases, in order.
func Phases() []Phase {
	return []Phase{PhasePending, PhaseSavepointing, PhaseCancelling, PhaseTearingDown, PhaseStopped, PhaseStarting}
}
