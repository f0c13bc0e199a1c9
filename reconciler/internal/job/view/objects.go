package view

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Kind is a kind of Kubernetes object.
type Kind string

// The kinds that a cluster is made of.
const (
	KindDeployment Kind = "Deployment"
	KindPod        Kind = "Pod"
	KindService    Kind = "Service"
	KindConfigMap  Kind = "ConfigMap"
	KindSecret     Kind = "Secret"
)

// Object is an object that has a name or the labels of the cluster.
type Object struct {
	Kind Kind
	Name string
	UID  types.UID
	// Ours reports whether it belongs to this resource, and not to another of the same name.
	Ours bool
	// Abandoned reports that Holdfast made it for an earlier resource of this name, as after
	// a restore from a backup.
	Abandoned bool
	// Mislabelled has the right value of each of its labels that is wrong.
	Mislabelled map[string]string
	// Run is the start that it was created for.
	Run         string
	Terminating bool
	// Created is by the API server's clock. GoneBy is when a terminating object should have gone.
	Created, GoneBy time.Time
	// Guarded reports that it holds the restore guard, and StartsOnce that only the plugin guards it so far.
	Guarded, StartsOnce bool
}

func (o Object) String() string { return string(o.Kind) + " " + o.Name }

// Stamped reports whether an object of ours has the label that says so.
func (o Object) Stamped() bool {
	_, lacking := o.Mislabelled[v1beta1.LabelOwnerUID]
	return !lacking
}

// Cluster is the Kubernetes objects of a Flink cluster.
type Cluster struct {
	// Deployment is the JobManager's, or nil.
	Deployment *Deployment
	// TaskManagers is the Deployment that a standalone cluster has for those, or nil.
	TaskManagers *Deployment
	// Pods are those of both roles that may still run, by name.
	Pods []Pod
	// Support are the Services and ConfigMaps.
	Support []Object
	// Misdirected are those of the Services whose selector has been edited.
	Misdirected []MisdirectedService
	// RestPort is the port of the pods that the REST Service leads to, or 0.
	RestPort int32
	// ClientFiles is what Flink's client has made of files on its disk. Only a live read has it.
	ClientFiles ClientFiles
	// SessionPod is, for a session job that waits for slots, a pod of its cluster that does not start. It may be nil.
	SessionPod *Pod
	// Helpers are the resource's short-lived pods.
	Helpers []Helper
	// Evicted is why the kubelet ended one of the pods, if it did.
	Evicted Fault
	// Exit is how a TaskManager's process failed, if one has and its pod is still there.
	Exit string
}

// Deployment is the Deployment of one role.
type Deployment struct {
	Object
	Replicas, ReadyReplicas int32
	// Given is how many replicas Holdfast last asked for. Someone else may have scaled it since.
	Given int32
	// Generation is the resource's when it was made, or -1 if it does not say.
	Generation int64
	// Fault is why it cannot create pods.
	Fault Fault
	// Volumes are those of its pods. Only a live read has them.
	Volumes []corev1.Volume
}

// Pod is a JobManager or a TaskManager.
type Pod struct {
	Object
	JobManager bool
	// Started reports that its Flink process is up, whether or not it is ready.
	Started, Ready bool
	// ReadyChanged is when it last became ready, or ceased to be.
	ReadyChanged time.Time
	// Waiting reports that it has a container that has yet to start for the first time.
	Waiting bool
	// Fault is why it does not run now.
	Fault Fault
	// Crash is how its Flink process last ended, if it has been restarted. It may run well since.
	Crash Fault
	// MainFailure is the root exception, if that was because main() threw. It is read only where nothing else tells.
	MainFailure string
	// FailedToStart reports that it was because the job could not be initialised. It is read only with the plugin.
	FailedToStart bool
	// Restarts is how often that process has been restarted.
	Restarts int64
	// CrashedAt is when it last ended, and Lifetime how long it had run by then.
	CrashedAt time.Time
	Lifetime  time.Duration
	// Unschedulable is the scheduler's reason for not having placed it yet.
	Unschedulable string
}

// Ended returns how many of the pod's Flink processes have ended.
func (p Pod) Ended() int64 {
	if p.Fault.Crashed() { // The next has yet to start.
		return p.Restarts + 1
	}
	return p.Restarts
}

