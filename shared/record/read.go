package record

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Read returns what a stored resource's status says.
func Read(resource v1beta1.JobResource) (Record, error) {
	stored := *jobManagerStatus(resource)
	r, err := read(resource, cmp.Or(stored, v1beta1.JobManagerMissing))
	if stored == "" && r.Session != "" && !r.Spec.Job.Suspended() {
		r.JobManager = v1beta1.JobManagerReady // The Apache operator does not say, so it is as ready as its job.
	}
	return r, err
}

// Foreign reports whether the Apache operator wrote a resource's status, also of one that it has never deployed.
func Foreign(resource v1beta1.JobResource) bool {
	status := resource.CommonStatus()
	return status.Deployed == nil && status.ReconciliationStatus != v1beta1.ReconciliationStatus{}
}

func jobManagerStatus(resource v1beta1.JobResource) *v1beta1.JobManagerDeploymentStatus {
	switch resource := resource.(type) {
	case *v1beta1.FlinkDeployment:
		return &resource.Status.JobManagerDeploymentStatus
	case *v1beta1.FlinkSessionJob:
		return &resource.Status.OnCluster
	default:
		panic(fmt.Sprintf("a %T runs no job", resource))
	}
}

func read(resource v1beta1.JobResource, jobManager v1beta1.JobManagerDeploymentStatus) (Record, error) {
	status := resource.CommonStatus()
	reconciliation := status.ReconciliationStatus

	last, err := decode(reconciliation.LastReconciledSpec)
	if err != nil {
		return Record{}, fmt.Errorf("reading status.reconciliationStatus.lastReconciledSpec: %w", err)
	}
	lastStable := last
	if reconciliation.LastStableSpec != reconciliation.LastReconciledSpec {
		if lastStable, err = decode(reconciliation.LastStableSpec); err != nil {
			return Record{}, fmt.Errorf("reading status.reconciliationStatus.lastStableSpec: %w", err)
		}
	}

	spec, stable := last.FlinkDeploymentSpec, lastStable.FlinkDeploymentSpec
	restoreBlanks(spec, resource.ApplicationSpec())
	restoreBlanks(stable, resource.ApplicationSpec())
	r := Record{
		Session:       last.DeploymentName,
		Stable:        spec != nil && reconciliation.LastReconciledSpec == reconciliation.LastStableSpec,
		Preflight:     status.Preflight,
		Lookup:        status.Lookup,
		PathCheck:     status.PathCheck,
		FolderCheck:   status.FolderCheck,
		Run:           status.Run,
		State:         status.State,
		History:       status.History,
		PluginFault:   status.PluginFault,
		RestorePoints: status.RestorePoints,
		Autoscaler:    status.Autoscaler,
		Snapshots:     status.Snapshots,
		Job:           status.JobStatus,
		JobManager:    jobManager,
	}
	if status.Operation != nil {
		r.Operation = *status.Operation
	}
	r.Foreign = Foreign(resource)
	switch {
	case status.Deployed != nil:
		r.Deployed = *status.Deployed
	case spec != nil:
		spec = r.inferFromApache(resource, spec, stable)
	}
	r.Spec = withMode(spec, r.Deployed.UpgradeMode)
	r.StableSpec = withMode(stable, r.Deployed.StableUpgradeMode)
	return r, nil
}

// Ready returns the Ready condition, whose reason is that of the last pass. It is zero if there has been none.
func Ready(status v1beta1.Outcome) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(status.Conditions, v1beta1.ConditionReady), metav1.Condition{})
}

// Concluded reports whether the last pass saw this generation, and ended for this reason.
func Concluded(status v1beta1.Outcome, generation int64, reason v1beta1.Reason) bool {
	ready := Ready(status)
	return ready.Reason == string(reason) && ready.ObservedGeneration == generation
}
