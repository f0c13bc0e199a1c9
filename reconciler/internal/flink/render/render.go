// Package render turns a spec into the Kubernetes objects of a Flink cluster, as Flink's own client would.
// It reads nothing but its input, and the same input always gives the same objects.
//
// docs/rendering.md lists what is created, and each difference from that client.
package render

import (
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/history"
)

// Input is everything that one start of a cluster depends on.
type Input struct {
	// Owner is the FlinkDeployment. It gives the name, the namespace and the owner reference.
	Owner metav1.Object
	// Generation is the owner's generation that Spec was taken from.
	Generation int64
	Spec       *v1beta1.FlinkDeploymentSpec
	// ClusterVersion is for [JobOptions]: the Flink version of a session job's cluster. Empty means Spec's.
	ClusterVersion v1beta1.FlinkVersion
	// Config is the operator's defaults under the spec's flinkConfiguration.
	Config flinkconf.Config
	// LogFiles, by file name, replace the built-in logging for a spec that has none of its own.
	LogFiles map[string]string

	// MergeArraysByName merges the arrays of pod templates by name, not by position.
	MergeArraysByName bool
	// StartupProbe keeps a JobManager from being ready until its REST API answers.
	StartupProbe bool

	// RunID is new for each start. It names the folder of the job result store.
	RunID string
	// JobID, RestorePath and Guarded are an application's. A session has no use for them.
	JobID string
	// SeveralJobs lets main() submit more than one job. Without HA, JobID is then empty.
	SeveralJobs bool
	// WithoutChangelog turns changelog state off.
	WithoutChangelog bool
	// RestorePath is the savepoint or checkpoint to start from, or empty for none.
	RestorePath string
	// Guarded puts [GuardPath] in the place of RestorePath.
	Guarded bool
	// Plugin, unless it is empty, has the run start through the plugin. That needs its Source, its Record
	// and the file for that.
	Plugin     v1beta1.PluginState
	Source     v1beta1.StateSource
	Record     history.Record
	RecordFile string
	// HARoot, unless it is empty, replaces the root in Config.
	HARoot string
	// HasHadoopConfigMap reports that Flink's client has left the ConfigMap [HadoopConfigMapName].
	HasHadoopConfigMap bool
	// PickedRestPort, unless it is 0, is the port that a running JobManager has picked for its REST API.
	PickedRestPort int32
}

// Cluster is the objects of one cluster, in the order in which to create them.
type Cluster struct {
	// ConfigMaps starts with the one that holds Flink's configuration.
	ConfigMaps []*corev1.ConfigMap
	Services   []*corev1.Service
	Deployment *appsv1.Deployment
	// TaskManagers is nil in native mode, where the JobManager creates them.
	TaskManagers *appsv1.Deployment
	// TaskManager is for the preflight check. In native mode it is only close to the pod that Flink will create.
	TaskManager *corev1.PodTemplateSpec
	// ServiceAccess is nil unless the cluster is native and on the host's network.
	ServiceAccess *ServiceAccess
	// Keytab is the key that the Secret [KeytabSecretName] has to have, or empty.
	Keytab string
}

// Objects renders a cluster: native or standalone, for one application or for a session.
// An error means that the input cannot run; it names each field or option at fault, and no secret value.
func Objects(in Input) (Cluster, error) {
	if in.RunID == "" || in.Spec.Job != nil && in.JobID == "" && !in.SeveralJobs {
		return Cluster{}, errors.New("rendering needs a run id, and for an application a job id")
	}
	d, err := newDraft(in)
	if err != nil {
		return Cluster{}, err
	}
	r := renderer{draft: d, configurer: configurer{d}, pods: podBuilder{draft: d, sizes: sizer{d}}}
	if r.application() {
		r.configurer.configureRun()
		r.configurer.configurePlugin()
	} else {
		r.configurer.configureSession()
	}
	r.configurer.configureNetwork()
	keytab := r.configurer.configureClientFiles()

	objects := r.nativeObjects
	if r.standalone() {
		objects = r.standaloneObjects
	}
	cluster := objects(r.pods.podTemplates())
	cluster.Keytab = keytab
	if err := r.err(); err != nil {
		return Cluster{}, err
	}
	// The guard goes in as it does on a live cluster, so that a ConfigMap made again equals the one edited.
	switch config := cluster.ConfigMaps[0]; {
	case !r.application():
	case in.Plugin == v1beta1.PluginGuarding && !in.Guarded:
		err = setStart(config, pluginPath, v1beta1.GuardedByPlugin)
	case in.Guarded, in.RestorePath != "":
		err = SetRestorePath(config, in.RestorePath, in.Guarded)
	}
	if err != nil {
		return Cluster{}, err
	}
	return cluster, nil
}

// A renderer puts a cluster's objects together. It makes the ConfigMaps and the Services itself.
type renderer struct {
	*draft
	configurer configurer
	pods       podBuilder
}
