package decide

import (
	"errors"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// awaitCertificates holds a spec whose cluster could not be called, and so could never be stopped
// with a savepoint. It is not part of preflight, as it also holds a first start.
func (p *pass) awaitCertificates(wanted *settings.Resolved) *Outcome {
	if p.TLS == nil || wanted.Suspended() || p.target.change.Operation(p.facts()) == "" {
		return nil
	}
	const held = "The spec waits for the certificates of its REST endpoint: "
	fault, known := errors.AsType[*flink.TLSError](p.TLS)
	ready := record.Ready(p.Resource.CommonStatus().Outcome)
	switch {
	case known && !fault.Pending:
		return &Outcome{Stalled, v1beta1.ReasonCertificateMissing, held + p.TLS.Error()}
	case waitedFor(ready.Reason) && p.Now.Sub(ready.LastTransitionTime.Time) >= wanted.Job.GracePeriod:
		return &Outcome{Stalled, v1beta1.ReasonCertificateMissing, held + p.TLS.Error() + ". The events of this resource and of its Certificates have the cause"}
	default:
		return &Outcome{Reconciling, v1beta1.ReasonIssuingCertificate, held + p.TLS.Error()}
	}
}

func waitedFor(reason string) bool {
	return reason == string(v1beta1.ReasonIssuingCertificate) || reason == string(v1beta1.ReasonCertificateMissing)
}

// tlsCause returns what to add to a message about a JobManager that does not answer. Other causes pass too often to name.
func tlsCause(err error) string {
	if fault, ok := errors.AsType[*flink.TLSError](err); ok {
		return ": " + fault.Cause
	}
	return ""
}
