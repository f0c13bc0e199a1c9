package act

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

func (a *Actor) release(ctx context.Context, resource v1beta1.JobResource, todo action.RemoveFinalizer) error {
	if todo.LastStatus != nil {
		switch err := a.leave(ctx, todo.LastStatus); {
		case err == nil, apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		case todo.Overdue:
			log.FromContext(ctx).Error(err, "The resource goes without leaving its last status")
		default:
			return fmt.Errorf("leaving the last status in ConfigMap %s: %w", todo.LastStatus.Name, err)
		}
	}
	return client.IgnoreNotFound(a.patchFinalizer(ctx, resource, controllerutil.RemoveFinalizer))
}

// leave replaces an earlier last status, and no other ConfigMap.
func (a *Actor) leave(ctx context.Context, last *corev1.ConfigMap) error {
	exists := a.Writer.Create(ctx, last.DeepCopy())
	if !apierrors.IsAlreadyExists(exists) {
		return exists
	}
	var earlier corev1.ConfigMap
	if err := a.Live.Get(ctx, client.ObjectKeyFromObject(last), &earlier); err != nil {
		return err
	}
	if !history.IsLastStatus(&earlier) {
		return exists
	}
	earlier.Data, earlier.Annotations = last.Data, last.Annotations
	return a.Writer.Update(ctx, &earlier)
}

func (a *Actor) removeLastStatus(ctx context.Context, resource v1beta1.JobResource) error {
	last := metav1.ObjectMeta{Namespace: resource.GetNamespace(), Name: history.ConfigMapName(resource)}
	if err := a.Writer.Delete(ctx, &corev1.ConfigMap{ObjectMeta: last}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ConfigMap %s: %w", last.Name, err)
	}
	return nil
}
