package annotation

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

// TrackRestoreFrom says once that holdfast.dev/restore-from has been set to a spent value.
func TrackRestoreFrom(j view.Job) (record.Record, []outcome.Event) {
	deployed, written := &j.Record.Deployed, plan.WrittenRestore(j.Resource)
	if written == "" {
		spent.Restores.Remove(deployed, string(plan.RestoreLatest)) // It gives up no state, so it may act again.
		deployed.RestoreFromRemoved = len(deployed.SpentRestores) > 0
		return j.Record, nil
	}
	stayed := !deployed.RestoreFromRemoved && len(deployed.SpentRestores) > 0 && deployed.SpentRestores[0] == written
	message := plan.SpentRestoreMessage(j.Resource, *deployed)
	if message == "" || stayed {
		return j.Record, nil
	}
	j.Record.SpendRestore(written)
	return j.Record, []outcome.Event{outcome.Note(outcome.EventAnnotationSpent, message)}
}

// PendingRestore returns what holdfast.dev/restore-from still asks for. The other results hold even with an error.
func PendingRestore(j view.Job) (_ record.Record, _ plan.RestoreFrom, events []outcome.Event, _ error) {
	// A finalizer or a cluster of ours with no status: the status was lost, and with it what had been spent.
	if d := j.Seen.Cluster.Deployment; j.Resource.CommonStatus().Deployed == nil {
		if d != nil && (d.Ours || d.Abandoned) {
			j.Record, events = spendLeftovers(j)
		} else if j.HasFinalizer() {
			j.Record.SpendRecovery(j.Resource)
		}
	}
	from, err := plan.PendingRestore(j.Resource, j.Record.Deployed)
	switch op := j.Record.Operation; {
	case op.Phase == v1beta1.PhasePending:
	case from == "": // Once the job has been stopped for it, removing the annotation no longer withdraws it.
		from = plan.RestoreFrom(op.RestoreFrom)
	case spent.Restores.Digest(op.RestoreFrom) != spent.Restores.Digest(string(from)):
		j.Record.SpendRestore(op.RestoreFrom) // It has stopped the job, and the user has changed their mind.
	}
	return j.Record, from, events, err
}

// DropRestore spends a restore that will not be carried out.
func DropRestore(j view.Job, t view.Target) (record.Record, view.Target) {
	j.Record.FinishRestore(j.Resource, t.RestoreFrom)
	t.RestoreFrom, j.Record.Operation.RestoreFrom = "", ""
	return j.Record, t
}

// SpendFromHistory spends the value of holdfast.dev/restore-from that another resource of this name has acted on,
// whether Git has brought it here yet or not.
func SpendFromHistory(j view.Job, t view.Target, spentRestore string) (record.Record, view.Target) {
	if spentRestore == "" || spentRestore == string(plan.RestoreLatest) {
		return j.Record, t
	}
	written := plan.WrittenRestore(j.Resource)
	if spent.Restores.Digest(redact.URLs(written)) != spent.Restores.Digest(spentRestore) {
		spent.AddDigest(&j.Record.Deployed, spent.Restores.Digest(spentRestore))
		return j.Record, t
	}
	j.Record.SpendRestore(written)
	t.RestoreFrom, _ = plan.PendingRestore(j.Resource, j.Record.Deployed) // A bad value never gets this far.
	j.Record.Operation.RestoreFrom = ""
	return j.Record, t
}

// SpentRestoreHint returns what to add to advice about holdfast.dev/restore-from, if a value of it has been used.
func SpentRestoreHint(j view.Job) string {
	if d := j.Record.Deployed; len(d.SpentRestores) == 0 && !spent.Restores.Has(d, string(plan.RestoreEmpty)) {
		return ""
	}
	return ". A value that has been used does not act again; to repeat one, run: " + plan.RecoverCommand(j.Resource, "")
}

// spendLeftovers spends what the annotations ask for, when the status that said whether they had acted is gone.
func spendLeftovers(j view.Job) (record.Record, []outcome.Event) {
	j.Record.SpendRecovery(j.Resource)
	from, _ := plan.PendingRestore(j.Resource, j.Record.Deployed)
	if from == "" || from == plan.RestoreLatest {
		return j.Record, nil
	}
	j.Record.SpendRestore(string(from))
	message := plan.SpentRestoreMessage(j.Resource, j.Record.Deployed)
	return j.Record, []outcome.Event{outcome.Note(outcome.EventAnnotationSpent, message)}
}
