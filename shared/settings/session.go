package settings

import (
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Session is the cluster that a session job runs on.
type Session struct {
	Name string
	// Spec is nil if the cluster does not exist, or could not be read.
	Spec *v1beta1.FlinkDeploymentSpec
}

// ResolveSessionJob lays a session job over its cluster. The result has the form of an
// application, so that both kinds go through one diff, one plan and one set of rules.
func (s *Settings) ResolveSessionJob(namespace string, job *v1beta1.FlinkSessionJobSpec, cluster *v1beta1.FlinkDeploymentSpec) *Resolved {
	return s.ResolveOn(namespace, Session{Name: job.DeploymentName, Spec: cluster}, job.AsApplication())
}

// ResolveOn is [Settings.ResolveSessionJob] for a job that is in the form of an application already.
func (s *Settings) ResolveOn(namespace string, cluster Session, job *v1beta1.FlinkDeploymentSpec) *Resolved {
	return scope{s, namespace, &cluster}.resolve(job)
}

// Hosting lays a job over this spec, which is that of the session cluster of the given name.
func (r *Resolved) Hosting(name string, job *v1beta1.FlinkDeploymentSpec) *Resolved {
	return r.settings.ResolveOn(r.namespace, Session{Name: name, Spec: r.Spec}, job)
}

// Cluster resolves the spec of a session job's cluster, which has to be known.
func (r *Resolved) Cluster() *Resolved { return r.settings.Resolve(r.namespace, r.Session.Spec) }

// TakesJobOptions reports whether Flink's options in the spec reach the job. A session cluster
// before Flink 1.17 runs every job with its own.
func (r *Resolved) TakesJobOptions() bool {
	return r.Session == nil || r.Session.Spec == nil || r.Version.AtLeast(1, 17)
}

// HA returns the kind of HA data that can carry the job's state. A session job has none of its own.
func (r *Resolved) HA() flinkconf.HAKind {
	if r.Session != nil {
		return flinkconf.HANone
	}
	return r.Config.HA()
}
