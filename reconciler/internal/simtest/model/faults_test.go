package model_test

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// injector makes the faults of a sequence.
type injector struct {
	*world
	dice
	// settling is told which stalls a fault gives cause for.
	settling *settling
	// troubles are the simulator's faults that are on.
	troubles      sim.Faults
	untrackedJobs int
}

// during turns something on for a while.
func (in *injector) during(set func(on bool)) {
	d := in.duration()
	in.tell("  for %s", d)
	set(true)
	in.later(d, func() { set(false) })
}

func (in *injector) troubled(trouble *bool) {
	in.during(func(on bool) {
		*trouble = on
		in.job.SetFaults(in.troubles)
	})
}

func (in *injector) slowNodes() {
	in.during(func(on bool) {
		if in.troubles.NodeDelay = 0; on {
			in.troubles.NodeDelay = time.Minute
		}
		in.job.SetFaults(in.troubles)
	})
}

func (in *injector) mishap() {
	m := pick(in, mishaps...)
	if m.writesOnly {
		m.strike(in.world, 1+in.IntN(16))
	} else {
		m.strike(in.world, 1+in.IntN(160))
	}
}

func (in *injector) failCalls(fails func(Call) bool) {
	var failing bool
	in.during(func(on bool) { failing = on })
	in.Wire.Faults = append(in.Wire.Faults, func(c Call) (Fate, func()) {
		if failing && fails(c) {
			return pick(in, Refused, Unanswered), nil
		}
		return Answered, nil
	})
}

func (in *injector) loseHAData() {
	var names []string
	for _, cm := range in.objects(&corev1.ConfigMapList{}) {
		if isHAData(cm) && in.IntN(3) > 0 {
			names = append(names, cm.GetName())
		}
	}
	if in.resource != nil && in.resource.Status.Run.HAConfigMap == "" {
		// A ConfigMap that was never seen is not missed, and the job may fail over for ever.
		in.settling.excuse(api.ReasonJobFailed)
	}
	if in.tell("  %q", names); len(names) > 0 {
		in.settling.lostHAData = true
		in.must(in.job.LoseHAData(ctx, names...))
	}
}

// crashUnseenRun restarts the job, and has the reconciler miss all of the new run, until after its JobManager is lost.
func (in *injector) crashUnseenRun() {
	if in.resource == nil || !in.resource.DeletionTimestamp.IsZero() {
		return
	}
	in.apply(Restart)
	in.Within(time.Minute, func() bool { return jobManagerPending(in.world) })
	if in.resource == nil || in.resource.Status.Run.Plugin != api.PluginGuarding {
		return
	}
	in.reconciler.kill(time.Minute)
	in.For(30 * time.Second)
	if in.IntN(2) == 0 {
		in.loseHAData()
	}
	_ = in.job.CrashJobManager(ctx) // There may be none.
}

func (in *injector) relabel() {
	objects := in.objects(&corev1.PodList{}, &corev1.PodList{}, &appsv1.DeploymentList{}, &corev1.ServiceList{},
		&corev1.ConfigMapList{})
	in.toOneOf(objects, func(obj client.Object) error {
		obj = obj.DeepCopyObject().(client.Object)
		for _, label := range pick(in, []string{api.LabelApp}, []string{api.LabelComponent},
			[]string{api.LabelOwnerUID}, []string{api.LabelApp, api.LabelType, api.LabelComponent}) {
			in.tell("  %s", label)
			delete(obj.GetLabels(), label)
		}
		return in.Client.Update(ctx, obj)
	})
}

func (in *injector) misdirect() {
	in.toOneOf(in.objects(&corev1.ServiceList{}), func(obj client.Object) error {
		service := obj.(*corev1.Service).DeepCopy()
		service.Spec.Selector = map[string]string{api.LabelApp: "other"}
		return in.Client.Update(ctx, service)
	})
}

func (in *injector) toOneOf(objects []client.Object, do func(client.Object) error) {
	if len(objects) > 0 {
		obj := pick(in, objects...)
		in.tell("  %T %s", obj, obj.GetName())
		in.must(do(obj))
	}
}
