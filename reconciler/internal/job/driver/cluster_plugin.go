package driver

import (
	"slices"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// firstPodDelay is how soon after its Deployment a pod is made, if it replaces no other. No job runs in less.
const firstPodDelay = 5 * time.Second

// runRecord returns what the plugin is to write when the recorded run starts.
func runRecord(j view.Job) lookup.RunRecord {
	run := j.Record.Run
	r := lookup.RunRecord{RunID: run.ID, StartedAt: run.StartedAt.Time}
	place := lookup.Place{
		CheckpointDir: j.Deployed.Option(flinkconf.CheckpointDir),
		Namespace:     j.Resource.GetNamespace(), Name: j.Resource.GetName(),
	}
	r.Marker = lookup.Marker{
		Place: place, Search: lookup.Search{JobID: j.Record.Job.JobID},
		Base: j.Record.State.Base, KeepsCheckpoints: j.Deployed.Checkpoints(),
	}
	r.Folders = []string{r.CheckpointFolder()}
	if root := j.Record.State.CheckpointRoot; recordable(root) {
		r.Folders = append(r.Folders, root+"/"+string(r.JobID))
	}
	if dir := j.Deployed.Option(flinkconf.SavepointDir); recordable(dir) {
		r.SavepointDirs = []string{dir}
	}
	if restores := j.Record.Deployed.SpentRestores; len(restores) > 0 {
		r.SpentRestore = restores[0]
	}
	return r
}

// recordable reports whether a look-up can read a folder, and its path has no secret.
func recordable(folder string) bool { return plan.Readable(folder) && redact.URLs(folder) == folder }

// Refuses reports whether a JobManager that starts now, and has no HA data, is known not to start the job.
func Refuses(j view.Job) bool {
	run, report := j.Record.Run, j.Seen.Flink
	if run.Guarded || run.Plugin == "" {
		return run.Guarded
	}
	refused := func(pod view.Pod) bool { return pod.JobManager && pod.Ours && pod.Crash.Refused() }
	wasRefused := report != nil && report.GuardTripped || slices.ContainsFunc(j.Seen.Cluster.Pods, refused)
	// One that began before the plugin was opened refuses too, and HA may then keep the job from being run.
	return wasRefused || run.Plugin == v1beta1.PluginGuarding && run.Ran && j.Deployed.HA() == flinkconf.HANone
}

// countFailedStarts adds a JobManager that is known not to have run the job, if the same is known of each before it.
func countFailedStarts(j view.Job) int64 {
	count := j.Record.Run.FailedStarts
	isNext := func(pod view.Pod) bool {
		refusedItself := count == 0 && pod.Crash.Refused() // It had run the job, and then lost its leadership.
		return pod.FailedToStart && pod.Ended() == count+1 && !refusedItself
	}
	if slices.ContainsFunc(j.Seen.Cluster.Pods, isNext) {
		return count + 1
	}
	return count
}

// hadEarlierJobManager reports whether a process has come and gone, which may have run the job unseen.
func hadEarlierJobManager(j view.Job, d *view.Deployment) bool {
	due := d.Created.Add(firstPodDelay)
	var pods bool
	for _, pod := range j.Seen.Cluster.Pods {
		if pod.JobManager && pod.Ours && (pod.Ended() > j.Record.Run.FailedStarts || pod.Created.After(due)) {
			return true
		}
		pods = pods || pod.JobManager
	}
	return !pods && d.Replicas > 0 && !d.Terminating && j.Now.After(due)
}
