// Package driver has all that differs between an application, a session cluster and a session job: how each is put
// in place and taken away. When that happens, and where the state comes from, is decided alike for all.
package driver

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/rules"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Driver is one kind of job. It has no state of its own.
type Driver interface {
	Traits() Traits
	Tracker
	Checker
	Starter
	Stopper
	Repairer
	StateKeeper
	Migrator
}

// Traits are the fixed facts about a kind of job.
type Traits struct {
	// RunsJob is false for a session cluster.
	RunsJob bool
	// OwnsCluster reports that the resource has a JobManager and Kubernetes objects of its own.
	OwnsCluster bool
	// HasRestoreGuard is false for a session job, which its cluster never submits again.
	HasRestoreGuard bool
	// OutlivesResource reports that Kubernetes would not collect the job with its resource.
	OutlivesResource bool
	// StopsWithJobManager reports that the job is stopped by removing its JobManager, and not by cancelling it.
	StopsWithJobManager bool
	// Parts is what messages say goes with a deleted resource.
	Parts string
	// SnapshotNameOffset keeps the names of snapshots apart from those of a FlinkDeployment of the same name.
	SnapshotNameOffset int64
}

// Tracker says how a deployed job is doing.
type Tracker interface {
	// Track brings the record's account of the JobManager up to date.
	Track(j view.Job) (record.Record, []outcome.Event)
	// TrackJars records which jars may be fetched with the operator's credentials. It needs no deployed spec.
	TrackJars(j view.Job) record.Record
	// Serves reports whether the recorded run is in place.
	Serves(j view.Job) bool
	// Started reports whether the recorded run has ever been in place.
	Started(j view.Job) bool
	// Working reports whether the job runs, or for a session cluster whether it answers.
	Working(j view.Job) bool
	// NeedsLiveRead reports failing checkpoints that lost HA data would explain. The cache cannot tell.
	NeedsLiveRead(j view.Job) bool
	// NotRunning says what a job that should run is waiting for.
	NotRunning(j view.Job) outcome.Outcome
	// Missing describes a job whose JobManager is recorded as missing.
	Missing(j view.Job) Loss
}

// Loss describes a job that has disappeared.
type Loss struct {
	Cause string
	// Quiet is a fault of the surroundings, which heals with no Warning.
	Quiet bool
	// OwnFault may come again at once, so the job is retried with backoff.
	OwnFault bool
}

// Checker answers the gates that a new spec has to pass.
type Checker interface {
	// Draft renders the cluster that would run a spec.
	Draft(j view.Job, spec *settings.Resolved) (render.Cluster, error)
	// Referent returns the resource that this one names, for the spec rules.
	Referent(j view.Job) rules.Referent
	// WithSpec returns a deep copy of the resource, with a rescaled spec.
	WithSpec(resource v1beta1.JobResource, spec *v1beta1.FlinkDeploymentSpec) v1beta1.JobResource
	// CheckPlacement holds a spec that has nowhere to run.
	CheckPlacement(j view.Job, wanted *settings.Resolved) outcome.Outcome
	// Preflight holds a spec until it is seen to be able to start. A spec must be deployed.
	Preflight(j view.Job, t view.Target, wanted *settings.Resolved) (record.Record, outcome.Outcome, action.Requests)
	// NeedsUpgradeSlot reports whether a restart would take down a cluster that is in good order.
	NeedsUpgradeSlot(j view.Job) bool
}

// Starter puts a job in place.
type Starter interface {
	// Untracked reports a copy of the job that the record does not account for.
	Untracked(j view.Job, t view.Target) outcome.Outcome
	// AwaitRoom reports what keeps a new run from beginning.
	AwaitRoom(j view.Job, t view.Target) (record.Record, outcome.Outcome)
	// NewJobID returns the id for a start that does not keep the last one. The new run must be in the record.
	NewJobID(j view.Job, t view.Target) v1beta1.JobID
	// Deploy returns the record with another deployed spec.
	Deploy(j view.Job, spec *v1beta1.FlinkDeploymentSpec, generation int64) record.Record
	// Start takes the next step in putting the recorded run in place.
	Start(j view.Job, t view.Target) (record.Record, action.Result)
}

