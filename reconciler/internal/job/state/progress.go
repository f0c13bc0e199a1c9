// Package state knows where a job's newest state is, and keeps the job from going back to older state.
package state

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Track updates the record's account of where the newest state is.
func Track(j view.Job) (_ record.Record, events []outcome.Event) {
	j.Record = trackAdopted(j)
	j.Record, events = trackProgress(j)
	return forgetGivenUp(j.Record), events
}

// trackAdopted takes back the assumption that an adopted job has checkpointed, if Flink says that it has not.
func trackAdopted(j view.Job) record.Record {
	run, state, c := j.Record.Run, j.Record.State, j.Checkpoints()
	asAdopted := run.Adopted && !run.Guarded && run.Source != v1beta1.SourceHAData
	assumed := state.Progress == v1beta1.ProgressCheckpointed && state.WrittenBy == v1beta1.StateWriter{}
	runsWithoutHAData := j.Record.Job.State == v1beta1.JobRunning && j.Seen.HA.Presence == plan.Absent
	nothingNewer := c != nil && (c.Newest() == nil || isBase(j, c.Newest()))
	if disproved := runsWithoutHAData && nothingNewer; asAdopted && assumed && disproved {
		j.Record.Progress().RunsFromBase()
	}
	return j.Record
}

func trackProgress(j view.Job) (record.Record, []outcome.Event) {
	report, c := j.Seen.Flink, j.Checkpoints()
	active := report != nil && report.Job != nil && !report.Job.State.Terminal()
	if active && j.Record.State.Progress == v1beta1.ProgressNone {
		j.Record.Progress().RunsFromBase() // It had ended, and a new JobManager runs it again.
	}
	if c != nil && c.Savepoint.WhileRunning() && isOwnBase(j, c.Savepoint) {
		j.Record.Progress().Checkpointed() // The Apache operator takes any savepoint for an ended job's state.
	}
	if j.Record.State.Progress == v1beta1.ProgressNone {
		return j.Record, nil
	}

	if c != nil {
		j.Record = trackCheckpoints(j, c)
	}
	j.Record = trackHAData(j)
	if c != nil && report.Job.State.Terminal() {
		return trackEnd(j, c)
	}
	return j.Record, nil
}

func trackCheckpoints(j view.Job, c *flink.Checkpoints) record.Record {
	if j.Record = trackRewind(j, c); j.Record.State.Rewound {
		return j.Record
	}
	state := &j.Record.State
	if j.Record.Run.Plugin != "" && state.Progress == v1beta1.ProgressPossible && c.Restored != nil &&
		!isBase(j, c.Restored) {
		j.Record.History.Recorded = "" // The job's code may have set a restore path, and so passed the plugin by.
	}
	switch {
	case c.Completed != nil, c.Savepoint != nil && !c.Savepoint.WhileRunning():
		j.Record = advanced(j)
		state.HACheckpoint, state.Missing, state.Unsearched, state.Uncommitted = nil, false, false, ""
	case c.Savepoint != nil && !fallsBackToBase(j):
		j.Record = advanced(j)
	}
	known := state.Checkpoint
	if known.JobStart != j.Record.Job.StartTime || j.Now.Sub(known.Time.Time) >= view.DriftInterval {
		state.Checkpoint = milestone(j)
	}
	if c.Completed != nil && c.Completed.Addressable() {
		state.CheckpointDir = c.Completed.Path[:max(0, strings.LastIndex(c.Completed.Path, "/"))]
	}
	return trackRestored(j, c)
}

