package driver

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/rules"
)

// cluster has what is the same for every FlinkDeployment, native or standalone, with or without a job.
type cluster struct{}

const clusterParts = "cluster and HA data"

func (cluster) TrackJars(j view.Job) record.Record { return j.Record }

func (cluster) Serves(j view.Job) bool { return j.Seen.Cluster.Serves(&j.Record) }

// Started goes by the JobManager's Deployment, which is created once all that it needs is there.
func (c cluster) Started(j view.Job) bool { return c.Serves(j) }

func (cluster) NeedsLiveRead(j view.Job) bool {
	return j.Deployed.HA() != flinkconf.HANone && fault.CheckpointsFailing(j)
}

func (cluster) Missing(view.Job) Loss { return Loss{Cause: "The JobManager's Deployment is gone"} }

func (cluster) Referent(view.Job) rules.Referent { return rules.Referent{} }

func (cluster) WithSpec(resource v1beta1.JobResource, spec *v1beta1.FlinkDeploymentSpec) v1beta1.JobResource {
	deployment, _ := resource.DeepCopyObject().(*v1beta1.FlinkDeployment)
	deployment.Spec = *spec
	return deployment
}

func (cluster) Deploy(j view.Job, spec *v1beta1.FlinkDeploymentSpec, generation int64) record.Record {
	j.Record.Deploy(spec, generation)
	return j.Record
}

func (cluster) Displaced(view.Job, view.Target) bool { return false }

func (cluster) Copies(view.Job) []flink.Job { return nil }

func (cluster) Gone(view.Job) bool { return false }

// inNamespaceRoot reports whether the run's root in an external HA store is one that only its namespace uses.
func inNamespaceRoot(j view.Job) bool {
	root := j.HARoot(j.Record.Run)
	return root == flinkconf.NamespaceRoot(root, j.Resource.GetNamespace())
}
