package review

import (
	"context"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/rules"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// World is where a review reads what a request does not say. It is [Live] or [Offline].
type World interface {
	// record returns what is deployed of a stored resource, whose spec is given resolved.
	record(ctx context.Context, stored v1beta1.Object, spec *settings.Resolved) (record.Record, error)
	facts(ctx context.Context, s *settings.Settings, stored v1beta1.Object, r *record.Record) plan.Facts
	find(ctx context.Context, namespace string, ref rules.Reference) rules.Referent
	// lastStatus returns that of a deleted resource of this one's name, or nil.
	lastStatus(ctx context.Context, created v1beta1.Object) *history.LastStatus
	namespaceGoing(ctx context.Context, name string) bool
}

// WithManifests returns a world in which references lead to these resources first, as they
// will once all are applied.
func WithManifests(w World, manifests []v1beta1.Object) World {
	known := make(map[identity]v1beta1.Object, len(manifests))
	for _, obj := range manifests {
		known[identity{v1beta1.KindOf(obj), obj.GetNamespace(), obj.GetName()}] = obj
	}
	return withManifests{w, known}
}

type identity struct{ kind, namespace, name string }

type withManifests struct {
	World

	known map[identity]v1beta1.Object
}

func (w withManifests) find(ctx context.Context, namespace string, ref rules.Reference) rules.Referent {
	if obj, ok := w.known[identity{ref.Kind, namespace, ref.Name}]; ok {
		return rules.Referent{Object: obj}
	}
	return w.World.find(ctx, namespace, ref)
}
