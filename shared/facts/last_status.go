package facts

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

// LastStatus returns what a deleted resource of this one's name has left in the namespace, or nil.
func LastStatus(ctx context.Context, live client.Reader, resource v1beta1.Object) (last *history.LastStatus, _ error) {
	key := client.ObjectKey{Namespace: resource.GetNamespace(), Name: history.ConfigMapName(resource)}
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return last, nil // No resource can have had that name.
	}
	var cm corev1.ConfigMap
	switch err := live.Get(ctx, key, &cm); {
	case err == nil:
		last = history.LastStatusIn(&cm)
	case !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("reading ConfigMap %s: %w", key.Name, err)
	}
	return last, nil
}
