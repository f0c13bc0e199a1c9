package state

import (
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/snapshots"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// StopRequested notes that the job is about to be asked to stop with a savepoint. From here on a savepoint may
// exist whose path no one has seen. So the base no longer counts as the newest state, and a JobManager that
// restarts must not go back to it.
func StopRequested(j view.Job, t view.Target) record.Record {
	state := &j.Record.State
	atBase := state.Progress == v1beta1.ProgressPossible || state.OnlyStopping
	j.Record = advanced(j)
	state.OnlyStopping = atBase
	state.Checkpoint = milestone(j)
	j.Record.Progress().Guarded(driver.Of(j.Subject).Traits().HasRestoreGuard)
	folder := redact.URLs(strings.TrimRight(runrecord.StopFolder(j, t.SavepointDir()), "/"))
	state.SavepointPrefix = fmt.Sprintf("%s/savepoint-%.6s-", folder, j.Record.Job.JobID)
	state.SavepointFormat = t.SavepointFormat()
	return j.Record
}

// StopFailed undoes what [StopRequested] assumed, if that savepoint was the only sign of state
// beyond the base. Storage is still searched before the base is used.
func StopFailed(j view.Job) record.Record {
	state, c := j.Record.State, j.Checkpoints()
	hasOtherState := state.Checkpoint.ID > 0 || state.HACheckpoint != nil || state.Rewound
	if c == nil || !state.Searchable || hasOtherState {
		return j.Record
	}
	newest := c.Newest()
	if fallsBackToBase(j) {
		newest = c.Committed()
	}
	stillEmpty := newest == nil && state.Base == nil
	if stillEmpty || newest != nil && isBase(j, newest) {
		j.Record.Progress().RunsFromBase()
	}
	return j.Record
}

// StoppedAt records the snapshot that the job has ended with as its newest state.
func StoppedAt(j view.Job, s *flink.Snapshot) (record.Record, []outcome.Event) {
	return rebase(j, restorePoint(j, s))
}

// rebase lists a restore point, and makes it the base.
func rebase(j view.Job, point v1beta1.RestorePoint) (_ record.Record, events []outcome.Event) {
	if point.Kind == v1beta1.RestorePointSavepoint && j.Record.State.SavepointPrefix != "" {
		point.Format = j.Record.State.SavepointFormat
	}
	j.Record, events = snapshots.Register(j, point)
	j.Record = snapshots.AddRestorePoint(j, point)
	j.Record.Progress().Rebased(&point)
	return j.Record, events
}

func restorePoint(j view.Job, s *flink.Snapshot) v1beta1.RestorePoint {
	point := v1beta1.RestorePoint{
		Path: s.Path, Kind: v1beta1.RestorePointCheckpoint, JobID: j.Record.Job.JobID, CheckpointID: s.ID,
		Time: record.Stamp(j.Now),
	}
	if s.IsSavepoint {
		point.Kind = v1beta1.RestorePointSavepoint
	}
	if s.CompletedAt > 0 {
		point.Time = record.Stamp(time.UnixMilli(s.CompletedAt))
	}
	return point
}

// NoteHACheckpoint records the checkpoint that HA data points to, so that it can still be
// named if that data is lost. All pods must be gone, or a newer one could follow.
func NoteHACheckpoint(j view.Job) record.Record {
	state, id := j.Record.State, j.Seen.HA.CheckpointID
	newest := j.Seen.HA.NewerThan(state.Base) && id >= state.Checkpoint.ID && !state.Rewound
	hasPath := state.Progress == v1beta1.ProgressCheckpointed && state.CheckpointDir != ""
	noted := state.HACheckpoint != nil && state.HACheckpoint.CheckpointID == id
	if newest && hasPath && !noted {
		point := restorePoint(j, &flink.Snapshot{ID: id, Path: fmt.Sprintf("%s/chk-%d", state.CheckpointDir, id)})
		j.Record.AddRestorePoint(point)
		j.Record.State.HACheckpoint = &point
	}
	return j.Record
}
