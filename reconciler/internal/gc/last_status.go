package gc

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

// expireLastStatuses removes those of resources that were deleted before a time.
func (r *round) expireLastStatuses(ctx context.Context, scope string, before time.Time, reportOnly bool) {
	var expired []candidate
	err := r.read.each(ctx, configMaps, scope, func(cm metav1.Object) {
		if deleted, known := history.DeletedAt(cm); known && deleted.Before(before) {
			expired = append(expired, candidate{
				kind: configMaps, key: keyOf(cm), revision: revision{cm.GetUID(), cm.GetResourceVersion()},
			})
		}
	}, client.MatchingLabels{v1beta1.LabelLastStatus: "true"})
	if err != nil {
		r.Failed = true
		r.log.Error(err, "Could not sweep", "namespace", scope)
	}
	for _, c := range expired {
		r.collect(ctx, c, reportOnly)
	}
}
