package model_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

const (
	// tick is the shortest step of the clock: the reconciler's shortest poll, and time enough for anything in
	// the simulator.
	tick = 2 * time.Second
	// timeout is how long anything may take. The longest back-off is five minutes.
	timeout = 15 * time.Minute
	// never is when an empty queue is due.
	never = 1000 * time.Hour
)

var (
	defaults = settings.Default()
	ctx      = context.Background()
)

// world is one job on a simulated cluster, with a reconciler that runs when its queue would have it.
type world struct {
	*simulation
	Waits[*world]
	job *sim.Job

	// manifest is what the user last applied, and resource what is stored, or nil.
	manifest, resource *api.FlinkDeployment
	// session is set if the job is a FlinkSessionJob, and sessionCluster is then its stored cluster, or nil.
	session        bool
	sessionCluster *api.FlinkDeployment

	reconciler *process
	audit      *auditor
	snapshots  *snapshotSet
	load       *load
	// pair is nil unless the job is a FlinkBlueGreenDeployment.
	pair *pair

	// stride is the next step of the clock. It grows while nothing happens.
	stride time.Duration
	timers []timer
}

type timer struct {
	at   time.Duration
	fire func()
}

// play runs a test in a new world. Its error tells all that happened there.
func play(seed uint64, test func(*world)) (err error) {
	seedGlobals(seed)
	w := &world{simulation: &simulation{Cluster: NewCluster()}, stride: tick}
	w.Waits = NewWaits(w, w.Cluster, timeout)
	w.reconciler = &process{simulation: w.simulation, world: w, searchImage: "holdfast-reconciler"}
	w.audit = &auditor{simulation: w.simulation, world: w}
	w.snapshots = &snapshotSet{simulation: w.simulation, world: w, byName: map[string]*api.FlinkStateSnapshot{}}
	w.load = &load{world: w}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case broken:
			err = fmt.Errorf("%s\n%s", cause, strings.Join(w.story, "\n"))
		default:
			fmt.Printf("seed %d:\n%s\n", seed, strings.Join(w.story, "\n"))
			panic(cause)
		}
	}()

	w.job = w.Job(Key)
	w.Watch(w.reconciler.changed)
	for image, defect := range defects {
		w.Publish(image, defect)
	}
	w.Wire.Observe = w.audit.observeCall
	w.Background = func(work func()) { w.reconciler.background = append(w.reconciler.background, work) }
	w.BeforeStep = func() {
		w.audit.brief()
		w.audit.checkDisposals()
	}
	w.must(w.Client.Create(ctx, ServiceAccount(Key.Namespace)))
	test(w)
	return nil
}

// TimedOut implements [Driver].
func (w *world) TimedOut(what string) { w.fail("never saw %s: %s", what, w.describe()) }

func isHAName(name string) bool { return strings.HasSuffix(name, "-config-map") }

// freeze has parts of the cache stand still for a time. The controller is woken all the same.
func (w *world) freeze(d time.Duration, parts ...*client.Reader) {
	past := w.Snapshot()
	for _, part := range parts {
		*part = past
	}
	w.later(d, func() {
		w.Cache.ReadFrom(w.Client)
		w.reconciler.wake()
	})
}

// Eventf implements [events.EventRecorder].
func (w *world) Eventf(regarding, _ runtime.Object, kind, reason, _, note string, args ...any) {
	if regarding.(*corev1.ObjectReference).Namespace != Key.Namespace {
		return
	}
	if !w.Wire.Dead {
		w.tell("    %s %s: %s", kind, reason, fmt.Sprintf(note, args...))
	}
}

// follow keeps the world's copies of the resources.
func (w *world) follow(resource api.Object, gone bool) {
	if resource.GetNamespace() != Key.Namespace {
		return
	}
	if w.pair != nil && w.pair.follow(resource, gone) {
		return
	}
	switch resource := resource.(type) {
	case *api.FlinkSessionJob:
		w.followJob(asApplication(resource), gone)
	case *api.FlinkDeployment:
		if resource.Name != sessionClusterKey.Name {
			w.followJob(resource, gone)
		} else if w.sessionCluster = resource; gone {
			w.sessionCluster = nil
		}
	case *api.FlinkStateSnapshot:
		if w.snapshots.byName[resource.Name] = resource; gone {
			delete(w.snapshots.byName, resource.Name)
		}
		if gone && resource.Spec.Disposes() && resource.Status.Path != "" {
			w.audit.disposed = append(w.audit.disposed, resource.Status.Path)
		}
	}
}

func (w *world) followJob(fd *api.FlinkDeployment, gone bool) {
	if fd.Name != Key.Name {
		return
	}
	if w.resource = fd; gone {
		w.resource = nil
	}
}

// later has fire called after a time.
func (w *world) later(d time.Duration, fire func()) {
	w.timers = append(w.timers, timer{w.Elapsed + d, fire})
}

// Advance runs the passes that are due, and then lets time pass, for no longer than limit.
func (w *world) Advance(limit time.Duration) {
	w.reconciler.drain()
	next := min(w.Elapsed+w.stride, w.Elapsed+limit, w.reconciler.due())
	for _, t := range w.timers {
		next = min(next, t.at)
	}
	w.stride *= 2
	w.elapse(max(tick, (next - w.Elapsed).Truncate(tick)))
}

// elapse lets everything but the reconciler act.
func (w *world) elapse(d time.Duration) {
	w.must(w.Elapse(ctx, d))
	w.must(w.Violations())
	if w.audit.invariant != nil {
		w.audit.invariant()
	}
	w.fireTimers(w.Elapsed)
}

func (w *world) fireTimers(until time.Duration) {
	w.timers = slices.DeleteFunc(w.timers, func(t timer) bool {
		if t.at <= until {
			t.fire()
			w.stride = tick
		}
		return t.at <= until
	})
}
