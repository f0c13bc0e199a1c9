// Package runrecord says what a job's history is to know of it: the record of its run, and its last status.
package runrecord

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/redact"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Folder returns the checkpoint folder that has the history under a spec, or "" if it can have none. It is the
// configured one, since a new resource knows no other.
func Folder(spec *settings.Resolved) string {
	if dir := spec.Option(flinkconf.CheckpointDir); plan.Searchable(spec, v1beta1.State{}) && !hasSecret(dir) {
		return dir
	}
	return ""
}

// KeptUnder reports whether the job has a history under a spec. That of a blue/green deployment is the active side's.
func KeptUnder(j view.Job, spec *settings.Resolved) bool {
	stateful := spec.Spec.Job.NamedMode().Keeps(j.Record.State) || plan.KeepsState(spec,
		j.Record.State) && !spec.Batch()
	return j.Image != "" && stateful && j.Record.Job.JobID != "" && !j.IsStandby() && Folder(spec) != ""
}

// MayKeepState reports whether a job under a spec is held by a history. One that names no mode may turn checkpoints
// on in its code.
func MayKeepState(j view.Job, spec *settings.Resolved) bool {
	job := spec.Spec.Job
	undecided := job != nil && job.NamedMode() == "" && !spec.Batch() && !j.Record.State.EverRan
	return plan.KeepsState(spec, j.Record.State) || undecided && Folder(spec) != ""
}

// Kept is [KeptUnder] for the deployed spec.
func Kept(j view.Job) bool {
	return j.Deployed != nil && j.RunsOn().Deployed != nil && KeptUnder(j, j.Deployed)
}

// Of returns the record of the deployed job, as things stand.
func Of(j view.Job) history.Record {
	state, search := j.Record.State, WhereToSearch(j, j.Deployed)
	r := history.Record{
		Version: history.Version, Namespace: j.Resource.GetNamespace(), Name: history.NameOf(j.Resource),
		Time: j.Record.History.Time, Image: j.Deployed.Spec.Image,
		JobID:         search.JobID,
		Folders:       slices.DeleteFunc(search.Folders, hasSecret),
		SavepointDirs: slices.DeleteFunc(search.SavepointDirs, hasSecret),
		Base:          withoutSecret(state.Base), PastBase: pastBase(j), KeepsCheckpoints: keepsCheckpoints(j),
		Tentative: tentative(j), SpentRestore: redact.URLs(spentRestore(j)),
	}
	// A job that has stopped at another's snapshot has none of its own that counts.
	if base := state.Base; state.Progress == v1beta1.ProgressNone && base != nil && base.JobID != "" &&
		base.JobID != r.JobID {
		r.JobID, r.Folders, r.SavepointDirs = base.JobID, nil, nil
	}
	if j.Deployed.Suspended() { // Another copy of the resource may have gone on in the folder that this one has left.
		r.SeeAlso = j.Record.History.MovedFrom
	}
	return r
}

// Digest changes when the history needs another record. What a search would find anyway is no part of it.
func Digest(j view.Job) string {
	state, at, base := j.Record.State, j.Record.History, ""
	if Settled(j) && state.Base != nil && state.Progress == v1beta1.ProgressNone {
		base = state.Base.Path
	}
	sum := sha256.Sum256(fmt.Appendln(nil,
		at.Time.Unix(), at.Folder, at.MovedFrom, history.NameOf(j.Resource), j.Record.Job.JobID, state.CheckpointRoot,
		j.Deployed.Option(flinkconf.SavepointDir), base, pastBase(j), keepsCheckpoints(j), tentative(j),
		spentRestore(j)))
	return hex.EncodeToString(sum[:8])
}

// Settled reports whether the job is suspended, has ended or is being deleted.
func Settled(j view.Job) bool {
	return j.Deployed.Suspended() || j.Record.Job.State.Terminal() || j.Record.Operation.Type == v1beta1.OperationDelete
}

// pastBase holds where an empty search would otherwise pass for a job that never got beyond its base.
func pastBase(j view.Job) bool {
	state := j.Record.State
	mayBeGone := state.Missing || Settled(j) && !keepsCheckpoints(j)
	return state.Progress == v1beta1.ProgressCheckpointed && mayBeGone || state.Missing && state.Base != nil
}

func keepsCheckpoints(j view.Job) bool {
	return j.Deployed.Checkpoints() && j.Deployed.RetainsCheckpoint(v1beta1.JobCanceled) && !j.Record.State.Missing
}

// tentative reports a base that the user has named, and that the job has yet to run from.
func tentative(j view.Job) bool {
	state := j.Record.State
	named := state.Base != nil && state.Base.JobID == "" && (state.GivenUp != nil || !state.EverRan)
	return named && !j.Record.Run.Ran && state.Progress != v1beta1.ProgressCheckpointed
}

// spentRestore returns the latest value, which is the one that may be in Git.
func spentRestore(j view.Job) string {
	if restores := j.Record.Deployed.SpentRestores; len(restores) > 0 {
		return restores[0]
	}
	return ""
}

func hasSecret(path string) bool { return redact.URLs(path) != path }

func withoutSecret(point *v1beta1.RestorePoint) *v1beta1.RestorePoint {
	if point != nil {
		point = new(*point)
		point.Path = redact.URLs(point.Path)
	}
	return point
}
