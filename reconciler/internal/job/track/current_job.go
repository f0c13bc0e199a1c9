package track

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// The main() of an application that keeps no state may run several jobs. The record then follows one at a time.

// trackFailedMain takes a JobManager that main() has brought down for a failed job. If a job had run before that,
// the next process is running it again, and what that reports does not count.
func trackFailedMain(j view.Job) (_ view.Job, events []outcome.Event) {
	if report := j.Seen.Flink; report != nil && report.Job != nil && !j.Record.Run.Ran {
		return j, nil
	}
	var failure string
	for _, pod := range j.Seen.Cluster.Pods {
		failure = cmp.Or(pod.MainFailure, failure)
	}
	if failure != "" {
		j.Record.Run.Failure, j.Seen.Flink = outcome.Scrub(failure, j.Deployed), nil
		j.Record, events = j.WithJobState(v1beta1.JobFailed)
	}
	return j, events
}

// ignoreRerun keeps the recorded end of a stateless job if a new JobManager has started it before the guard
// was in place. The cluster is then removed like any other that no longer has the ended job.
func ignoreRerun(j view.Job) view.Job {
	report := j.Seen.Flink
	if report == nil || report.Job == nil || v1beta1.IsPaused(j.Resource) {
		return j
	}
	rerun := !report.Job.State.Terminal() && strconv.FormatInt(report.Job.StartTime, 10) != j.Record.Job.StartTime
	if rerun && state.EndedWithoutHA(j) && !j.Record.KeepsState() {
		j.Seen.Flink = &view.Report{Jobs: report.Jobs}
	}
	return j
}

// judgeSuccessor decides between a dropped job and the one that runs in its place. That one got past the restore
// guard before it was set, and began again where the run had. Whichever has come further has the state to keep.
func judgeSuccessor(j view.Job) view.Job {
	report := j.Seen.Flink
	if report == nil || !report.Dropped || report.Job == nil {
		return j
	}
	known := j.Seen.Live && j.Seen.HA.Presence != plan.Unknown
	if known && caughtUp(j, report.Checkpoints) {
		successor := *report
		successor.Dropped, j.Seen.Flink = false, &successor
		return j
	}
	j.Seen.Flink = &view.Report{Jobs: report.Jobs, Dropped: known}
	return j
}

// caughtUp reports whether a job with these checkpoints has come as far as the recorded one. If that never got
// past its base, a job that has begun there has, and stopping it would race its first checkpoint.
func caughtUp(j view.Job, c *flink.Checkpoints) bool {
	known, ha := j.Record.State, j.Seen.HA
	reached := max(known.Checkpoint.ID, ha.CheckpointID)
	has := func(s *flink.Snapshot) bool { return s != nil && s.ID >= reached }
	ofRecordedJob := func(o view.Object) bool { return strings.Contains(o.Name, string(j.Record.Job.JobID)) }
	// Only HA data that is there rules out a checkpoint that no one saw.
	haTells := ha.Presence == plan.Present || slices.ContainsFunc(j.Seen.HAObjects, ofRecordedJob)
	atBase := haTells && (!ha.NewerThan(known.Base) || c != nil && has(c.Restored))
	return known.Progress == v1beta1.ProgressPossible && atBase || c != nil && has(c.Completed)
}

// followCurrentJob moves the record to the job that now stands for all those of main().
func followCurrentJob(j view.Job) view.Job {
	report, rec := j.Seen.Flink, &j.Record
	if report == nil || report.Job == nil {
		return j
	}
	if rec.Run.MayRunSeveralJobs && len(report.Jobs) > 1 {
		rec.Run.Jobs = max(rec.Run.Jobs, int64(len(report.Jobs)))
	}
	if report.Job.ID != rec.Job.JobID {
		rec.Job.JobID, rec.Run.Checkpointing, rec.Run.Restarts = report.Job.ID, report.Checkpointing, v1beta1.Sample{}
		rec.State.Checkpoint, rec.State.CheckpointDir = v1beta1.Milestone{}, "" // Each job numbers its own checkpoints.
		j.Seen.HA = plan.HAData{Presence: plan.Unknown}                         // It was read for the other job.
	}
	return j
}
