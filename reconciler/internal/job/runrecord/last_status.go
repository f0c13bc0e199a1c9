package runrecord

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

// LastStatus returns what a deleted resource leaves in its namespace, or nil if its job has no state. One that never
// started leaves that of the resource before it as it is.
func LastStatus(j view.Job) *history.LastStatus {
	if j.Deployed == nil || !j.Record.KeepsState() || j.IsStandby() || j.Seen.LastStatus != nil {
		return nil
	}
	state, own := j.Record.State, Of(j)
	// Unlike a history, this may be read where the job's storage is not to be seen.
	own.PastBase = own.PastBase || state.Progress == v1beta1.ProgressCheckpointed
	mayHaveWritten := state.Progress == v1beta1.ProgressPossible && j.Record.Run.MayHaveRun
	latest := spent.Restores.Digest(string(plan.RestoreLatest)) // It gives up no state, so it may act again.
	last := &history.LastStatus{
		Version: history.Version, Folder: j.Record.History.Folder,
		Spent: slices.DeleteFunc(spent.Digests(j.Record.Deployed), func(d string) bool { return d == latest }),
	}
	if own.Base != nil && !own.Tentative || own.PastBase || mayHaveWritten {
		last.Records = append(last.Records, own)
	}
	if given := state.GivenUp; own.Tentative && given != nil && (given.Base != nil || given.Progress != "") {
		last.Records = append(last.Records, ofGivenUp(j, own, *given))
	}
	last.Records = slices.DeleteFunc(last.Records, func(r history.Record) bool { return r.Check() != nil })
	if len(last.Records) == 0 {
		return nil
	}
	if gone := j.Record.Phase() == v1beta1.PhaseStopped || j.Deployed.Suspended(); gone && !mayHaveWritten {
		last.Newest = withoutSecret(knownNewest(state, own.Tentative))
	}
	return last
}

func ofGivenUp(j view.Job, own history.Record, given v1beta1.GivenUpState) history.Record {
	earlier := j
	earlier.Record.Progress().TakenBack(given)
	earlier.Record.Job.JobID, earlier.Record.History.Time = given.JobID, metav1.NewTime(own.Time.Add(-time.Second))
	r := Of(earlier)
	r.PastBase = given.Progress == v1beta1.ProgressCheckpointed
	return r
}

// knownNewest returns the newest state of a job that has stopped, or nil if it takes a search to find that.
func knownNewest(state v1beta1.State, tentative bool) *v1beta1.RestorePoint {
	switch given := state.GivenUp; {
	case tentative && given != nil && given.Progress == v1beta1.ProgressNone:
		return given.Base
	case tentative, state.Missing, state.SavepointPrefix != "":
		return nil
	case state.Progress == v1beta1.ProgressCheckpointed:
		return state.HACheckpoint
	default:
		return state.Base
	}
}

// TrackLastStatus notes that a deleted resource of this name has left its last status, and carries on from it.
func TrackLastStatus(j view.Job) record.Record {
	last, at := j.Seen.LastStatus, &j.Record.History
	if last == nil {
		return j.Record
	}
	if last.HasSpentRestore(j.Resource) && !spent.Restores.Has(j.Record.Deployed, plan.WrittenRestore(j.Resource)) {
		j.Record.SpendRestore(plan.WrittenRestore(j.Resource))
	}
	if !at.LastStatusLeft && len(last.Records) > 0 {
		at.Folder, at.Time = last.Folder, last.Records[0].Time
	}
	at.LastStatusLeft = true
	return j.Record
}
