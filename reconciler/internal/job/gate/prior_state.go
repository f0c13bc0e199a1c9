package gate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// NoPriorState holds the first start of a job whose name has state already, as after a prune and its revert,
// or a restore from a backup. If holdfast.dev/restore-from asks for the latest state, the job inherits it.
func NoPriorState(in Input) Result {
	// A new side is told where to start, and the state under its name is outdated.
	if in.Deployed != nil || in.IsStandby() {
		return in.pass()
	}
	if copies := driver.Of(in.Subject).Copies(in.Job); len(copies) > 0 {
		return judgeRunningCopy(in, copies[0].ID)
	}
	if !runrecord.MayKeepState(in.Job, in.Target.To) && in.Seen.LastStatus == nil {
		return in.pass()
	}
	return in.pass().through([]Gate{readHistory, judgePriorState})
}

// judgeRunningCopy holds a session job's first start while its cluster runs a job of the same name.
func judgeRunningCopy(in Input, job v1beta1.JobID) Result {
	switch in.Target.RestoreFrom {
	case "":
		return in.hold(outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"The session cluster still runs job %s of an earlier resource of this name. Set the annotation %s to %q "+
				"to replace it and carry on from its state, to a path to start from that, or to %q to start afresh%s",
			job, v1beta1.AnnotationRestoreFrom, plan.RestoreLatest, plan.RestoreEmpty,
			annotation.SpentRestoreHint(in.Job)))
	case plan.RestoreLatest:
		return inherit(in, job, nil, true).pass()
	default: // It is cancelled, and its state given up.
		return in.pass()
	}
}

// priorState is what earlier resources of this name have left.
type priorState struct {
	// stored is what the history leads to.
	stored v1beta1.PriorState
	// last is the last status of a deleted resource, or nil.
	last *history.LastStatus
	// haData is zero if there is none.
	haData view.PriorHA
	// deployment is the JobManager's, or nil.
	deployment *view.Deployment
}

func priorStateOf(j view.Job) (prior priorState) {
	prior.stored, prior.last = ptr.Deref(j.Record.State.Prior, v1beta1.PriorState{}), j.Seen.LastStatus
	if prior.last != nil && prior.last.Fault != nil {
		prior.stored.Newest, prior.stored.NotFound = nil, true // It may have led to newer state than storage does.
	}
	if i := slices.IndexFunc(j.Seen.PriorHA, isPresent); i >= 0 {
		prior.haData = j.Seen.PriorHA[i]
	}
	if d := j.Seen.Cluster.Deployment; d != nil && (d.Ours || d.Abandoned) {
		prior.deployment = d
	}
	return prior
}

func isPresent(prior view.PriorHA) bool { return prior.Data.Presence == plan.Present }

// list names what a fresh start would give up.
func (p priorState) list() (found []string) {
	if p.stored.Newest != nil && !p.stored.Superseded {
		found = append(found, redact.URLs(p.stored.Newest.Path))
	}
	if p.stored.Rival != nil && !p.stored.Superseded {
		found = append(found, redact.URLs(p.stored.Rival.Path))
	}
	if p.stored.NotFound {
		found = append(found, p.notFound())
	}
	if p.haData.JobID != "" && (p.stored.Newest == nil || p.haData.JobID != p.stored.JobID) {
		found = append(found, "HA data in "+p.haData.String())
	}
	if p.deployment != nil {
		found = append(found, p.deployment.String()+", which may still run the job")
	}
	return found
}

// notFound says what is known of state that no search has found.
func (p priorState) notFound() string {
	if p.last != nil {
		return p.last.Where()
	}
	return "the checkpoints of job " + string(p.stored.JobID)
}

// disputed reports whether HA data has a later checkpoint than storage, and of another job. Checkpoint ids go on from
// job to job, so either the history is outdated, or the ids have started again since a backup.
func (p priorState) disputed() bool {
	return p.stored.Newest != nil && p.haData.JobID != p.stored.JobID && p.haData.Data.NewerThan(p.stored.Newest)
}

// onlyStorage reports that no cluster and no HA data is left.
func (p priorState) onlyStorage() bool { return p.haData.JobID == "" && p.deployment == nil }

