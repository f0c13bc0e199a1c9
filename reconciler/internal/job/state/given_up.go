package state

import (
	"cmp"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/specdiff"
)

// KeepGivenUp notes where a stopped job's state is, before a path that the user has named replaces it.
// Until the job has run from that path, an abort, a rollback or restore-from: latest can go back.
func KeepGivenUp(j view.Job, t view.Target, chosen plan.Plan) record.Record {
	state, id, at := &j.Record.State, j.Record.Job.JobID, j.Record.History.Time
	switch prior := state.Prior; {
	case !chosen.Chosen:
	case chosen.Point == nil:
		state.GivenUp = nil
	case state.GivenUp != nil: // One path that did not work replaces another.
		again := *state.GivenUp
		again.Wanted, state.GivenUp = false, &again
	case prior != nil && prior.Superseded && t.RestoreFrom == "": // The path is the newer state.
	case prior != nil && prior.Newest != nil && !prior.Newest.WhileRunning:
		state.GivenUp = &v1beta1.GivenUpState{JobID: prior.JobID, Base: prior.Newest, Time: prior.Time}
	case j.Deployed == nil, !state.EverRan && state.Progress != v1beta1.ProgressCheckpointed:
	case !j.Record.KeepsState():
		state.GivenUp = &v1beta1.GivenUpState{JobID: id, Time: at} // It goes back to starting empty.
	case state.HACheckpoint != nil && state.SavepointPrefix == "":
		state.GivenUp = &v1beta1.GivenUpState{JobID: id, Base: state.HACheckpoint, WrittenBy: state.WrittenBy, Time: at}
	default:
		state.GivenUp = &v1beta1.GivenUpState{
			JobID: id, Base: state.Base, Progress: state.Progress, Time: at,
			CheckpointDir: state.CheckpointDir, CheckpointID: state.Checkpoint.ID, WrittenBy: state.WrittenBy,
		}
	}
	return j.Record
}

// WantBack asks for the given-up state back, and reports whether there is any.
func WantBack(rec record.Record) (record.Record, bool) {
	if rec.State.GivenUp == nil {
		return rec, false
	}
	wanted := *rec.State.GivenUp
	wanted.Wanted, rec.State.GivenUp = true, &wanted
	return rec, true
}

// TakeBack makes the given-up state the job's own again, and reports whether the target asks for that. The run
// that failed must be known to have written nothing, and its HA data must be gone.
func TakeBack(j view.Job, t view.Target) (record.Record, bool, []outcome.Event) {
	given, asked := j.Record.State.GivenUp, t.RestoreFrom == plan.RestoreLatest || t.Rollback
	if given == nil || !asked || t.Diff.Class() == specdiff.Redeploy { // A redeploy that has yet to start comes first.
		return j.Record, false, nil
	}
	j.Record.Progress().TakenBack(*given)
	j.Record.Job.JobID, j.Record.Run.MayHaveRun = given.JobID, true
	// The history was not asked about state that was being given up, and may have a later run than that.
	j.Record.History.Time, j.Record.Operation.CurrentFor = cmp.Or(given.Time, j.Record.History.Time), ""
	const message = "The job never ran from the path that was named, and goes back to the state that it had before"
	return j.Record, true, []outcome.Event{outcome.Note(outcome.EventStateTakenBack, message)}
}

// forgetGivenUp forgets that state once the job has run from the path that replaced it.
func forgetGivenUp(rec record.Record) record.Record {
	if startedFromPath(rec) && (rec.Run.Ran || rec.State.Progress == v1beta1.ProgressCheckpointed) {
		rec.State.GivenUp = nil
	}
	return rec
}

// startedFromPath reports whether the recorded job is one that replaces the given-up state, and no longer
// the job that had it. A session cluster still lists that one for a while.
func startedFromPath(rec record.Record) bool {
	given := rec.State.GivenUp
	return given != nil && given.JobID != rec.Job.JobID
}
