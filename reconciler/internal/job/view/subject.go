package view

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Subject is the job to observe.
type Subject struct {
	Resource v1beta1.JobResource
	Record   *record.Record
	// Deployed is the record's spec with the defaults that it was started with, or nil.
	Deployed *settings.Resolved
	// SessionCluster is a session job's cluster, and nil for a FlinkDeployment.
	SessionCluster *SessionCluster
}

// SessionCluster is the session cluster of a job, as its own status describes it.
type SessionCluster struct {
	Name string
	// Resource is nil if there is none of that name.
	Resource *v1beta1.FlinkDeployment
	// Foreign reports that it is the Apache operator's.
	Foreign bool
	Record  record.Record
	// Deployed is nil unless Holdfast has deployed it, and as a session cluster.
	Deployed *settings.Resolved
}

// Resolve lays a spec of this resource over the defaults, and over its session cluster's options if it has one.
func (s Subject) Resolve(defaults *settings.Settings, spec *v1beta1.FlinkDeploymentSpec) *settings.Resolved {
	if s.SessionCluster == nil {
		return defaults.Resolve(s.Resource.GetNamespace(), spec)
	}
	cluster := settings.Session{
		Name: s.SessionCluster.Name, Spec: s.SessionCluster.Record.Spec,
		Start: settings.StartOf(s.SessionCluster.Record.Run),
	}
	return defaults.ResolveOn(s.Resource.GetNamespace(), cluster, spec)
}

// RunsOn returns the subject whose JobManager runs this one's job: its session cluster, or itself.
func (s Subject) RunsOn() Subject {
	if s.SessionCluster == nil {
		return s
	}
	return Subject{
		Resource: s.SessionCluster.Resource, Record: &s.SessionCluster.Record, Deployed: s.SessionCluster.Deployed,
	}
}

// Mode is that of the deployed cluster, or else of the one that is wanted.
func (s Subject) Mode() v1beta1.DeploymentMode {
	return cmp.Or(s.Record.Spec, s.Resource.ApplicationSpec()).DeploymentMode()
}

// IsStandby reports whether the subject is a side of a FlinkBlueGreenDeployment, and not the active one.
func (s Subject) IsStandby() bool {
	role, _ := v1beta1.RoleOf(s.Resource)
	return role == v1beta1.RoleStandby
}

// MainMayHaveFailed reports whether a JobManager that may run several jobs has crashed since the recorded job began,
// or has a crash that no step has seen.
func (s Subject) MainMayHaveFailed(pod Pod) bool {
	rec := s.Record
	start, _ := strconv.ParseInt(rec.Job.StartTime, 10, 64) // If no job was seen, long ago will do.
	// Pods are read before Flink is asked. A slow call can reach the next process, and record its job first.
	unseen := pod.Restarts > rec.Run.Crashes && !rec.Run.Adopted
	return rec.Run.MayRunSeveralJobs && !rec.Job.State.Terminal() && pod.JobManager && pod.Crash.Crashed() &&
		(unseen || pod.CrashedAt.Unix() >= time.UnixMilli(start).Unix())
}

// Epoch names what samples of the deployed job are of. Those of another epoch must decide nothing.
func (s Subject) Epoch() string {
	return fmt.Sprintln(s.Resource.GetUID(), s.Record.Run.ID, s.Record.Job.JobID,
		ptr.Deref(s.Deployed.Spec.Job.AutoscalerResetNonce, 0), s.Deployed.Option(flinkconf.ParallelismOverrides))
}
