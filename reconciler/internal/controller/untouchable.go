package controller

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// untouchableError is a status that Holdfast can neither act on nor write to.
type untouchableError struct {
	reason  v1beta1.Reason
	message string
}

func (e *untouchableError) Error() string { return e.message }

func readRecord(s *settings.Settings, resource v1beta1.JobResource) (record.Record, error) {
	rec, err := record.Read(resource)
	switch {
	case err != nil:
		return rec, &untouchableError{
			v1beta1.ReasonStatusUnreadable, "Nothing is done: " + err.Error() + ". Restore the status from a backup",
		}
	case rec.Foreign && hasReadyCondition(resource):
		// Holdfast wrote this status, and the CRD now hides part of it. A write would erase that part.
		return rec, &untouchableError{v1beta1.ReasonCRDOutdated, "Nothing is done: " + errCRDOutdated.Error()}
	}
	if why := ownedByApache(s, resource); why != nil {
		return rec, why
	}
	return rec, nil
}

// leaveAlone only says why. A deletion still ends, unless it is the Apache operator's to end.
func (r *Jobs) leaveAlone(
	ctx context.Context, resource v1beta1.JobResource, why *untouchableError,
) (reconcile.Result, error) {
	r.Metrics.LeftAlone(resource, why.reason)
	r.UpgradeSlots.Leave(client.ObjectKeyFromObject(resource))
	r.Helpers.forget(v1beta1.KindOf(resource), client.ObjectKeyFromObject(resource))
	r.Collector.Forget(client.ObjectKeyFromObject(resource))
	waiting := why.reason == v1beta1.ReasonAwaitingAdoption
	if !resource.GetDeletionTimestamp().IsZero() && !waiting && why.reason != v1beta1.ReasonOperatorConflict {
		return reconcile.Result{}, r.actor().Do(ctx, view.Subject{Resource: resource}, action.RemoveFinalizer{})
	}
	announce(ctx, r.Events, resource,
		outcome.Event{Warning: !waiting, Reason: outcome.EventReason(why.reason), Message: why.message})
	return reconcile.Result{
		RequeueAfter: r.Settings.Current().
			Resolve(resource.GetNamespace(), resource.ApplicationSpec()).Scoped.ReconcileInterval,
		Priority: new(handler.LowPriority),
	}, nil
}

// observationFailed returns the error of a pass that could not see the cluster, to be retried. A deletion
// whose time is up ends all the same.
func (r *Jobs) observationFailed(ctx context.Context, resource v1beta1.JobResource, cause error) error {
	timeout := r.Settings.Current().Resolve(resource.GetNamespace(), resource.ApplicationSpec()).Scoped.CleanupTimeout
	deleted := resource.GetDeletionTimestamp()
	if deleted.IsZero() || record.Foreign(resource) || !hasFinalizer(resource) ||
		r.Clock.Since(deleted.Time) < lastChance(r.Settings, timeout) {
		return cause
	}
	if lookupAwaitsSlot(resource) && !apierrors.IsForbidden(cause) {
		return cause
	}
	// A session cluster waits for its jobs with no deadline, and one failed read must not end them.
	// Nothing else stops a job that outlives its resource, so that too waits with no deadline.
	traits, op := driver.For(resource, resource.ApplicationSpec()).Traits(), resource.CommonStatus().Operation
	awaitsJobs := !traits.RunsJob && (op == nil || op.Type != v1beta1.OperationDelete)
	if (awaitsJobs || traits.OutlivesResource) && !apierrors.IsForbidden(cause) {
		return cause
	}
	if err := r.actor().Do(ctx, view.Subject{Resource: resource}, action.RemoveFinalizer{}); err != nil {
		return err
	}
	message := fmt.Sprintf("The cluster could not be read within %s, and the resource is released: %v", timeout, cause)
	announce(ctx, r.Events, resource, outcome.Event{Warning: true, Reason: outcome.EventCleanup, Message: message})
	return nil
}

func hasReadyCondition(resource v1beta1.JobResource) bool {
	return meta.FindStatusCondition(resource.CommonStatus().Conditions, v1beta1.ConditionReady) != nil
}

func hasFinalizer(resource v1beta1.JobResource) bool {
	return controllerutil.ContainsFinalizer(resource, v1beta1.Finalizer(v1beta1.KindOf(resource)))
}
