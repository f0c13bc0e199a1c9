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
	"github.com/holdfast-operator/holdfast/shared/specdiff"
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
	canRead := j.Image != "" && j.Deployed != nil && j.RunsOn().Deployed != nil && runrecord.Folder(t.To) != ""
	if !canRead || j.IsStandby() || !runrecord.MayKeepState(j, t.To) {
		return false
	}
	if t.To.Suspended() { // The resume asks. But a search must not settle on the state of an earlier run.
		return j.Plan(t).Source == plan.SourceStorage
	}
	// The user's choice of state needs no history. But on a copy, that may be a choice which has long been acted on.
	recovery, _ := plan.PendingRecovery(j.Resource, j.Record.Deployed) // A bad value never gets this far.
	return !choosesState(t) || isCopy(j) && (recovery.From == "" || recovery.From == plan.RestoreLatest)
}

func choosesState(t view.Target) bool {
	return t.RestoreFrom != "" && t.RestoreFrom != plan.RestoreLatest || t.Diff.Class() == specdiff.Redeploy
}

func isCopy(j view.Job) bool {
	owner := j.Record.History.Owner
	return owner != "" && owner != j.Resource.GetUID()
}

// readHistory leaves out a folder that the resource has only tried to move to, as that may be mistyped.
func readHistory(j view.Job, t view.Target) *lookup.ReadHistory {
	at := j.Record.History
	if at.Recorded == "" && at.MovedFrom != "" {
		at.Folder = ""
	}
	read := runrecord.Read(j, at.Folder, at.MovedFrom, runrecord.Folder(t.To))
	if !j.Record.State.EverRan {
		read.Initial = plan.InitialPath(t.To.Spec)
	}
	return read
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
				"It could not be read: %s. That is retried, and the start goes on by itself. "+
				"To start without it, run: %s",
			cause, annotation.SkipLookupCommand(j)), action.Requests{}
	default:
		const message = "Looking in the job's history for a later run"
		return j.Record, outcome.Waiting(v1beta1.ReasonSearching, message), action.Requests{}
	}
}

// ranElsewhere reports whether the history ends with a run that this status knows nothing of, and that has state.
func ranElsewhere(j view.Job, last *lookup.Prior) bool {
	if last == nil || last.Newest == nil && !last.NotFound || last.Superseded || last.JobID == j.Record.Job.JobID {
		return false
	}
	base := j.Record.State.Base
	atBase := base != nil && (base.JobID == last.JobID || last.Newest != nil &&
		flinkconf.SamePlace(last.Newest.Path, base.Path))
	return last.Time.After(j.Record.History.Time.Time) && !atBase
}

// wentOn reports whether a job that this status knows has a later snapshot than the one that it would start from.
// That is so if the base was taken while that job ran, or if the HA data comes from a backup.
func wentOn(j view.Job, t view.Target, last *lookup.Prior) bool {
	if last == nil || last.Newest == nil || last.Newest.WhileRunning {
		return false
	}
	switch newest, base := last.Newest, j.Record.State.Base; {
	case j.Plan(t).Source == v1beta1.SourceHAData:
		return isCopy(j) && newest.JobID == j.Record.Job.JobID && newest.CheckpointID > j.Seen.HA.CheckpointID
	case base == nil, j.Record.State.Progress != v1beta1.ProgressNone:
		return false
	default:
		sameJob := base.JobID != "" && newest.JobID == base.JobID
		return sameJob && base.CheckpointID > 0 && newest.CheckpointID > base.CheckpointID
	}
}

// catchUp judges the status by the history. It reports whether that has settled where the state is, or holds the job.
func catchUp(
	j view.Job, t view.Target, last *lookup.Prior,
) (_ record.Record, _ view.Target, settled bool, events []outcome.Event) {
	j.Record.State.Prior, j.Record.Operation.CurrentFor = nil, j.Resource.GetUID()
	elsewhere := ranElsewhere(j, last)
	if elsewhere {
		j.Record, t = annotation.SpendFromHistory(j, t, last.SpentRestore)
	}
	switch {
	case !elsewhere && wentOn(j, t, last):
		j.Record, events = rebaseOnFound(j, *last.Newest)
	case !elsewhere, t.RestoreFrom != "" && t.RestoreFrom != plan.RestoreLatest:
		return j.Record, t, false, nil
	case t.RestoreFrom == "", last.Newest == nil, last.Newest.WhileRunning:
		j.Record.State.Prior, j.Record.Operation.CurrentFor = &last.PriorState, ""
	default:
		j, t = withoutRedeploy(j, t)
		j.Record.Progress().Inherited()
		j.Record.History.Time = last.Time
		j.Record, events = rebaseOnFound(j, *last.Newest)
	}
	return j.Record, t, true, events
}

// withoutRedeploy takes a redeploy as done, since the user has asked for the state of a later run.
func withoutRedeploy(j view.Job, t view.Target) (view.Job, view.Target) {
	if t.Diff.Class() != specdiff.Redeploy {
		return j, t
	}
	rec, spec := j.Record, j.Record.Spec.DeepCopy()
	spec.Job.SavepointRedeployNonce = t.To.Spec.Job.SavepointRedeployNonce
	rec.Deploy(spec, rec.Deployed.Generation)
	j = j.With(rec)
	t.From, t.Diff = j.Deployed, plan.Between(j.Deployed, t.To).Diff
	return j, t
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
			"there. Then set the annotation %s to %q to carry on from that, or to a path or %q to give it up%s%s",
		redact.URLs(prior.Newest.Path), v1beta1.AnnotationRestoreFrom, plan.RestoreLatest, plan.RestoreEmpty,
		ownState(j.Record.State), annotation.SpentRestoreHint(j))
}

// ownState is for two jobs that only share a name and a checkpoint folder.
func ownState(state v1beta1.State) string {
	const prefix = ". If that is another job of this name, this one's own state is "
	switch {
	case state.Progress == v1beta1.ProgressNone && state.Base != nil:
		return prefix + redact.URLs(state.Base.Path)
	case state.CheckpointDir != "":
		return prefix + "the highest chk-N under " + redact.URLs(state.CheckpointDir)
	default:
		return ""
	}
}
