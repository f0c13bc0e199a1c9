package operation

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/health"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/takeover"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// KeepRunning reports on a job that has no operation, and keeps its cluster in repair.
func KeepRunning(j view.Job, t view.Target) (record.Record, action.Result) {
	if j.Deployed.Suspended() {
		return keepSuspended(j, t)
	}
	o := health.Outcome(j, t)
	if state.EndedClusterMustGo(j) { // What the JobManager knew of the job's end is in the record by now.
		rec, removal, _ := driver.Of(j.Subject).TakeDown(j)
		removal.Outcome = o
		return rec, removal
	}
	return j.Record, wait(j, o)
}

func keepSuspended(j view.Job, t view.Target) (record.Record, action.Result) {
	suspended := outcome.Healthy(v1beta1.ReasonJobSuspended, "The job is suspended"+resumesFrom(j, t))
	if takeover.KeepsEndedCluster(j) {
		return j.Record, wait(j, suspended)
	}
	rec, removal, remains := driver.Of(j.Subject).TakeDown(j)
	if !remains {
		return rec, action.Report(suspended)
	}
	var found string
	switch removal.Action.(type) {
	case action.ScaleDown:
		if !rec.Run.Adopted || !rec.Job.State.Terminal() { // The Apache operator leaves an ended job's cluster there.
			found = "its cluster was found deployed. That is removed"
		}
	case action.CancelJob:
		found = "was found running. It is cancelled"
	}
	if found != "" {
		warning := outcome.Warn(outcome.EventRunningWhileSuspended, "The job is suspended, and "+found)
		removal.Requests = removal.And(action.Send(warning.Sent(outcome.AfterAction)))
	}
	return rec, removal
}

// resumesFrom says what a suspended job would resume from.
func resumesFrom(j view.Job, t view.Target) string {
	switch newest := j.Record.State; {
	case !newest.Missing:
		return ", and will resume from " + plan.Origin(record.Source(newest), newest.Base)
	case newest.Unsearched:
		return ". Its newest state is only in its storage, which could not be read. The resume will look again"
	}
	_, advice := plan.Explain(plan.StateGone, t.Change, j.Facts())
	return ". Its newest state cannot be found, so it cannot resume yet. " + advice
}
