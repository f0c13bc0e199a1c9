package controller

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/runtime/slots"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// HelperLimit limits how many jobs run a helper pod at once. The controllers of both kinds of job share one.
// A nil HelperLimit limits nothing.
type HelperLimit struct {
	line slots.Line[helperOwner]

	counted  sync.Once
	countErr error
}

// helperOwner is a job of either kind.
type helperOwner struct {
	kind string
	key  client.ObjectKey
}

func helperOwnerOf(job v1beta1.JobResource) helperOwner {
	return helperOwner{kind: v1beta1.KindOf(job), key: client.ObjectKeyFromObject(job)}
}

// NewHelperLimit returns a limit that tells wake of each job that has waited and now has its slot.
func NewHelperLimit(
	limit func() int, clock clock.PassiveClock, wake func(kind string, job client.ObjectKey),
) *HelperLimit {
	return &HelperLimit{line: slots.Line[helperOwner]{
		Limit: limit,
		Wake:  func(job helperOwner) { wake(job.kind, job.key) },
		Clock: clock,
	}}
}

// CountRunning counts the pods that an earlier leader began. Each controller calls it before its first pass.
func (l *HelperLimit) CountRunning(ctx context.Context, cache client.Reader) error {
	l.counted.Do(func() {
		for _, jobs := range []client.ObjectList{&v1beta1.FlinkDeploymentList{}, &v1beta1.FlinkSessionJobList{}} {
			if err := l.count(ctx, cache, jobs); err != nil {
				l.countErr = fmt.Errorf("counting the helper pods: %w", err)
			}
		}
	})
	return l.countErr
}

func (l *HelperLimit) count(ctx context.Context, cache client.Reader, jobs client.ObjectList) error {
	if err := cache.List(ctx, jobs, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(jobs, func(item runtime.Object) error {
		job, _ := item.(v1beta1.JobResource)
		if job.CommonStatus().HasHelperPod() { // Its first pass corrects the rank.
			l.line.TakeWith(helperOwnerOf(job), slots.Claim{Rank: slots.Background, Namespace: job.GetNamespace()})
		}
		return nil
	})
}

// forget gives up the slot or the place of a job that is no longer reconciled.
func (l *HelperLimit) forget(kind string, job client.ObjectKey) {
	if l != nil {
		l.line.Leave(helperOwner{kind: kind, key: job})
	}
}

// jobQueues holds the work queue of each kind of job, from when its controller starts.
type jobQueues struct{ byKind sync.Map }

// wake puts a job at the front, since its slot is wasted until its pass.
func (j *jobQueues) wake(kind string, job client.ObjectKey) {
	stored, _ := j.byKind.Load(kind)
	q, _ := stored.(queue) // A job only waits after a pass, and so its controller has started.
	enqueue(q, priorityqueue.AddOpts{Priority: new(clusterLost)}, reconcile.Request{NamespacedName: job})
}

// openHelperLimit runs before a leader's first pass.
func (r *Jobs) openHelperLimit(ctx context.Context, q queue) error {
	r.queues.byKind.Store(string(r.Kind), q)
	return r.Helpers.CountRunning(ctx, r.Client)
}

// lookupAwaitsSlot reports whether a job's look-up pod waits for a slot. That time does not count toward a deletion.
func lookupAwaitsSlot(job v1beta1.JobResource) bool {
	return !job.CommonStatus().Lookup.QueuedAt.IsZero()
}

// ask reports whether a job may create a helper pod. If not, the job keeps its place in the line.
func (l *HelperLimit) ask(resource v1beta1.JobResource, priority helperpod.Priority) bool {
	return l == nil || l.line.AskWith(helperOwnerOf(resource), helperClaim(resource, priority))
}

// settle has the line agree with a step whose side action has been tried.
func (l *HelperLimit) settle(resource v1beta1.JobResource, step job.Step, failed bool) {
	_, creating := step.SideAction.(action.CreateHelperPod)
	_, deleting := step.SideAction.(action.Delete)
	switch state := step.Helper.State; {
	case l == nil:
	case failed && creating: // Or a namespace that refuses pods would hold up the line.
		l.line.Leave(helperOwnerOf(resource))
	case failed && deleting: // The pod is still there.
	case state == helperpod.Unused:
		l.line.Leave(helperOwnerOf(resource))
	case state == helperpod.Running:
		l.line.TakeWith(helperOwnerOf(resource), helperClaim(resource, step.Helper.Priority))
	}
}

var helperRanks = map[helperpod.Priority]slots.Rank{
	helperpod.Urgent: slots.Urgent, helperpod.Normal: slots.Normal, helperpod.Background: slots.Background,
}

func helperClaim(resource v1beta1.JobResource, priority helperpod.Priority) slots.Claim {
	return slots.Claim{Rank: helperRanks[priority], Namespace: resource.GetNamespace()}
}
