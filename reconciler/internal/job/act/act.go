// Package act carries out the actions that a decision picks. It decides nothing and waits for
// nothing, and each action is safe to repeat.
package act

import (
	"context"
	"fmt"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/submit"
	"github.com/holdfast-operator/holdfast/reconciler/internal/ha"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/observe"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/preflight"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Actor acts on Kubernetes and on Flink.
type Actor struct {
	Writer    client.Writer
	Live      client.Reader
	HTTP      *http.Client
	HA        ha.Stores
	Submitter *submit.Runner
}

// Do carries out one action for a job.
func (a *Actor) Do(ctx context.Context, s view.Subject, todo action.Action) error {
	resource := s.Resource
	switch todo := todo.(type) {
	case action.AddFinalizer:
		return a.patchFinalizer(ctx, resource, controllerutil.AddFinalizer)
	case action.RemoveFinalizer:
		return a.release(ctx, resource, todo)
	case action.RemoveLastStatus:
		return a.removeLastStatus(ctx, resource)
	case action.StopWithSavepoint:
		return observe.JobManager(s, a.HTTP).Stop(ctx, s.Record.Job.JobID, todo.Request)
	case action.CancelJob:
		return observe.JobManager(s, a.HTTP).Cancel(ctx, todo.ID)
	case action.Proceed:
		return nil
	case action.UploadJar:
		a.Submitter.Stage(ctx, client.ObjectKeyFromObject(resource), observe.JobManager(s, a.HTTP), todo.Staging)
		return nil
	case action.RunJar:
		a.Submitter.Launch(ctx, client.ObjectKeyFromObject(resource), observe.JobManager(s, a.HTTP), todo.Launch)
		return nil
	case action.DiscardJars:
		return a.discardJars(ctx, s, todo)
	case action.Scale:
		return a.scale(ctx, resource.GetNamespace(), todo)
	case action.Require:
		return observe.JobManager(s, a.HTTP).Require(ctx, s.Record.Job.JobID, todo.Requirements)
	case action.WriteAutoscalerState:
		return a.writeAutoscalerState(ctx, todo.ConfigMap)
	case action.Disown:
		return a.disown(ctx, resource.GetNamespace(), todo)
	case action.DeleteHAData:
		return a.HA.For(todo.Place).Delete(ctx, todo.Place)
	case action.ScaleDown:
		return a.scaleDown(ctx, resource.GetNamespace(), todo.Deployment)
	case action.Delete:
		return a.delete(ctx, resource.GetNamespace(), todo.Objects)
	case action.Create:
		return a.create(ctx, resource, todo)
	case action.SetGuard:
		return a.setGuard(ctx, resource, todo)
	case action.Relabel:
		return a.relabel(ctx, resource.GetNamespace(), todo.Objects)
	case action.TakeOwnership:
		return a.takeOwnership(ctx, resource, todo.Objects)
	case action.RepairSelector:
		return a.repairSelector(ctx, resource.GetNamespace(), todo.Service)
	case action.ForceDelete:
		return a.delete(ctx, resource.GetNamespace(), todo.Pods, client.GracePeriodSeconds(0))
	case action.CreateHelperPod:
		return preflight.Offer(ctx, todo.Forms, a.createPod)
	default:
		panic(fmt.Sprintf("no way to carry out a %T", todo))
	}
}

// patchFinalizer locks the patch, because a merge patch replaces the whole list.
func (a *Actor) patchFinalizer(
	ctx context.Context, resource v1beta1.Object, edit func(client.Object, string) bool,
) error {
	base, _ := resource.DeepCopyObject().(client.Object)
	if !edit(resource, v1beta1.Finalizer(v1beta1.KindOf(resource))) {
		return nil
	}
	if err := a.Writer.Patch(ctx, resource,
		client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the finalizer: %w", err)
	}
	return nil
}
