package state

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// A status may be a stale copy: one from a backup, or one in a Kubernetes cluster that the job has since left.
// Only the history can tell, so it is read before any start that does not follow a stop of the job's own cluster.

// NoteCurrent notes whether the operation finds the job's cluster in place, and so needs no word from the history.
func NoteCurrent(j view.Job) record.Record {
	op, cluster := &j.Record.Operation, j.Facts().Cluster
	justEnded := op.Type == v1beta1.OperationRecover || op.Type == v1beta1.OperationRollback
	if op.CurrentFor = ""; cluster != plan.ClusterAbsent && (cluster != plan.ClusterEnded || justEnded) {
		op.CurrentFor = j.Resource.GetUID()
	}
	return j.Record
}

// MayBeStale reports whether the history has to be read before the job starts from its own newest state.
func MayBeStale(j view.Job, t view.Target) bool {
	return j.Record.Operation.CurrentFor != j.Resource.GetUID() && followsHistory(j, t)
}

func followsHistory(j view.Job, t view.Target) bool {
	return runrecord.Kept(j) && !t.To.Suspended() && !j.Plan(t).Chosen
}

// readHistory leaves out a folder that the resource has only tried to move to, as that may be mistyped.
func readHistory(j view.Job, t view.Target) *lookup.ReadHistory {
	at := j.Record.History
	if at.Recorded == "" && at.MovedFrom != "" {
		at.Folder = ""
	}
	return runrecord.Read(j, at.Folder, at.MovedFrom, runrecord.Folder(t.To))
}

// awaitHistory holds a start whose history has yet to be read, unless the user has said to go on without.
func awaitHistory(j view.Job, t view.Target) (record.Record, outcome.Outcome, action.Requests) {
	switch cause, lasting := helperpod.LookupFailure(j, t.To); {
	case annotation.SkipsFailedLookup(j):
		j.Record.Operation.CurrentFor = j.Resource.GetUID()
		rec, warned := warnOnce(j, outcome.EventLookupSkipped,
			"The job starts though its history could not be read, as "+v1beta1.AnnotationSkipLookup+" asks")
		return rec, outcome.Outcome{}, warned
	case lasting:
		return j.Record, outcome.Stallf(v1beta1.ReasonStorageUnreadable,
			"The start waits for the job's history, which says whether the job has run elsewhere meanwhile. "+
				"It could not be read: %s. That is retried, and the start goes on by itself. To start without it, run: %s",
			cause, annotation.SkipLookupCommand(j)), action.Requests{}
	default:
		const message = "Looking in the job's history for a later run"
		return j.Record, outcome.Waiting(v1beta1.ReasonSearching, message), action.Requests{}
	}
}

// ranElsewhere reports whether the history ends with a run that this status knows nothing of, and that has state.
func ranElsewhere(j view.Job, last *lookup.Prior) bool {
	if last == nil || last.Newest == nil && !last.NotFound || last.JobID == j.Record.Job.JobID {
		return false
	}
	base := j.Record.State.Base
	atBase := base != nil && (base.JobID == last.JobID || last.Newest != nil &&
		flinkconf.SamePlace(last.Newest.Path, base.Path))
	return last.Time.After(j.Record.History.Time.Time) && !atBase
}

// pastOwnBase reports whether the job that wrote the base has gone on, as when the base was taken while it ran.
func pastOwnBase(j view.Job, last *lookup.Prior) bool {
	base := j.Record.State.Base
	if last == nil || last.Newest == nil || base == nil || j.Record.State.Progress != v1beta1.ProgressNone {
		return false
	}
	sameJob := base.JobID != "" && last.Newest.JobID == base.JobID && base.CheckpointID > 0
	return sameJob && last.Newest.CheckpointID > base.CheckpointID && !last.Newest.WhileRunning
}

// catchUp judges the status by the history. It reports whether that has settled where the state is, or holds the job.
func catchUp(j view.Job, t view.Target, last *lookup.Prior) (_ record.Record, settled bool, _ []outcome.Event) {
	j.Record.State.Prior, j.Record.Operation.CurrentFor = nil, j.Resource.GetUID()
	switch elsewhere := ranElsewhere(j, last); {
	case !elsewhere && !pastOwnBase(j, last):
		return j.Record, false, nil
	case !elsewhere:
	case t.RestoreFrom != plan.RestoreLatest, last.Newest == nil, last.Newest.WhileRunning:
		j.Record.State.Prior, j.Record.Operation.CurrentFor = &last.PriorState, ""
		return j.Record, true, nil
	default:
		j.Record.History.Time = last.Time
		j.Record.State.WrittenBy, j.Record.State.MaxParallelism = v1beta1.StateWriter{}, 0 // That run's are not known.
		j.Record.State.GivenUp = nil
	}
	rec, events := rebaseOnFound(j, *last.Newest)
	return rec, true, events
}

// staleHold says that the job has run elsewhere, if the history has shown that.
func staleHold(j view.Job) outcome.Outcome {
	prior := j.Record.State.Prior
	if prior == nil || !j.Record.Lookup.Done {
		return outcome.Outcome{}
	}
	if prior.Newest == nil || prior.Newest.WhileRunning {
		return outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"The job has run elsewhere since this status was written, as job %s, and no checkpoint of that is left. "+
				"Set the annotation %s to a path to start from, or to %q to start afresh%s",
			prior.JobID, v1beta1.AnnotationRestoreFrom, plan.RestoreEmpty, annotation.SpentRestoreHint(j))
	}
	return outcome.Stallf(v1beta1.ReasonPriorStateFound,
		"The job has run elsewhere since this status was written, and has reached %s. Make sure that it has stopped "+
			"there. Then set the annotation %s to %q to carry on from that, or to a path or %q to give it up%s",
		redact.URLs(prior.Newest.Path), v1beta1.AnnotationRestoreFrom, plan.RestoreLatest, plan.RestoreEmpty,
		annotation.SpentRestoreHint(j))
}