// Stopper takes a job away.
type Stopper interface {
	// Displaced reports that the job has to restart, though its own spec asks for no restart.
	Displaced(j view.Job, t view.Target) bool
	// Copies returns the jobs of this resource's name that may still run on a session cluster.
	Copies(j view.Job) []flink.Job
	// Drain takes the next step in having a session cluster's jobs stop. It applies to no other kind.
	Drain(j view.Job, t view.Target) (_ record.Record, _ action.Result, applies bool)
	// TakeDown takes the next step in removing the job, and reports whether anything of it remains.
	TakeDown(j view.Job) (_ record.Record, _ action.Result, remains bool)
	// Gone reports whether a session job's cluster has been deleted, or is past saving.
	Gone(j view.Job) bool
	// HoldDeletion reports what a deleted resource has to wait for, with no time limit.
	HoldDeletion(j view.Job) (record.Record, outcome.Outcome)
}

// Repairer keeps a deployed job in order. Either action may be nil.
type Repairer interface {
	// Repair returns what a run needs to be safe and reachable.
	Repair(j view.Job) (action.Action, []outcome.Event)
	// Tidy returns what is only housekeeping, given all that the step has asked for.
	Tidy(j view.Job, asked action.Requests) (action.Action, []outcome.Event)
}

// StateKeeper says whose HA data and checkpoints are whose.
type StateKeeper interface {
	// KeepsHAData reports whether the target restarts a session cluster, whose HA data is that of its session jobs.
	KeepsHAData(j view.Job, t view.Target) bool
	// OwnsExternalHAData reports whether the data under the run's root is this resource's to remove. Outside its
	// namespace's root the data may be a namesake's, unless this cluster is known to have been using it.
	OwnsExternalHAData(j view.Job) bool
	// DoesWithoutExternalHA reports that nothing depends on what the external HA store has. Without this, a wrong
	// address could never be corrected.
	DoesWithoutExternalHA(j view.Job) bool
}

// Migrator moves a job from the Apache operator to Holdfast, and back.
type Migrator interface {
	// StartedUnrecorded reports whether the Apache operator had started a job that its status gives as suspended.
	StartedUnrecorded(j view.Job) bool
	// HandBackObstacle returns what keeps the Apache operator from running the deployed spec, or "".
	HandBackObstacle(j view.Job) string
	// BeforeHandBack returns the record without anything that would be unsafe with the Apache operator.
	BeforeHandBack(j view.Job) record.Record
}

// Of returns the driver of what is deployed. A FlinkDeployment with no deployed spec counts as an application.
// A new spec can change the kind, so callers do not keep the result.
func Of(s view.Subject) Driver {
	if s.Deployed == nil {
		return For(s.Resource, nil)
	}
	return For(s.Resource, s.Deployed.Spec)
}

// For returns the driver that a resource has under a spec, which may be nil.
func For(resource v1beta1.JobResource, spec *v1beta1.FlinkDeploymentSpec) Driver {
	switch _, isSessionJob := resource.(*v1beta1.FlinkSessionJob); {
	case isSessionJob:
		return sessionJob{}
	case spec != nil && spec.Job == nil:
		return sessionCluster{}
	default:
		return application{}
	}
}

// WithRepair returns the result with the repair that the job needs, if it needs one, in place of its action.
func WithRepair(j view.Job, result action.Result) action.Result {
	repair, events := Of(j.Subject).Repair(j)
	if repair != nil {
		result.Action = repair
	}
	result.Requests = result.And(action.Send(events...))
	return result
}

// onceDone returns a Normal event that is sent if the step's actions succeed.
func onceDone(reason outcome.EventReason, message string) []outcome.Event {
	return []outcome.Event{outcome.Note(reason, message).Sent(outcome.AfterAction)}
}
