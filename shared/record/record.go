// Package record reads and writes what a status says was deployed, and where its state is.
//
// Holdfast's own fields are the truth. The Apache operator's are derived from them here,
// and are read only from a status that that operator wrote.
package record

import (
	"slices"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

// The lengths of the lists in a status.
const (
	MaxRestorePoints = 10
	MaxSpentValues   = spent.MaxListed
)

// Record is the memory of a cluster or a job. A copy can be changed without affecting the
// original, as long as what its pointers and slices lead to is replaced and not edited.
type Record struct {
	// Spec is the deployed spec, with the user's own upgrade mode. It is nil if there is none.
	Spec *v1beta1.FlinkDeploymentSpec
	// Session is the cluster that a session job was deployed to.
	Session string
	// StableSpec is the last spec that was seen to work, or nil.
	StableSpec *v1beta1.FlinkDeploymentSpec
	// Stable reports whether that is the deployed spec.
	Stable bool
	// Foreign reports whether the Apache operator wrote the status.
	Foreign bool
	// OfTemplate reports that Spec is a blue/green template, and so lacks the overrides that its job has.
	OfTemplate bool

	Deployed      v1beta1.Deployed
	Run           v1beta1.Run
	State         v1beta1.State
	History       v1beta1.History
	PluginFault   v1beta1.PluginFault
	RestorePoints []v1beta1.RestorePoint
	Autoscaler    v1beta1.AutoscalerStatus
	Snapshots     v1beta1.Snapshots
	// Operation is zero if none is in progress.
	Operation                                 v1beta1.Operation
	Preflight, Lookup, PathCheck, FolderCheck v1beta1.HelperRequest

	// Job and JobManager are as last observed.
	Job        v1beta1.JobStatus
	JobManager v1beta1.JobManagerDeploymentStatus
}

// Deploy makes spec the deployed spec. A nonce that it lacks keeps its last value, so that
// removing a nonce and putting it back is no change.
func (r *Record) Deploy(spec *v1beta1.FlinkDeploymentSpec, generation int64) {
	next := spec.DeepCopy()
	if r.Spec != nil {
		keep(&next.RestartNonce, r.Spec.RestartNonce)
	}
	if job := next.Job; job != nil {
		if r.Spec != nil && r.Spec.Job != nil {
			keep(&job.SavepointRedeployNonce, r.Spec.Job.SavepointRedeployNonce)
			keep(&job.SavepointTriggerNonce, r.Spec.Job.SavepointTriggerNonce)
			keep(&job.CheckpointTriggerNonce, r.Spec.Job.CheckpointTriggerNonce)
			keep(&job.AutoscalerResetNonce, r.Spec.Job.AutoscalerResetNonce)
		}
		if nonce := job.SavepointRedeployNonce; nonce != nil {
			spent.RedeployNonces.Add(&r.Deployed, *nonce)
		}
	}
	r.Spec = next
	r.Deployed.Generation = generation
	r.Deployed.UpgradeMode = spec.Job.NamedMode()
	if r.Stable {
		r.MarkStable()
	}
}

// MarkStable notes that the deployed spec works.
func (r *Record) MarkStable() {
	r.Stable, r.StableSpec, r.Deployed.StableUpgradeMode = true, r.Spec, r.Deployed.UpgradeMode
}

// SpendAllow notes that a value of holdfast.dev/allow let a change pass. None is ignored.
func (r *Record) SpendAllow(value string) {
	if value != "" {
		spent.Allows.Add(&r.Deployed, value)
	}
}

// AddRestorePoint puts a point at the head of the ledger.
func (r *Record) AddRestorePoint(point v1beta1.RestorePoint) {
	same := func(p v1beta1.RestorePoint) bool { return flinkconf.SamePlace(p.Path, point.Path) }
	r.RestorePoints = prepend(r.RestorePoints, point, same, MaxRestorePoints)
}

func keep(nonce **int64, last *int64) {
	if *nonce == nil {
		*nonce = last
	}
}

// prepend returns a new list that starts with item, and has no other that is the same.
func prepend[T any](list []T, item T, same func(T) bool, limit int) []T {
	next := append([]T{item}, slices.DeleteFunc(slices.Clone(list), same)...)
	return next[:min(len(next), limit)]
}
