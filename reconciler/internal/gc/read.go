package gc

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

const pageSize = 500

// kind is a kind of which only metadata is read.
type kind schema.GroupVersionKind

var (
	resources   = kind(v1beta1.GroupVersion.WithKind(v1beta1.KindFlinkDeployment))
	deployments = kind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
	pods        = kind(corev1.SchemeGroupVersion.WithKind("Pod"))
	configMaps  = kind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
)

func (k kind) object(key types.NamespacedName) *metav1.PartialObjectMetadata {
	obj := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	obj.SetGroupVersionKind(schema.GroupVersionKind(k))
	return obj
}

// reader reads from the API server. The cache would not do: it lacks what has other labels.
type reader struct{ live client.Reader }

// candidates returns what is stamped and not yet being deleted, in one namespace or in all.
func (r reader) candidates(ctx context.Context, namespace string) (found []candidate, _ error) {
	collect := func(as func(metav1.Object) candidate) func(metav1.Object) {
		return func(obj metav1.Object) {
			if obj.GetDeletionTimestamp().IsZero() {
				found = append(found, as(obj))
			}
		}
	}
	err := r.each(ctx, configMaps, namespace, collect(haData), client.HasLabels{v1beta1.LabelOwnerUID},
		client.MatchingLabels{v1beta1.LabelHAData: "true"})
	if err != nil {
		return nil, err
	}
	err = r.each(ctx, pods, namespace, collect(helperPod), client.HasLabels{v1beta1.LabelOwnerUID, v1beta1.LabelHelper})
	return found, err
}

// lastStatuses returns those of resources that were deleted before a time.
func (r reader) lastStatuses(ctx context.Context, namespace string, before time.Time) (old []candidate, err error) {
	err = r.each(ctx, configMaps, namespace, func(cm metav1.Object) {
		if deleted, known := history.DeletedAt(cm); known && deleted.Before(before) {
			version := revision{cm.GetUID(), cm.GetResourceVersion()}
			old = append(old, candidate{kind: configMaps, key: keyOf(cm), revision: version})
		}
	}, client.MatchingLabels{v1beta1.LabelLastStatus: "true"})
	return old, err
}

// resources returns every FlinkDeployment, also those of other operators.
func (r reader) resources(ctx context.Context, namespace string) (living, error) {
	l := newLiving()
	return l, r.each(ctx, resources, namespace, l.addResource)
}

// clusters returns what runs in a namespace, whatever its labels. Deployments come first, so
// that the last pod of one that goes in between is seen.
func (r reader) clusters(ctx context.Context, namespace string) (living, error) {
	l := newLiving()
	if err := r.each(ctx, deployments, namespace, l.addDeployment); err != nil {
		return l, err
	}
	return l, r.each(ctx, pods, namespace, l.addPod)
}

// newcomers returns what has taken a candidate's name since it was judged. No pod comes
// without a Deployment, and a UID never comes back, so a helper pod has nothing to wait for.
func (r reader) newcomers(ctx context.Context, c candidate) (living, error) {
	l := newLiving()
	if c.cluster == "" {
		return l, nil
	}
	if err := r.ifExists(ctx, deployments, c.clusterKey(), l.addDeployment); err != nil {
		return l, err
	}
	return l, r.ifExists(ctx, resources, c.clusterKey(), l.addResource)
}

func (r reader) ifExists(ctx context.Context, k kind, key types.NamespacedName, visit func(metav1.Object)) error {
	obj := k.object(key)
	switch err := r.live.Get(ctx, key, obj); {
	case err == nil:
		visit(obj)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("reading %s %s: %w", k.Kind, key, err)
	}
	return nil
}

// each holds one page at a time. The pages of one list are of one moment.
func (r reader) each(
	ctx context.Context, k kind, namespace string, visit func(metav1.Object), matching ...client.ListOption,
) error {
	options := (&client.ListOptions{Namespace: namespace, Limit: pageSize}).ApplyOptions(matching)
	for {
		var page metav1.PartialObjectMetadataList
		page.SetGroupVersionKind(schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Kind + "List"})
		if err := r.live.List(ctx, &page, options); err != nil {
			return fmt.Errorf("listing %ss: %w", k.Kind, err)
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return nil
		}
	}
}
