// Package helperpod tracks the short-lived pods that pull a job's images or search its storage. Each pod works on
// a request in the status. A request that a step does not list in its [action.Requests] is over.
package helperpod

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// kinds are all the requests in a status.
var kinds = []action.Helper{action.Preflight, action.Lookup, action.PathCheck, action.FolderCheck}

// requestOf returns one kind of request in a record.
func requestOf(rec *record.Record, kind action.Helper) *v1beta1.HelperRequest {
	switch kind {
	case action.Preflight:
		return &rec.Preflight
	case action.Lookup:
		return &rec.Lookup
	case action.FolderCheck:
		return &rec.FolderCheck
	default:
		return &rec.PathCheck
	}
}

// Track keeps a request going without running a pod for it. Another purpose or subject starts it afresh.
func Track(j view.Job, kind action.Helper, purpose string, subject ...string) (record.Record, action.Requests) {
	sum := sha256.Sum256([]byte(purpose + "\n" + strings.Join(subject, "\n")))
	if digest := hex.EncodeToString(sum[:8]); requestOf(&j.Record, kind).Subject != digest {
		j.Record = dequeue(j, kind)
		*requestOf(&j.Record, kind) = v1beta1.HelperRequest{Subject: digest, Since: record.Stamp(j.Now)}
	}
	return j.Record, action.Requests{Helpers: kind}
}

// Done returns a request that has been answered or given up.
func Done(r v1beta1.HelperRequest) v1beta1.HelperRequest {
	return v1beta1.HelperRequest{Subject: r.Subject, Since: r.Since, Done: true}
}

// Failed returns a request whose present attempt has failed. Between attempts it changes nothing.
func Failed(r v1beta1.HelperRequest, now time.Time, cause string) v1beta1.HelperRequest {
	if r.Pod != "" {
		r.Failures = record.OneMore(r.Failures, now, cause)
		r.Pod, r.Refusal, r.ThroughFlink = "", "", false
	}
	return r
}

// Overdue reports whether a request has gone unanswered for the grace period.
func Overdue(j view.Job, r v1beta1.HelperRequest, spec *settings.Resolved) bool {
	return !r.Done && Age(j, r) >= spec.Job.GracePeriod
}

// NoteRefusal records why the API server has refused a helper pod.
func NoteRefusal(rec record.Record, create action.CreateHelperPod, cause string) record.Record {
	for _, kind := range kinds {
		if r := requestOf(&rec, kind); r.Pod == create.Forms[0][0].Name {
			r.Refusal = cmp.Or(r.Refusal, cause) // The API server lists its reasons in no fixed order.
		}
	}
	return rec
}
