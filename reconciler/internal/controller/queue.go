package controller

import (
	"context"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/reconciler/internal/workers"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// The priorities of a job in a queue.
const (
	// urgent is what a person waits for, and a job that is down.
	urgent = 0
	// ailing is the first look at a job that an earlier leader left unwell.
	ailing = handler.LowPriority / 2
	// routine is the look at a job of which nothing is expected.
	routine = handler.LowPriority
)

// awaited reports whether a job has an edit to answer, or is in the middle of an operation.
func awaited(job v1beta1.JobResource) bool {
	status := job.CommonStatus()
	return status.ObservedGeneration != job.GetGeneration() || status.Operation != nil || !job.GetDeletionTimestamp().IsZero()
}

// newWorkers returns the workers of a controller that calls Flink, and its options.
func newWorkers(s settings.Source) (*workers.Pool, controller.Options) {
	pool := &workers.Pool{Size: s.Current().Operator.Parallelism, Clock: clock.RealClock{}}
	return pool, controller.Options{
		MaxConcurrentReconciles: pool.Goroutines(),
		ReconciliationTimeout:   passTimeout,
		RateLimiter:             newRetries(s),
		NewQueue: func(name string, retries workqueue.TypedRateLimiter[reconcile.Request]) queue {
			return pool.Guard(priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = retries }))
		},
	}
}

// firstLookSpacing has a new leader look at 200 jobs at rest in a second. All at once, they would
// crowd out the rest, and come due together ever after.
const firstLookSpacing = 5 * time.Millisecond

// firstLooks enqueues jobs by their own events, and orders those that a new leader finds.
type firstLooks struct {
	handler.EnqueueRequestForObject

	settings settings.Source
	resting  atomic.Int64
}

// Create implements [handler.EventHandler].
func (f *firstLooks) Create(ctx context.Context, e event.CreateEvent, q queue) {
	job, isJob := e.Object.(v1beta1.JobResource)
	ordered, hasOrder := q.(priorityqueue.PriorityQueue[reconcile.Request])
	if !e.IsInInitialList || !isJob || !hasOrder {
		f.EnqueueRequestForObject.Create(ctx, e, q)
		return
	}
	var options priorityqueue.AddOpts
	switch {
	case atRest(job):
		// A fleet that is too large for that pace is still seen within one interval.
		interval := namespaceOptions(f.settings.Current(), job).ReconcileInterval
		options = priorityqueue.AddOpts{Priority: new(routine), After: time.Duration(f.resting.Add(1)-1) * firstLookSpacing % interval}
	case awaited(job):
		options.Priority = new(urgent)
	default:
		options.Priority = new(ailing)
	}
	ordered.AddWithOpts(options, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(job)})
}

// sinceStart drops the objects that a new leader finds, where their jobs get a first look anyway.
var sinceStart = predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }}
