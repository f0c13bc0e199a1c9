package record

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

// SpendRestore notes that a restore from this value has been acted on. None is ignored.
func (r *Record) SpendRestore(value string) {
	if value != "" {
		spent.Restores.Add(&r.Deployed, value)
		r.Deployed.RestoreFromRemoved = false
	}
}

// FinishRestore spends a restore, and with it all that the annotations ask for. One that was passed over must
// not act afterwards. None is ignored.
func (r *Record) FinishRestore(resource metav1.Object, from plan.RestoreFrom) {
	if from == "" {
		return
	}
	r.SpendRecovery(resource)
	r.SpendRestore(string(from))
	// It comes last, as a record in storage keeps the latest value, and this is the one that may be in Git.
	written, _ := plan.ParseRestoreFrom(plan.WrittenRestore(resource)) // A bad value is never acted on.
	r.SpendRestore(string(written))
}

// SpendRecovery spends the pending value of holdfast.dev/recover, if there is one.
func (r *Record) SpendRecovery(resource metav1.Object) {
	recovery, _ := plan.PendingRecovery(resource, r.Deployed) // A bad value is never acted on.
	r.Deployed.LastRecovery = max(r.Deployed.LastRecovery, recovery.Serial)
	if recovery.Replaces != "" {
		spent.AddDigest(&r.Deployed, recovery.Replaces)
	}
}
