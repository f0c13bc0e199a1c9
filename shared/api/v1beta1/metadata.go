package v1beta1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations that users set on a resource.
const (
	// AnnotationAllow lets one change pass the named rules: "rule,rule why it is meant".
	AnnotationAllow = "holdfast.dev/allow"
	// AnnotationRestoreFrom restarts a job, once, from "latest", "empty" or a path.
	AnnotationRestoreFrom = "holdfast.dev/restore-from"
	// AnnotationRecover is how holdfast recover asks for a restore, also from a value that is spent.
	AnnotationRecover = "holdfast.dev/recover"
	// AnnotationAbort gives up the change in progress, once for each value.
	AnnotationAbort = "holdfast.dev/abort"
	// AnnotationAssumeStopped declares pods dead, once for each value: "true" for those that
	// are terminating, or their names or UIDs, separated by commas.
	AnnotationAssumeStopped = "holdfast.dev/assume-stopped"
	// AnnotationSkipLookup lets a start go ahead though the job's history cannot be read or written. It only
	// counts if it is the resource's UID, so a copy in Git or in a backup does nothing on a new resource.
	AnnotationSkipLookup = "holdfast.dev/skip-lookup"
	// AnnotationPaused, while "true", stops all action but a deletion. Observation goes on.
	AnnotationPaused = "holdfast.dev/paused"
	// AnnotationHandBack, while "true", leaves the resource to the Apache operator.
	AnnotationHandBack = "holdfast.dev/hand-back"
	// AnnotationDeletionProtection, if "true", has admission refuse the resource's deletion.
	AnnotationDeletionProtection = "holdfast.dev/deletion-protection"
)

// Labels and annotations that Holdfast sets on what it creates.
const (
	// LabelOwnerUID is the UID of the resource that an object belongs to.
	LabelOwnerUID = "holdfast.dev/owner-uid"
	// LabelHelper marks a short-lived pod, and says what it is for.
	LabelHelper = "holdfast.dev/helper"
	// LabelHAData is "true" on an HA ConfigMap that has been given [LabelOwnerUID].
	LabelHAData = "holdfast.dev/ha-data"
	// LabelLastStatus is "true" on the ConfigMap that has the last status of a deleted resource.
	LabelLastStatus = "holdfast.dev/last-status"
	// AnnotationDeletedAt is on that ConfigMap, and says when the resource went.
	AnnotationDeletedAt = "holdfast.dev/deleted-at"
	// AnnotationRun is the [Run.ID] that an object was created for.
	AnnotationRun = "holdfast.dev/run"
	// AnnotationGuarded is "true" on a ConfigMap that holds the restore guard, and on the pods that have
	// been told of it. Until then it is [GuardedByPlugin] on a ConfigMap whose start works once.
	AnnotationGuarded = "holdfast.dev/restore-guard"
	// GuardedByPlugin is a value of [AnnotationGuarded].
	GuardedByPlugin = "plugin"
	// AnnotationReplicas is the number of TaskManagers that a standalone cluster was last given.
	AnnotationReplicas = "holdfast.dev/replicas"
	// AnnotationApplied lists what a resource set on its Ingress or its side, which is all that it may later remove.
	AnnotationApplied = "holdfast.dev/applied"
	// AnnotationGeneration is the generation that a JobManager was deployed at.
	AnnotationGeneration = "flinkdeployment.flink.apache.org/generation"
)

// The labels by which Flink finds the objects of a cluster, and their fixed values.
const (
	LabelApp       = "app"
	LabelComponent = "component"
	LabelType      = "type"

	ComponentJobManager  = "jobmanager"
	ComponentTaskManager = "taskmanager"
	ComponentIngress     = "ingress"
	TypeNative           = "flink-native-kubernetes"
	TypeStandalone       = "flink-standalone-kubernetes"
)

// Type returns the value of [LabelType] on a cluster in this mode. HA data has [TypeNative] in both.
func (m DeploymentMode) Type() string {
	if m == DeploymentModeStandalone {
		return TypeStandalone
	}
	return TypeNative
}

// The values of [LabelHelper].
const (
	HelperPull   = "pull"
	HelperLookup = "lookup"
)

// MainContainer is the container of a pod template that runs Flink.
const MainContainer = "flink-main-container"

// FlinkDeploymentFinalizer is the Apache operator's name, so that either can release it.
const FlinkDeploymentFinalizer = "flinkdeployments.flink.apache.org/finalizer"

// IsPaused reports whether [AnnotationPaused] is on.
func IsPaused(obj metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(obj.GetAnnotations()[AnnotationPaused]), "true")
}

// LabelAdopt says whether Holdfast may take a resource over from the Apache operator. It is a
// label, so that that operator's selector can leave the resource out.
const LabelAdopt = "holdfast.dev/adopt"

// IsHandedBack reports whether [AnnotationHandBack] is on.
func IsHandedBack(obj metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(obj.GetAnnotations()[AnnotationHandBack]), "true")
}

// LabelCanary marks a resource that only probes the operator's health.
const LabelCanary = "flink.apache.org/canary"

// IsCanary reports whether obj is a canary, which needs no spec and is never deployed.
func IsCanary(obj metav1.Object) bool {
	return strings.EqualFold(obj.GetLabels()[LabelCanary], "true")
}
