package record

import (
	"fmt"
	"time"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Write stores the record in a resource's status, and derives the Apache operator's fields from it.
func (r *Record) Write(resource v1beta1.JobResource, now time.Time) error {
	status := resource.CommonStatus()
	status.Deployed = new(r.Deployed)
	status.Run, status.State, status.RestorePoints = r.Run, r.State, r.RestorePoints
	status.JobStatus, *jobManagerStatus(resource) = r.Job, r.JobManager
	status.Preflight, status.Lookup, status.PathCheck = r.Preflight, r.Lookup, r.PathCheck
	status.FolderCheck = r.FolderCheck
	status.Snapshots, status.Autoscaler = r.Snapshots, r.Autoscaler
	status.History, status.PluginFault = r.History, r.PluginFault
	status.Operation = nil
	if r.InOperation() {
		status.Operation = new(r.Operation)
	}

	carried := r.carried()
	switch {
	case r.State.Base != nil && carried == v1beta1.UpgradeModeSavepoint,
		r.State.Base != nil && r.State.Progress == v1beta1.ProgressNone:
		status.JobStatus.UpgradeSavepointPath = r.State.Base.Path
	case carried == v1beta1.UpgradeModeLastState:
		status.JobStatus.UpgradeSavepointPath = lastStateSentinel
	default:
		status.JobStatus.UpgradeSavepointPath = ""
	}

	reconciliation := &status.ReconciliationStatus
	reconciliation.State = r.ReconciliationState()
	if r.Spec == nil {
		return nil
	}
	text, err := r.encode(carried)
	if err != nil {
		return fmt.Errorf("encoding the deployed spec: %w", err)
	}
	if text != reconciliation.LastReconciledSpec {
		reconciliation.LastReconciledSpec, reconciliation.ReconciliationTimestamp = text, now.UnixMilli()
	}
	// The Apache operator, and Read, take two equal strings to mean stable. A restart under
	// the same spec therefore stays stable.
	if r.Stable {
		reconciliation.LastStableSpec = text
	}
	return nil
}

// ReconciliationState returns whether the deployed spec is in effect, in the Apache operator's terms.
func (r *Record) ReconciliationState() v1beta1.ReconciliationState {
	switch {
	case r.Operation.Type == v1beta1.OperationRollback:
		return v1beta1.ReconciliationRollingBack
	case r.Spec == nil, r.InOperation():
		return v1beta1.ReconciliationUpgrading
	case r.Deployed.Withdrawn.Generation != 0:
		return v1beta1.ReconciliationRolledBack
	default:
		return v1beta1.ReconciliationDeployed
	}
}

// carried returns how state crossed the last start or suspend, in the Apache operator's terms.
func (r *Record) carried() v1beta1.UpgradeMode {
	source := r.Run.Source
	if r.Spec != nil && r.Spec.Job.Suspended() {
		source = Source(r.State)
	}
	switch source {
	case v1beta1.SourceHAData:
		return v1beta1.UpgradeModeLastState
	case v1beta1.SourceRestorePoint:
		return v1beta1.UpgradeModeSavepoint
	default:
		return v1beta1.UpgradeModeStateless
	}
}

// Source returns where a stopped job with this state would start from.
func Source(state v1beta1.State) v1beta1.StateSource {
	switch {
	case state.Progress == v1beta1.ProgressCheckpointed:
		return v1beta1.SourceHAData
	case state.Base != nil:
		return v1beta1.SourceRestorePoint
	default:
		return v1beta1.SourceEmpty
	}
}
