// Package track brings a job's record up to date with what has happened since the last step.
package track

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/health"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/scaling"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/snapshots"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// update brings one part of the job up to date.
type update func(view.Job) (view.Job, []outcome.Event)

// beforeFirstStart are the updates of a job that has no deployed spec, in order.
var beforeFirstStart = []update{
	ofRecord(runrecord.TrackLastStatus),
	withEvents(annotation.TrackRestoreFrom),
	ofRecord(scaling.InheritOverrides),
	withEvents(snapshots.Track),
	ofRecord(trackJars),
}

// onceDeployed are the updates of any other job, in order. Each sees what those before it have done.
var onceDeployed = []update{
	ofRecord(runrecord.TrackLastStatus),
	withEvents(annotation.TrackRestoreFrom),

	// Which job Flink's report is about, and whether it counts.
	trackFailedMain,
	ofJob(ignoreRerun),
	ofJob(judgeSuccessor),
	ofJob(followCurrentJob),

	// What the run is configured to do.
	ofJob(trackDefaults),
	ofJob(state.TrackMode),
	ofRecord(state.TrackCheckpointRoot),

	// The job and its cluster.
	ofJob(awaitFinalStatistics),
	withEvents(trackJob),
	withEvents(trackCluster),
	ofJob(state.TrackExternalHA),
	withEvents(fault.TrackExceptions),

	// Where its newest state is.
	withEvents(state.Track),
	ofRecord(snapshots.TrackRestorePoints),
	withEvents(state.Guard),
	ofRecord(runrecord.Track),

	// Whether it works.
	ofRecord(health.TrackStability),
	ofJob(health.Check),
	ofRecord(endStart),

	withEvents(snapshots.Track),
	ofRecord(trackJars),
}

// Update returns the job with its record up to date, and with only those observations that can be trusted.
// It comes before the spec is judged, so the status follows the job whatever the spec says.
func Update(v view.View) (_ view.Job, events []outcome.Event) {
	j, updates := view.NewJob(v), onceDeployed
	if j.Deployed == nil {
		updates = beforeFirstStart
	}
	for _, apply := range updates {
		var more []outcome.Event
		j, more = apply(j)
		events = append(events, more...)
	}
	return j, events
}

func ofJob(f func(view.Job) view.Job) update {
	return func(j view.Job) (view.Job, []outcome.Event) { return f(j), nil }
}

func ofRecord(f func(view.Job) record.Record) update {
	return func(j view.Job) (view.Job, []outcome.Event) {
		j.Record = f(j)
		return j, nil
	}
}

func withEvents(f func(view.Job) (record.Record, []outcome.Event)) update {
	return func(j view.Job) (_ view.Job, events []outcome.Event) {
		j.Record, events = f(j)
		return j, events
	}
}
