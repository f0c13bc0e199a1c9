package fault

import (
	"slices"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// loopForgottenAfter is the longest that a container must run for its crashes to be history, as in the kubelet.
const loopForgottenAfter = 10 * time.Minute

// culprit is an object that keeps the job from running.
type culprit struct {
	view.Object
	fault view.Fault
}

// findCulprit returns the first object with a fault that Kubernetes has a word for.
func findCulprit(j view.Job) (culprit, bool) {
	cluster := j.Seen.Cluster
	for _, d := range []*view.Deployment{cluster.Deployment, cluster.TaskManagers} {
		if d != nil && d.Fault != (view.Fault{}) {
			return culprit{d.Object, d.Fault}, true
		}
	}
	neverHadJob := (j.Seen.Flink == nil || j.Seen.Flink.Job == nil) && !j.Record.Run.Ran
	for _, pod := range cluster.Pods {
		switch {
		case pod.Terminating, !pod.Ours:
		case pod.Fault != view.Fault{}:
			return culprit{pod.Object, pod.Fault}, true
		case neverHadJob && pod.JobManager && pod.Crash != view.Fault{}:
			// After a failed restore, a JobManager with HA comes back ready and never has a job.
			return culprit{pod.Object, pod.Crash}, true
		case pod.Unschedulable != "":
			return culprit{pod.Object, view.Fault{Reason: "Unschedulable", Detail: pod.Unschedulable}}, true
		}
	}
	return culprit{}, false
}

// lasts reports whether the fault is to be reported: it cannot heal, or has not healed in the grace period.
func (c culprit) lasts(j view.Job) bool {
	return c.fault.Lasting() || c.fault.Crashed() && !j.Record.Run.Ran || Lasts(j)
}

// JobManagerFailing reports whether the cluster has a lasting fault that is not in a TaskManager's pod.
func JobManagerFailing(j view.Job) bool {
	c, faulty := findCulprit(j)
	taskManager := slices.ContainsFunc(j.Seen.Cluster.Pods, func(pod view.Pod) bool {
		return pod.UID == c.UID && !pod.JobManager
	})
	return faulty && !taskManager && c.lasts(j)
}

// ShortOfPods reports whether a pod that the job needs is missing, or has yet to start.
func ShortOfPods(j view.Job) bool {
	var waiting, jobManager, taskManager bool
	for _, pod := range j.Seen.Cluster.Pods {
		if pod.Ours && !pod.Terminating {
			waiting = waiting || pod.Waiting
			jobManager, taskManager = jobManager || pod.JobManager, taskManager || !pod.JobManager
		}
	}
	state := j.Record.Job.State
	needsTaskManager := state == v1beta1.JobCreated || state == v1beta1.JobRestarting
	lacksTaskManager := needsTaskManager && !taskManager
	return waiting || !jobManager || lacksTaskManager
}

// CrashLoop reports a pod that keeps crashing, even if it runs at this moment. It is zero if there is none.
// The loop is over once the pod has run for well longer than it did the last time.
func CrashLoop(j view.Job) outcome.Outcome {
	for _, pod := range j.Seen.Cluster.Pods {
		window := min(2*pod.Lifetime+time.Minute, loopForgottenAfter)
		recent := pod.Lifetime < loopForgottenAfter && j.Now.Sub(pod.CrashedAt) < window
		looping := pod.Crash.Looping() && recent
		if pod.Ours && !pod.Terminating && looping {
			return podFailed(j, culprit{pod.Object, pod.Crash})
		}
	}
	return outcome.Outcome{}
}

func podFailed(j view.Job, c culprit) outcome.Outcome {
	if cause := j.Record.Run.Trouble.Crash; cause != "" && c.fault.Refused() {
		c.fault.Detail = cause // The refusal only follows from it.
	}
	detail := outcome.Scrub(c.fault.String(), j.Deployed)
	if run := j.Record.Run; run.Source == v1beta1.SourceRestorePoint && !run.Ran {
		detail += ", in a start from " + plan.Origin(run.Source, j.Record.State.Base)
	}
	return outcome.Stallf(v1beta1.ReasonPodFailed,
		"%s is failing: %s. Its events and its log (also with --previous) have the cause. "+
			"Correct that, or the spec; spec.restartNonce starts the job afresh with its state", c, detail)
}
