// Package fault finds out why a job does not run, and for how long that has been so.
package fault

import (
	"cmp"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Lasts reports whether the present trouble has gone on for the grace period.
func Lasts(j view.Job) bool {
	since := j.Record.Run.Trouble.Since
	return !since.IsZero() && !j.Now.Before(since.Add(j.Deployed.Job.GracePeriod))
}

// TrackTrouble times how long the cluster has been short of a pod, or its job has been failing over. Pods may come
// and go meanwhile. The recorded run must be in place.
func TrackTrouble(j view.Job, working, shortOfPods bool) record.Record {
	run, cluster := &j.Record.Run, j.Seen.Cluster
	run.Crashes = 0
	for _, pod := range cluster.Pods {
		run.Crashes += pod.Restarts
	}

	c, faulty := findCulprit(j)
	ofPods := faulty || shortOfPods
	// After a fault of its pods, the job's own time starts afresh.
	ofJob := run.Failure != "" && run.Trouble.Reason == ""
	over := working && !KeepsFailing(j) || j.Record.Job.State.Terminal()
	if over || !ofPods && !ofJob {
		if run.Trouble.Reason != "" {
			j.Record.Deployed.ReleasedAt = record.Stamp(j.Now) // The release has yet to have its chance.
		}
		run.Trouble = v1beta1.Trouble{}
		return j.Record
	}
	if run.Trouble.Since.IsZero() {
		run.Trouble.Since = record.Stamp(j.Now)
	}
	run.Trouble.Exit = cmp.Or(cluster.Exit, run.Trouble.Exit)
	if run.Plugin == v1beta1.PluginGuarding && !run.Ran && c.fault.Crashed() && !c.fault.Refused() {
		run.Trouble.Crash = outcome.Scrub(c.fault.Detail, j.Deployed)
	}
	if ofPods && !c.fault.Lasting() && !c.fault.Crashed() {
		run.Trouble.Reason = cmp.Or(run.Trouble.Reason, c.fault.Reason, cluster.Evicted.Reason)
	}
	return j.Record
}

// OfCluster says which fault keeps a cluster from running its job. It is zero if there is none, or none yet.
func OfCluster(j view.Job) outcome.Outcome {
	switch c, faulty := findCulprit(j); {
	case faulty && c.lasts(j):
		return podFailed(j, c)
	case faulty:
		return outcome.Waitingf(NotRunningReason(j), "Waiting for %s: %s",
			c, outcome.Scrub(c.fault.String(), j.Deployed))
	case !Lasts(j):
		return outcome.Outcome{}
	case j.Record.Run.Failure != "" && !ShortOfPods(j):
		return failingOver(j)
	}
	last := cmp.Or(j.Seen.Cluster.Evicted, view.Fault{
		Reason: cmp.Or(j.Record.Run.Trouble.Reason, "NotStarted"), Detail: "its pods are missing, or do not start",
	})
	return outcome.Stallf(v1beta1.ReasonPodFailed, "The cluster has been short of a pod for over %s: %s%s. "+
		"The pods' events and the JobManager's log have the cause",
		j.Deployed.Job.GracePeriod, outcome.Scrub(last.String(), j.Deployed), lastExit(j))
}

// NotRunningReason tells a job that has yet to run from one that has stopped running.
func NotRunningReason(j view.Job) v1beta1.Reason {
	if j.Record.Run.Ran {
		return v1beta1.ReasonJobNotRunning
	}
	return v1beta1.ReasonStarting
}

func lastExit(j view.Job) string {
	if exit := j.Record.Run.Trouble.Exit; exit != "" {
		return "; a TaskManager last ended with " + exit
	}
	return ""
}
