package job

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/holdfast-operator/holdfast/reconciler/internal/autoscale"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

const (
	// Promptly is the delay before observing the effect of an action.
	Promptly = 200 * time.Millisecond
	// atOnce is no delay to speak of. Zero would mean no further reconcile.
	atOnce = time.Millisecond
	// A job that is stopping gives no output, and no event tells when it has stopped. So it is polled
	// each stopPoll, or after one part in stopPollShare of the time that it has taken so far.
	stopPoll      = 50 * time.Millisecond
	stopPollShare = 20
	// queuedPoll is long, since thousands of first starts may wait for a helper pod,
	// and each reconcile makes a dozen API calls.
	queuedPoll = 5 * time.Minute
)

// Urgency says which jobs go first when many are due.
type Urgency int

// The values of Urgency.
const (
	// Urgent is what a person waits for, and a job whose state or output waits for the next step.
	Urgent Urgency = iota
	// Routine is a job of which nothing is expected.
	Routine
	// Background is a job that was [CreatedSuspended]. A restore from a backup brings thousands at once.
	Background
)

// Jitter lengthens a delay by a random part of at most factor times as much.
type Jitter func(delay time.Duration, factor float64) time.Duration

// Schedule returns when to reconcile again after a step.
func Schedule(v view.View, step Step, jitter Jitter) (time.Duration, Urgency) {
	after := delay(v, step, jitter)
	if due := step.Snapshots.Due; !due.IsZero() && due.Sub(v.Now) < after {
		return due.Sub(v.Now), Urgent
	}
	return after, urgency(v, step)
}

func urgency(v view.View, step Step) Urgency {
	rec, health := &step.Record, step.Outcome.Health
	noHelperAtWork := step.Helper.State == helperpod.Unused || step.Helper.Blocked
	switch {
	case step.Action == nil && noHelperAtWork && CreatedSuspended(v.Resource):
		return Background
	case step.Helper.Blocked, rec.Spec == nil && health == outcome.Stalled:
		return Routine
	case exposed(v.Resource, rec), rec.InOperation(), step.UpgradeSlot == SlotWanted:
		return Urgent
	case health == outcome.Ready, step.UpgradeSlot == SlotAwaited, rec.JobManager == v1beta1.JobManagerNotReady:
		return Routine
	default:
		return Urgent
	}
}

// delay returns how long to wait. Kubernetes objects wake the controller by themselves;
// Flink has to be polled, and so has HA data.
func delay(v view.View, step Step, jitter Jitter) time.Duration {
	switch _, deletesHAData := step.Action.(action.DeleteHAData); {
	case deletesHAData:
		return atOnce // The start waits for this alone, and no event tells of it.
	case step.Action != nil, step.SideAction != nil:
		return Promptly
	case step.Helper.Blocked && step.Record.Spec == nil: // A free slot wakes it, and it has no cluster to watch.
		return jitter(queuedPoll, 1)
	}
	spec := step.InForce(v)
	seldom := restingInterval(spec)
	return jitter(min(pollInterval(v, step, spec, seldom), seldom), 0.1)
}

func pollInterval(v view.View, step Step, spec *settings.Resolved, seldom time.Duration) time.Duration {
	rec, often := &step.Record, spec.Scoped.ProgressInterval
	// The guard follows the first checkpoint, and until then state is at risk.
	unguarded := exposed(v.Resource, rec) && spec.Checkpoints() && rec.Job.State == v1beta1.JobRunning
	switch {
	case step.Helper.Blocked && !unguarded:
		return seldom
	case stopping(step):
		since := cmp.Or(rec.Operation.TriggeredAt, rec.Operation.StartedAt)
		return min(often, max(stopPoll, v.Now.Sub(since.Time)/stopPollShare))
	case unguarded, hasDeadline(step, spec), nearsUnrecordedEnd(v, spec):
		return often
	case v.IsStandby() && rec.State.Progress == v1beta1.ProgressPossible:
		return often // The cut-over waits for its first checkpoint.
	case step.Outcome.Health == outcome.Ready, step.UpgradeSlot == SlotAwaited: // A free slot wakes the job.
		return seldom
	case rec.Committed() && step.Outcome.Health != outcome.Stalled:
		return often // The job is down, or about to be.
	case rec.JobManager == v1beta1.JobManagerNotReady && rec.Run.Ran && !rec.InOperation():
		return max(often, notReadyFor(v)) // A network fault silences many jobs at once.
	default:
		return max(often, notReadyFor(v)/10) // The longer a wait has lasted, the less often it is worth a poll.
	}
}

// hasDeadline reports whether something is under way that has to be ended or judged on time.
func hasDeadline(step Step, spec *settings.Resolved) bool {
	rec := &step.Record
	searching := rec.Lookup.Subject != "" && !rec.Lookup.Done && rec.Lookup.QueuedAt.IsZero()
	becomingStable := rec.Job.State == v1beta1.JobRunning && !rec.Stable && !spec.Checkpoints()
	checking := rec.PathCheck.Pod != "" || rec.FolderCheck.Pod != ""
	helperAtWork := checking || searching && step.Outcome.Health != outcome.Stalled
	return helperAtWork || becomingStable || rec.Operation.Type == v1beta1.OperationDelete
}

// restingInterval returns the time between reconciles of a job of which nothing is expected.
func restingInterval(spec *settings.Resolved) time.Duration {
	if !Sampled(spec) {
		return spec.Scoped.ReconcileInterval
	}
	options, _ := spec.Autoscaler() // The spec rules report them.
	return autoscale.Interval(spec, options)
}

// Sampled reports whether the load of a job with this deployed spec is sampled for the autoscaler.
func Sampled(spec *settings.Resolved) bool {
	return spec != nil && spec.Autoscaled() && !spec.Suspended()
}

// nearsUnrecordedEnd reports whether a job has begun to finish, and a new JobManager would not know that it had.
// If its JobManager goes before the end is seen, the job is run again.
func nearsUnrecordedEnd(v view.View, spec *settings.Resolved) bool {
	report := v.Seen.Flink
	if report == nil || report.Job == nil || report.Job.State.Terminal() {
		return false
	}
	bounded := report.Job.Tasks.Finished > 0 && !spec.Mode().Stateful() || spec.Batch()
	return bounded && spec.HA() == flinkconf.HANone
}

// stopping reports whether Flink is at work on a stop or a cancel.
func stopping(step Step) bool {
	reason := step.Outcome.Reason
	savepointing := reason == v1beta1.ReasonSavepointing && step.Record.Operation.TriggerID != ""
	return step.Outcome.Health == outcome.Reconciling && (savepointing || reason == v1beta1.ReasonCancelling)
}

// notReadyFor returns how long the resource has been reconciling or stalled, whichever it is.
func notReadyFor(v view.View) time.Duration {
	since := meta.FindStatusCondition(v.Resource.CommonStatus().Conditions, v1beta1.ConditionReconciling)
	if since == nil {
		return 0
	}
	return v.Now.Sub(since.LastTransitionTime.Time)
}
