package driver

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// firstPodDelay is how soon after its Deployment a pod is made, if it replaces no other. No job runs in less.
const firstPodDelay = 5 * time.Second

// WithPlugin gives a new run under the target the plugin, or the reason that it cannot have it.
// A start from HA data needs none, since it has the restore guard from the outset.
func WithPlugin(j view.Job, t view.Target, run v1beta1.Run) v1beta1.Run {
	d := For(j.Resource, t.To.Spec)
	hasStateToGuard := d.Traits().HasRestoreGuard && plan.KeepsState(t.To, j.Record.State) && !t.To.Batch()
	if !t.To.Job.Plugin || !hasStateToGuard || run.Source == v1beta1.SourceHAData {
		return run
	}
	if run.WithoutPlugin = plan.PluginObstacle(t.To, run.Changelog); j.Image == "" {
		run.WithoutPlugin = "the reconciler has no --image, and so cannot search storage"
	}
	if draft, err := d.Draft(j, t.To); err == nil && run.WithoutPlugin == "" { // The start reports an error.
		if run.WithoutPlugin = draft.PluginObstacle(); j.Record.PluginFault.Subject == draft.PluginSubject() {
			run.WithoutPlugin = "it does not load: " + j.Record.PluginFault.Cause
		}
	}
	if run.WithoutPlugin == "" {
		run.Plugin = v1beta1.PluginGuarding
	}
	return run
}

// getsPlugin reports whether the job would start with the plugin, if it were restarted for the target now.
func getsPlugin(j view.Job, t view.Target) bool {
	return WithPlugin(j, t, v1beta1.Run{Source: j.Plan(t).Source, Changelog: t.To.Changelog()}).Plugin != ""
}

// needsPluginTest reports whether preflight has to prove that the plugin loads. An image that has failed the test
// gets it again, since its tag may have moved.
func needsPluginTest(j view.Job, t view.Target, wanted, deployed render.Cluster) bool {
	proven := j.Record.Run.Plugin != "" && j.Record.Run.Ran && deployed.Deployment != nil &&
		deployed.PluginSubject() == wanted.PluginSubject()
	j.Record.PluginFault = v1beta1.PluginFault{}
	return !proven && getsPlugin(j, t)
}

// judgePluginTest records the verdict of a pod that has tested the plugin.
func judgePluginTest(
	j view.Job, wanted *settings.Resolved, tested render.Cluster, pod *view.Helper,
) (record.Record, action.Requests) {
	switch answer, ok := lookup.DecodeAnswer(pod.Message); {
	case !ok || answer.Error != "":
		cause := outcome.Scrub(cmp.Or(answer.Error, pod.Fault.String()), wanted)
		return j.Record, doubt("the plugin was not seen to load in its image: " + cause)
	case answer.PluginFault != "":
		cause := outcome.Scrub(answer.PluginFault, wanted)
		j.Record.PluginFault = v1beta1.PluginFault{Subject: tested.PluginSubject(), Cause: cause + namePluginFolder}
		return j.Record, doubt("the job will run without the plugin, as " + j.Record.PluginFault.Cause)
	case j.Record.PluginFault.Subject == tested.PluginSubject():
		j.Record.PluginFault = v1beta1.PluginFault{}
	}
	return j.Record, action.Requests{}
}

const namePluginFolder = ". Name the image's plugin folder in FLINK_PLUGINS_DIR in the pod template"

// LacksPlugin reports whether the recorded run was to start through the plugin, and has failed to load it.
func LacksPlugin(j view.Job) bool {
	if run := j.Record.Run; run.Plugin == "" || run.Ran {
		return false
	}
	crashed := func(pod view.Pod) bool { return pod.Ours && flink.LacksPlugin(pod.Crash.Detail) }
	return flink.LacksPlugin(j.Record.Run.Failure) || slices.ContainsFunc(j.Seen.Cluster.Pods, crashed)
}

// trackPluginFault covers the starts that preflight has not tried out.
func (c cluster) trackPluginFault(j view.Job) v1beta1.PluginFault {
	if !LacksPlugin(j) {
		return j.Record.PluginFault
	}
	draft, err := c.Draft(j, j.Deployed)
	if err != nil {
		return j.Record.PluginFault
	}
	const cause = "Flink has not found it, or the job's code has called FileSystem.initialize" + namePluginFolder
	return v1beta1.PluginFault{Subject: draft.PluginSubject(), Cause: cause}
}

// Refuses reports whether a JobManager that starts now, and has no HA data, is known not to start the job.
func Refuses(j view.Job) bool {
	run, report := j.Record.Run, j.Seen.Flink
	if run.Guarded || run.Plugin == "" {
		return run.Guarded
	}
	refused := func(pod view.Pod) bool { return pod.JobManager && pod.Ours && pod.Crash.Refused() }
	wasRefused := report != nil && report.GuardTripped || slices.ContainsFunc(j.Seen.Cluster.Pods, refused)
	// One that began before the plugin was opened refuses too, and HA may then keep the job from being run.
	hadJob := run.Ran && j.Deployed.HA() == flinkconf.HANone
	return wasRefused || run.Plugin == v1beta1.PluginGuarding && (hadJob || idlesAfterCrash(j))
}

// idleAfter is how long a restarted JobManager gets to come up with a job. It is far more than a main() takes.
const idleAfter = 5 * time.Minute

// idlesAfterCrash reports a JobManager that has no job long after a restart. HA stores a refusal as the job's result,
// so later ones submit nothing, and a further crash leaves no log that tells of it.
func idlesAfterCrash(j view.Job) bool {
	longAgo := func(pod view.Pod) bool {
		return pod.JobManager && pod.Ours && pod.Crash.Crashed() && j.Now.Sub(pod.CrashedAt) > idleAfter
	}
	return j.Answered() && len(j.Seen.Flink.Jobs) == 0 && slices.ContainsFunc(j.Seen.Cluster.Pods, longAgo)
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
