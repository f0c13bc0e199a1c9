package gate

import (
	"fmt"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// HistoryWritable keeps a job running until its next run is known to be able to get its record, without which that
// run would not start. It tries by writing one for the present run, which also leads from a new folder to the old.
func HistoryWritable(in Input) Result {
	r, wanted := in.pass(), in.Target.To
	if !needsPreflight(in.Job, in.Target) || !runrecord.KeptUnder(in.Job, wanted) || provenWritable(in) {
		return r
	}
	var answer *lookup.Answer
	r.Record, answer, r.Requests = helperpod.Ask(in.Job, action.FolderCheck, helperpod.Query{
		Spec: wanted, Drafter: driver.Of(in.Subject),
		Subject: []string{"trial", fmt.Sprint(in.Resource.GetGeneration())},
		Build: func(j view.Job) lookup.Query {
			trial := runrecord.Of(j)
			trial.Tentative, trial.SeeAlso = true, j.Record.History.Folder
			return lookup.Query{Write: runrecord.Write(j, trial, runrecord.Folder(wanted))}
		},
	})
	check := &r.Record.FolderCheck
	switch cause, lasting := helperpod.Failure(r.Job, *check, wanted); {
	case answer != nil:
		*check = helperpod.Done(*check)
	case check.Done, annotation.SkipsLookup(in.Job) && check.Failures.Count > 0:
	case lasting:
		r.Hold = outcome.Stallf(v1beta1.ReasonPreflightFailed,
			"The job is left as it is, since its history could not be written under the new spec: %s. "+
				"The upgrade goes on once the cause or the spec is corrected. To go on regardless, run: %s",
			cause, annotation.SkipLookupCommand(in.Job))
	default:
		r.Hold = outcome.Waiting(v1beta1.ReasonPreflight, "Trying out the checkpoint folder, while the job runs on")
	}
	return r
}

// provenWritable holds if the folder stays, and has had a record written or needs none for the next run.
func provenWritable(in Input) bool {
	at := in.Record.History
	if at.Folder != runrecord.Folder(in.Target.To) {
		return false
	}
	return at.Recorded != "" || in.Plan(in.Target).Source == v1beta1.SourceHAData
}
