package state

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// RecordStart has a look-up pod write the record of a run that has no plugin to do that. The run waits for it,
// unless the outcome is zero.
func RecordStart(j view.Job) (record.Record, outcome.Outcome, action.Requests) {
	at := j.Record.History
	sameFolders := j.Record.Run.Source == v1beta1.SourceHAData && at.MovedFrom == ""
	if at.Recorded != "" || sameFolders || !runrecord.Kept(j) || driver.Of(j.Subject).Started(j) {
		return j.Record, outcome.Outcome{}, action.Requests{}
	}
	rec, underway, requests := writeRecord(j)
	j.Record = rec
	switch cause, lasting := helperpod.LookupFailure(j, j.Deployed); {
	case !underway:
		return j.Record, outcome.Outcome{}, requests
	case annotation.SkipsFailedLookup(j):
		rec, warned := warnOnce(j, outcome.EventLookupSkipped, "The job starts with no record in its history, as "+
			v1beta1.AnnotationSkipLookup+" asks")
		return rec, outcome.Outcome{}, requests.And(warned)
	case lasting:
		return j.Record, outcome.Stallf(v1beta1.ReasonStorageUnreadable,
			"The start waits until its record is in the job's history, which could not be written: %s. "+
				"That is retried, and the start goes on by itself. To start without it, run: %s",
			cause, annotation.SkipLookupCommand(j)), requests
	default:
		return j.Record, outcome.Waiting(v1beta1.ReasonStarting, "Recording the start in the job's history"), requests
	}
}

// UpdateHistory adds a record whenever the last one would no longer lead to the job's newest state, and never gives
// up. The caller must not be using the look-up pod in this step.
func UpdateHistory(j view.Job) (_ record.Record, underway bool, _ action.Requests) {
	rec := j.Record
	restarting := rec.Committed() && rec.Operation.Type != v1beta1.OperationDelete && !rec.State.Missing
	switch {
	case restarting, !runrecord.Kept(j), rec.History.Recorded == runrecord.Digest(j):
		return rec, false, action.Requests{}
	case !runrecord.Settled(j) && !rec.Run.MayHaveRun: // The pod could take a claim away from the JobManager's node.
		return rec, false, action.Requests{}
	}
	rec, underway, requests := writeRecord(j)
	if j.Record = rec; underway && helperpod.Overdue(j, rec.Lookup, j.Deployed) && rec.Lookup.Failures.Count > 0 {
		cause, _ := helperpod.LookupFailure(j, j.Deployed)
		rec, warned := warnOnce(j, outcome.EventStorageUnreadable, "The job's history could not be brought up to "+
			"date, so another Kubernetes cluster may not find its newest state. That is retried: "+cause)
		return rec, true, requests.And(warned)
	}
	return rec, underway, requests
}

func writeRecord(j view.Job) (_ record.Record, underway bool, _ action.Requests) {
	rec, answer, requests := helperpod.Lookup(j, helperpod.Query{
		Spec: j.Deployed, Drafter: driver.Of(j.Subject), Subject: []string{"record", runrecord.Digest(j)},
		Build: func(j view.Job) lookup.Query {
			write := runrecord.Write(j, runrecord.Of(j), j.Record.History.Folder)
			write.MovedFrom = j.Record.History.MovedFrom
			return lookup.Query{Write: write}
		},
	})
	if j.Record = rec; answer == nil {
		return rec, true, requests
	}
	j.Record.Lookup = v1beta1.HelperRequest{}
	return runrecord.Written(j), false, action.Requests{}
}

// warnOnce sends one Warning for the look-up that is under way.
func warnOnce(j view.Job, reason outcome.EventReason, message string) (record.Record, action.Requests) {
	if j.Record.Lookup.Fault != "" {
		return j.Record, action.Requests{}
	}
	j.Record.Lookup.Fault = j.Record.Lookup.Failures.LastCause
	return j.Record, action.Send(outcome.Warn(reason, message).Sent(outcome.BeforeStore))
}
