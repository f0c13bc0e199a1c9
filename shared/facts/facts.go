// Package facts gathers what a plan needs to know. It is the only shared package that reads a cluster.
package facts

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Gather returns the facts of a stored resource, for a caller that does not talk to Flink.
// They can be used even with an error, which says why the HA data is unknown.
func Gather(
	ctx context.Context, live client.Reader, s *settings.Settings, resource client.ObjectKey, r *record.Record,
) (plan.Facts, error) {
	f, ha := GatherWithHA(ctx, live, s, resource, r)
	return f, ha.Err
}

// GatherWithHA is [Gather], and also returns the HA data that the facts are from.
func GatherWithHA(
	ctx context.Context, live client.Reader, s *settings.Settings, resource client.ObjectKey, r *record.Record,
) (plan.Facts, plan.HAData) {
	switch none := (plan.HAData{Presence: plan.Absent}); {
	case r.Spec == nil:
		return plan.Facts{}, none
	case r.Session != "": // The cluster's HA data is no way to carry one job's state.
		return r.Facts(none), none
	}
	var ha plan.HAData
	kind := s.Resolve(resource.Namespace, r.Spec).StartedAs(r.Run).HA()
	if store, external := kind.External(); external {
		ha = r.ExternalHAData(store)
	} else {
		ha = ReadHA(ctx, live, resource, r.Job.JobID, kind)
	}
	return r.Facts(ha), ha
}
