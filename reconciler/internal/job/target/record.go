package target

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/scaling"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
)

// Record makes the target the deployed spec, and spends the annotations that let it pass.
func Record(j view.Job, t view.Target) (view.Job, []outcome.Event) {
	deployed := j.Record.Spec != nil && t.Generation == j.Record.Deployed.Generation && len(t.Diff) == 0
	if deployed && t.RestoreFrom == "" && !t.Rollback {
		return j, nil
	}
	return deploy(j, t)
}

// deploy is apart from [Record] so that only a step that deploys moves the job to the heap.
func deploy(j view.Job, t view.Target) (_ view.Job, events []outcome.Event) {
	j.Record = scaling.Deploying(j, t)
	if run := &j.Record.Run; t.From != nil && run.Defaults != "" && run.ID == j.Stored().Run.ID {
		run.Defaults = t.To.DefaultsAfter(t.From) // The target is deployed with no start.
	}
	j = j.With(driver.Of(j.Subject).Deploy(j, t.To.Spec, t.Generation))
	j.Record.SpendAllow(t.Allow)
	j.Record.FinishRestore(j.Resource, t.RestoreFrom)
	j.Record, events = state.Guard(j) // The mode may have changed.
	return j, events
}
