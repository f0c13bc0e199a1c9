package helperpod

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Age returns how long a request has gone on, without the time that it has waited for a slot.
func Age(j view.Job, r v1beta1.HelperRequest) time.Duration {
	return untilQueued(r, r.Since.Time, j.Now)
}

// DeletionAge returns how long the deletion has gone on, without the time that its look-up has waited for a slot.
func DeletionAge(j view.Job) time.Duration {
	return untilQueued(j.Record.Lookup, j.Record.Operation.StartedAt.Time, j.Now)
}

func untilQueued(r v1beta1.HelperRequest, since, now time.Time) time.Duration {
	if r.QueuedAt.IsZero() {
		return now.Sub(since)
	}
	return max(0, r.QueuedAt.Sub(since))
}

// dequeue ends a request's wait for a slot, and moves the times that its deadlines count from by the length of it.
func dequeue(j view.Job, kind action.Helper) record.Record {
	request := requestOf(&j.Record, kind)
	if request.QueuedAt.IsZero() {
		return j.Record
	}
	if op := &j.Record.Operation; op.Type == v1beta1.OperationDelete && kind == action.Lookup {
		op.StartedAt = record.Stamp(j.Now.Add(-DeletionAge(j)))
	}
	request.Since, request.QueuedAt = record.Stamp(j.Now.Add(-Age(j, *request))), metav1.Time{}
	return j.Record
}