// trackRestored draws conclusions from the snapshot that Flink says it has restored.
func trackRestored(j view.Job, c *flink.Checkpoints) record.Record {
	if c.Restored == nil {
		return j.Record
	}
	onlyRestored := c.Newest() == c.Restored && j.Record.State.Checkpoint.ID == 0
	if onlyRestored && isBase(j, c.Restored) && j.Deployed.CannotCheckpoint() {
		j.Record.Progress().RunsFromBase() // Its HA data may have been taken for newer state, and only led to the base.
	}
	switch state := j.Record.State; {
	case state.Progress != v1beta1.ProgressPossible:
	case !isBase(j, c.Restored):
		return advanced(j) // It checkpointed and failed over between two polls.
	case state.Base.CheckpointID != c.Restored.ID:
		// With its number, the base can be told from a newer checkpoint in HA data.
		j.Record.Progress().BaseNumbered(c.Restored.ID)
	}
	return j.Record
}

// trackRewind detects a new JobManager that runs the job from older state than it had reached.
func trackRewind(j view.Job, c *flink.Checkpoints) record.Record {
	state, job := &j.Record.State, j.Record.Job
	id := func(s *flink.Snapshot) int64 { return ptr.Deref(s, flink.Snapshot{}).ID }
	startedAgain := job.State == v1beta1.JobRunning && job.StartTime != state.Checkpoint.JobStart
	switch {
	case !startedAgain, id(c.Restored) >= state.Checkpoint.ID, !j.Record.KeepsState():
	case state.Searchable && id(c.Newest()) < state.Checkpoint.ID:
		state.Rewound = true // It has yet to reach the number of the newest checkpoint, and overwrite it.
	default:
		state.Rewound, state.Checkpoint, j.Record.Run.Rewound = false, v1beta1.Milestone{}, true
	}
	return j.Record
}

func trackHAData(j view.Job) record.Record {
	state := &j.Record.State
	if state.Progress == v1beta1.ProgressPossible && haDataPastBase(j) {
		j.Record = advanced(j)
	}
	if state.HACheckpoint != nil && j.Seen.HA.NewerThan(state.HACheckpoint) {
		j.Record = advanced(j)
		state.HACheckpoint, state.CheckpointDir = nil, "" // This run may write to another folder.
	}
	return j.Record
}

// haDataPastBase reports whether HA data is sure to be newer than the base. Until the base's number
// is known, that data may point to the base itself.
func haDataPastBase(j view.Job) bool {
	base := j.Record.State.Base
	return (base == nil || base.CheckpointID > 0) && j.Seen.HA.NewerThan(base)
}

// advanced notes that the deployed spec has state newer than the base.
func advanced(j view.Job) record.Record {
	j.Record.Progress().Checkpointed()
	j.Record.State.WrittenBy = plan.WriterOf(j.Deployed)
	return forgetGivenUp(j.Record) // Now, since that state may be made the base in this same step.
}

// milestone returns the job's latest known checkpoint, which it must never go back past.
func milestone(j view.Job) v1beta1.Milestone {
	switch known, c := j.Record.State.Checkpoint, j.Checkpoints(); {
	case !j.Record.KeepsState():
		return v1beta1.Milestone{}
	case c != nil && c.Completed != nil && c.Completed.ID > known.ID:
		return v1beta1.Milestone{ID: c.Completed.ID, JobStart: j.Record.Job.StartTime, Time: record.Stamp(j.Now)}
	default:
		return known
	}
}

// fallsBackToBase reports whether a job with no checkpoint of its own goes back to its base, and not to
// a savepoint that it ran on from. Flink does so in any failover. But if the base is empty state, or
// the job takes no checkpoints, that could give up all its work, and the user has to choose.
func fallsBackToBase(j view.Job) bool { return j.Record.State.Base != nil && j.Deployed.Checkpoints() }

func isBase(j view.Job, s *flink.Snapshot) bool {
	base := j.Record.State.Base
	return base != nil && flinkconf.Location(base.Path) == flinkconf.Location(s.Path)
}

// isOwnBase reports whether a snapshot is the base, and the recorded job itself wrote it.
func isOwnBase(j view.Job, s *flink.Snapshot) bool {
	return isBase(j, s) && j.Record.State.Base.JobID == j.Record.Job.JobID
}
