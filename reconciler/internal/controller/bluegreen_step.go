package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/reconciler/internal/act"
	"github.com/holdfast-operator/holdfast/reconciler/internal/bluegreen"
	"github.com/holdfast-operator/holdfast/reconciler/internal/decide"
	"github.com/holdfast-operator/holdfast/reconciler/internal/report"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// carryOut stores the status, has the Ingress follow it, and only then acts.
func (r BlueGreens) carryOut(ctx context.Context, s bluegreen.Situation, step bluegreen.Step) (_ reconcile.Result, err error) {
	refused := step.Action != nil && record.Concluded(s.Resource.Status.Outcome, s.Resource.Generation, v1beta1.ReasonClusterRejected)
	stored := step
	if refused { // That stands until the action has been tried again.
		stored = step.Refused(record.Ready(s.Resource.Status.Outcome).Message)
	}
	if s.Resource, err = r.store(ctx, s, stored); err != nil {
		return reconcile.Result{}, err
	}
	result, ingressErr := r.followActive(ctx, s.Resource, step.Deployed)
	if step.Action == nil {
		if after := switchDelay(s, step); after > 0 && (result.RequeueAfter == 0 || after < result.RequeueAfter) {
			result.RequeueAfter = after
		}
		return result, ingressErr
	}

	log.FromContext(ctx).Info(step.Outcome.Message, "action", fmt.Sprintf("%T", step.Action))
	failure := (&act.Actor{Writer: r.Client}).Switch(ctx, step.Action)
	if failure == nil || apierrors.IsConflict(failure) {
		return reconcile.Result{RequeueAfter: promptly}, nil
	}
	// The API server quotes the values that it refuses.
	cause := failure.Error()
	for _, spec := range []*v1beta1.FlinkBlueGreenDeploymentSpec{&s.Resource.Spec, step.Deployed} {
		if spec != nil && spec.Template != nil {
			cause = decide.Scrub(cause, s.Settings.Resolve(s.Resource.Namespace, &spec.Template.Spec))
		}
	}
	if outcome := failed(step.Outcome, failure, cause); outcome.Reason == v1beta1.ReasonClusterRejected {
		step.Status, step.Events = s.Resource.Status, nil
		_, err = r.store(ctx, s, step.Refused(outcome.Message))
	}
	return reconcile.Result{}, errors.Join(errors.New(cause), err)
}

func reported(s bluegreen.Situation, step bluegreen.Step) *v1beta1.FlinkBlueGreenDeployment {
	next := s.Resource.DeepCopy()
	report.BlueGreen(next, step, s.Now)
	return next
}

// store writes the status if it has changed, sends the step's events, and returns the resource as it is stored.
func (r BlueGreens) store(ctx context.Context, s bluegreen.Situation, step bluegreen.Step) (*v1beta1.FlinkBlueGreenDeployment, error) {
	next := reported(s, step)
	if semantic.DeepEqual(next, s.Resource) {
		return s.Resource, nil
	}
	if err := patchStatus(ctx, r.Client, s.Resource, next); err != nil {
		if errors.Is(err, errCRDOutdated) {
			announce(ctx, r.events, s.Resource, decide.Event{Warning: true, Reason: decide.EventReason(v1beta1.ReasonCRDOutdated), Message: "Nothing is done: " + err.Error()})
		}
		return nil, err
	}
	for _, event := range step.Events {
		announce(ctx, r.events, next, event)
	}
	announceStall(ctx, r.events, next, s.Resource.Status.Conditions, next.Status.Conditions)
	return next, nil
}

// followActive has the Ingress lead to the active side.
func (r BlueGreens) followActive(ctx context.Context, bg *v1beta1.FlinkBlueGreenDeployment, deployed *v1beta1.FlinkBlueGreenDeploymentSpec) (reconcile.Result, error) {
	if deployed == nil || v1beta1.IsPaused(bg) {
		return reconcile.Result{}, nil
	}
	spec := r.Settings.Current().Resolve(bg.Namespace, &deployed.Template.Spec)
	return Ingresses{r.Companion}.follow(ctx, bg, deployed.Ingress, bg.Status.Active.Color.SideOf(bg), spec)
}

// switchDelay returns when to look again, or zero if a change to a side will tell.
func switchDelay(s bluegreen.Situation, step bluegreen.Step) time.Duration {
	options, _ := settings.BlueGreenOf(&s.Resource.Spec) // The spec rules report them.
	switch {
	case !step.Due.IsZero():
		return min(options.Interval, max(step.Due.Sub(s.Now), atOnce))
	case step.Outcome.Health == decide.Ready:
		return 0
	case step.Outcome.Health == decide.Stalled:
		return namespaceOptions(s.Settings, s.Resource).ReconcileInterval
	default:
		return options.Interval
	}
}