// uncommitted reports whether all that is left is a savepoint after which the job kept running.
func (p priorState) uncommitted() bool {
	return p.onlyStorage() && p.stored.Newest != nil && p.stored.Newest.WhileRunning
}

func judgePriorState(in Input) Result {
	prior, restore := priorStateOf(in.Job), in.Target.RestoreFrom
	stored, haData, found := prior.stored, prior.haData, prior.list()
	latest, job := restore == plan.RestoreLatest, cmp.Or(stored.JobID, haData.JobID)
	switch {
	case prior.uncommitted() && (latest || restore == "" && !stored.Superseded):
		return in.hold(outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"An earlier resource of this name has left no checkpoint, only the savepoint %s. That %s. "+
				"To accept that, set the annotation %s to its path; "+
				"or set it to another path, or to %q to start afresh",
			redact.URLs(stored.Newest.Path), plan.UncommittedRisk,
			v1beta1.AnnotationRestoreFrom, plan.RestoreEmpty))
	case stored.NotFound && prior.onlyStorage() && (latest || restore == ""):
		return in.hold(outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"An earlier resource of this name had state that this one cannot find: %s. "+
				"Set the annotation %s to a path to start from, or to %q to start afresh%s",
			prior.notFound(), v1beta1.AnnotationRestoreFrom, plan.RestoreEmpty, annotation.SpentRestoreHint(in.Job)))
	case latest && stored.Rival != nil:
		return in.hold(outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"Earlier resources of this name have left the state of two jobs, and which is meant is not known: %s. "+
				"Set the annotation %s to the path of one",
			strings.Join(found, "; "), v1beta1.AnnotationRestoreFrom))
	case latest && prior.disputed():
		return in.hold(outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"Earlier resources of this name have left the state of two jobs, and which is the latest is not known: "+
				"%s, and checkpoint %d of job %s, to which %s points. Set the annotation %s to the path of one",
			redact.URLs(stored.Newest.Path), haData.Data.CheckpointID, haData.JobID, haData,
			v1beta1.AnnotationRestoreFrom))
	case latest && job != "":
		return inherit(in, job, stored.Newest, prior.deployment != nil).pass()
	case len(found) == 0, restore != "" && !latest:
		return in.pass()
	default:
		return in.hold(outcome.Stallf(v1beta1.ReasonPriorStateFound,
			"An earlier resource of this name has left state: %s. Set the annotation %s to %q to carry on from it, "+
				"to a path to start from that, or to %q to start afresh%s",
			strings.Join(found, "; "), v1beta1.AnnotationRestoreFrom, plan.RestoreLatest, plan.RestoreEmpty,
			annotation.SpentRestoreHint(in.Job)))
	}
}

// inherit makes an earlier resource's job this one's, as if it had been deployed under this spec and had lost its
// cluster. From there on it is an ordinary restore.
func inherit(in Input, job v1beta1.JobID, newest *v1beta1.RestorePoint, mayStillRun bool) Input {
	d := driver.Of(in.Subject)
	in.Job = in.With(d.Deploy(in.Job, in.Target.To.Spec, in.Resource.GetGeneration()))
	in.Target.From = in.Deployed
	in.Seen.HA.Presence = plan.Unknown // It has not been read for this job.

	rec := &in.Record
	rec.Job = v1beta1.JobStatus{JobID: job, State: v1beta1.JobReconciling}
	rec.Progress().Inherited()
	if last := in.Seen.LastStatus; last != nil && last.Fault == nil && last.Records[0].JobID == job &&
		len(last.Records[0].Folders) > 0 {
		rec.State.CheckpointDir = last.Records[0].Folders[0] // This spec may name another folder.
	}
	rec.Run.MayHaveRun = mayStillRun && d.Traits().OutlivesResource
	switch {
	case newest == nil, newest.WhileRunning:
	case !mayStillRun:
		rec.Progress().Rebased(newest)
	case newest.JobID == job:
		rec.State.Checkpoint.ID = newest.CheckpointID // HA data from a backup is older, and must not count.
	}
	return in
}