// Stray reports that a pod of ours has lost a label by which Flink or its ReplicaSet finds it.
func (p Pod) Stray() bool {
	return len(p.Mislabelled) > 1 || len(p.Mislabelled) == 1 && p.Stamped()
}

// Helper is a pod that pulls images or searches storage.
type Helper struct {
	Object
	// Scheduled reports that it has a node, and Pulled that the node has all its images.
	Scheduled, Pulled bool
	// Answers reports that it has a container that answers a query.
	Answers bool
	// Ended reports that it has done what it will. Message is then its termination message, if it left one.
	Ended   bool
	Message string
	// Fault is why it does not run, and InitFault why one of its init containers does not.
	Fault, InitFault Fault
}

// Serves reports whether the cluster is that of the recorded run, and is not being removed.
func (c Cluster) Serves(r *record.Record) bool {
	d := c.Deployment
	return d != nil && d.Ours && d.Run == r.Run.ID && !d.Terminating && r.Operation.Phase != v1beta1.PhaseTearingDown
}

// Claimed returns the cluster with what an earlier resource abandoned counted as ours.
func (c Cluster) Claimed() Cluster {
	c.Deployment, c.TaskManagers = c.Deployment.claimed(), c.TaskManagers.claimed()
	c.Pods, c.Support = slices.Clone(c.Pods), slices.Clone(c.Support)
	for i := range c.Pods {
		c.Pods[i].claim()
	}
	for i := range c.Support {
		c.Support[i].claim()
	}
	return c
}

func (d *Deployment) claimed() *Deployment {
	if d != nil {
		d = new(*d)
		d.claim()
	}
	return d
}

func (o *Object) claim() { o.Ours = o.Ours || o.Abandoned }

// Objects returns all that was found, helpers aside.
func (c Cluster) Objects() []Object {
	var all []Object
	for _, d := range []*Deployment{c.Deployment, c.TaskManagers} {
		if d != nil {
			all = append(all, d.Object)
		}
	}
	for _, pod := range c.Pods {
		all = append(all, pod.Object)
	}
	return append(all, c.Support...)
}

// ByOwner splits [Cluster.Objects] into those that are ours and those that are not.
func (c Cluster) ByOwner() (ours, others []Object) {
	for _, o := range c.Objects() {
		if o.Ours {
			ours = append(ours, o)
		} else {
			others = append(others, o)
		}
	}
	return ours, others
}

// JobManagerReady reports whether Kubernetes takes any JobManager to be serving.
func (c Cluster) JobManagerReady() bool {
	return c.Deployment != nil && c.Deployment.ReadyReplicas > 0 ||
		slices.ContainsFunc(c.Pods, func(p Pod) bool { return p.JobManager && p.Ready })
}

// Find returns the Service or ConfigMap of that name.
func (c Cluster) Find(kind Kind, name string) (Object, bool) {
	i := slices.IndexFunc(c.Support, func(o Object) bool { return o.Kind == kind && o.Name == name })
	if i < 0 {
		return Object{}, false
	}
	return c.Support[i], true
}

// ClientFiles are the objects that Flink's client, and so the Apache operator, fills with a keytab, krb5.conf and
// Hadoop's configuration from its own disk. Holdfast cannot make them again.
type ClientFiles struct {
	// AtRisk are those that Kubernetes would delete with the JobManager's Deployment.
	AtRisk []Object
	// Hadoop reports that there is the one with Hadoop's configuration.
	Hadoop bool
}

// MisdirectedService is a Service of ours whose selector does not lead to the JobManager.
type MisdirectedService struct {
	Object
	// Selector is the one that it has, and Wanted the one that it should have.
	Selector, Wanted map[string]string
}

// Names lists objects, each with the labels that are wrong on it.
func Names(objects []Object) string {
	names := make([]string, len(objects))
	for i, o := range objects {
		if names[i] = o.String(); len(o.Mislabelled) > 0 {
			names[i] += " (wrong label " + strings.Join(slices.Sorted(maps.Keys(o.Mislabelled)), ", ") + ")"
		}
	}
	return strings.Join(names, ", ")
}
