package driver

import (
	"slices"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

func (cluster) TakeDown(j view.Job) (_ record.Record, _ action.Result, remains bool) {
	result, remains := removeCluster(j, "")
	return j.Record, result, remains
}

// removeCluster takes the next step in removing the cluster, and reports whether anything
// of it remains. It spares the Services and ConfigMaps of the run named by keep.
func removeCluster(j view.Job, keep string) (_ action.Result, remains bool) {
	// The JobManager goes first and alone. If it saw its TaskManagers go, it could fail the
	// job and delete the HA data.
	if result, remains := removeJobManager(j); remains {
		return result, true
	}
	seen := j.Seen.Cluster
	if d := seen.TaskManagers; d != nil && d.Ours && !d.Terminating {
		return removing(action.Delete{Objects: []view.Object{d.Object}}, nil), true
	}
	for _, d := range []*view.Deployment{seen.Deployment, seen.TaskManagers} {
		if d != nil && d.Ours && len(seen.Pods) == 0 {
			return action.Report(Awaiting(j, d.Object)), true
		}
	}

	// Only one copy of the job may run, so any pod of a cluster of this name has to be gone, ours or not.
	left := make([]view.Object, len(seen.Pods))
	for i, pod := range seen.Pods {
		left[i] = pod.Object
	}
	if len(left) == 0 {
		left = slices.DeleteFunc(slices.Clone(seen.Support), func(o view.Object) bool {
			spared := keep != "" && o.Run == keep && !o.Terminating
			return !o.Ours || spared
		})
	}
	if len(left) == 0 {
		return action.Result{}, false
	}
	if objects := deletable(left); len(objects) > 0 {
		return removing(remove(j, objects)), true
	}
	return action.Report(Awaiting(j, left[0])), true
}

// removeJobManager is done once the JobManager's pods are gone, and its Deployment is gone or going.
func removeJobManager(j view.Job) (_ action.Result, remains bool) {
	d, pods := j.Seen.Cluster.Deployment, j.Seen.Cluster.Pods
	if d == nil {
		return action.Result{}, false
	}
	i := slices.IndexFunc(pods, func(pod view.Pod) bool { return pod.JobManager && pod.Ours })
	switch keepFiles := keepClientFiles(j); {
	case d.Replicas > 0 && !d.Terminating && cleansUp(j):
		return action.Report(outcome.Waiting(v1beta1.ReasonTearingDown, "Letting Flink clean up after the job")), true
	case d.Replicas > 0 && !d.Terminating:
		return removing(action.ScaleDown{Deployment: d.Object}, nil), true
	case i >= 0 && pods[i].Stray() && !pods[i].Terminating:
		return removing(remove(j, []view.Object{pods[i].Object})), true // Its ReplicaSet has let it go.
	case i >= 0:
		return action.Report(Awaiting(j, pods[i].Object)), true
	case keepFiles != nil:
		return removing(keepFiles, nil), true
	case !d.Terminating:
		return removing(action.Delete{Objects: []view.Object{d.Object}}, nil), true
	default:
		return action.Result{}, false
	}
}

// cleanUpTime is how long Flink gets to remove the result of an application. It tells nobody when it has.
const cleanUpTime = 5 * time.Second

// cleansUp reports an adopted run on Flink 2.3 or later whose job has just ended. The Apache operator's runs share
// one store of application results. One left there would keep its next run, after a hand-back, from having a job.
func cleansUp(j view.Job) bool {
	rec := j.Record
	sharesResults := rec.Run.Adopted && j.Deployed != nil && j.Deployed.Version.AtLeast(2, 3) &&
		j.Deployed.HA() != flinkconf.HANone
	return sharesResults && rec.Job.State.Terminal() && j.Now.Sub(record.StateSince(rec.Job)) < cleanUpTime
}

func removing(next action.Action, events []outcome.Event) action.Result {
	return action.Do(next, v1beta1.ReasonTearingDown, "Removing the cluster").After(action.Send(events...))
}

// keepClientFiles returns the action that lets the objects of Flink's client outlast the Deployment, or nil.
func keepClientFiles(j view.Job) action.Action {
	objects := j.Seen.Cluster.ClientFiles.AtRisk
	if len(objects) == 0 || j.Deleted() {
		return nil
	}
	return action.TakeOwnership{Objects: objects}
}

func deletable(objects []view.Object) []view.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o view.Object) bool { return !o.Ours || o.Terminating })
}

// remove deletes objects, and reports those among them that were found in spite of their labels.
func remove(j view.Job, objects []view.Object) (_ action.Action, events []outcome.Event) {
	edited := slices.DeleteFunc(slices.Clone(objects), func(o view.Object) bool { return o.Mislabelled == nil })
	if len(edited) > 0 && !j.Record.Run.Adopted {
		events = onceDone(outcome.EventStrayRemoved, "Removed "+view.Names(edited)+inventory(j))
	}
	return action.Delete{Objects: objects}, events
}

// Awaiting waits for an object to go, and says what to do if it does not.
func Awaiting(j view.Job, o view.Object) outcome.Outcome {
	timeout, started := j.Wanted().Scoped.CleanupTimeout, j.Record.Operation.StartedAt
	stuck := o.Terminating && j.Now.After(o.GoneBy.Add(timeout))
	waitedEnough := started.IsZero() || j.Now.After(started.Add(timeout))
	switch {
	case stuck && o.Kind == view.KindPod:
		name := o.Name
		if spent.AssumeStopped.Has(j.Record.Deployed, name) { // Flink gives each run's TaskManagers the same names.
			name = string(o.UID)
		}
		return outcome.Stallf(v1beta1.ReasonTeardownStuck,
			"%s has not gone in %s, and nothing starts while it may still run. "+
				"If its node is dead, set the annotation %s to %q", o, timeout, v1beta1.AnnotationAssumeStopped, name)
	case stuck:
		return outcome.Stallf(v1beta1.ReasonTeardownStuck,
			"%s has not gone in %s. See to its finalizers and the objects that it owns", o, timeout)
	case !o.Ours && !o.Terminating && waitedEnough:
		return nameInUse(o)
	default:
		return outcome.Waitingf(v1beta1.ReasonTearingDown, "Waiting for %s to go", o)
	}
}
