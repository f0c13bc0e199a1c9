package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

func otherApp(labels map[string]string) { labels[api.LabelApp] = "other" }
func noLabels(labels map[string]string) { clear(labels) }

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Key.Namespace, Name: name}
}

var _ = Describe("An object whose labels were edited", func() {
	relabel := func(w *world, obj client.Object, edit func(labels map[string]string)) *world {
		GinkgoHelper()
		Expect(w.Client.Get(w.ctx, client.ObjectKey{Namespace: Key.Namespace, Name: obj.GetName()}, obj)).To(Succeed())
		edit(obj.GetLabels())
		Expect(w.Client.Update(w.ctx, obj)).To(Succeed())
		return w
	}

	DescribeTable("has them repaired, and the job runs on",
		func(ctx SpecContext, obj client.Object, edit func(map[string]string), label string) {
			w := relabel(running(ctx), obj, edit).For(2 * time.Second)
			Expect(w.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)).To(Succeed())
			Expect(obj.GetLabels()).To(And(HaveKeyWithValue(api.LabelApp, Key.Name), HaveKey(api.LabelOwnerUID)))
			Expect(w.events).
				To(ContainElement(MatchRegexp(`LabelsRepaired.*%s \(wrong label %s`, obj.GetName(), label)))
			w.expectUntouched()
		},
		Entry("a Deployment", &appsv1.Deployment{ObjectMeta: named(Key.Name)}, otherApp, "app"),
		Entry("a Service", &corev1.Service{ObjectMeta: named("counter-rest")}, otherApp, "app"),
	)

	for _, component := range []string{api.ComponentJobManager, api.ComponentTaskManager} {
		DescribeTable("is not left running by a suspend, if it is a "+component,
			func(ctx SpecContext, edit func(map[string]string)) {
				w := running(ctx, Mode(LastState))
				relabel(w, w.pods.of(component), edit).apply(Suspend).untilReason(api.ReasonJobSuspended)
				Expect(w.pods.list()).To(BeEmpty())
			},
			Entry("with another app", otherApp),
			Entry("with no label at all", noLabels),
		)
	}

	It("is removed if it is a pod that has been replaced, and the event says why", func(ctx SpecContext) {
		w := running(ctx)
		stray := w.pods.of(api.ComponentJobManager)
		relabel(w, stray, otherApp).untilRestarted().expectContinuous()
		Expect(w.pods.list()).NotTo(ContainElement(HaveField("Name", stray.Name)))
		Expect(w.events).To(
			ContainElement(MatchRegexp(`StrayRemoved.*%s \(wrong label app\).*Found in order: Deployment`, stray.Name)))
	})
})

var _ = It("passes over someone else's pod with the cluster's labels, and says so once", func(ctx SpecContext) {
	w := running(ctx, Mode(LastState))
	theirs := &corev1.Pod{
		ObjectMeta: named("theirs"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c"}}},
	}
	theirs.Labels = map[string]string{api.LabelApp: Key.Name, api.LabelType: api.TypeNative}
	Expect(w.Client.Create(ctx, theirs)).To(Succeed())
	w.apply(Restart).For(20 * time.Second).Clock.Step(5 * time.Minute)

	Expect(w.untilReason(api.ReasonNameInUse).pods.list()).To(ConsistOf(HaveField("Name", "theirs")))
	var said []string
	Expect(w.events).To(ContainElement(MatchRegexp("PassedOver.*Pod theirs"), &said))
	Expect(said).To(HaveLen(1))
})

var _ = It("stamps HA data as ours, once", func(ctx SpecContext) {
	w := running(ctx)
	var stamped corev1.ConfigMapList
	Expect(w.Client.List(ctx, &stamped,
		client.MatchingLabels{api.LabelHAData: "true", api.LabelOwnerUID: string(w.get().UID)})).To(Succeed())
	Expect(stamped.Items).To(HaveLen(2))
	w.expectQuiet()
})

var _ = Describe("A deletion ends", func() {
	It("in the foreground, heals nothing, and names the checkpoint that stays", func(ctx SpecContext) {
		w := running(ctx, savepointOnDeletion)
		Expect(w.Client.Delete(ctx, w.get(), client.PropagationPolicy(metav1.DeletePropagationForeground))).
			To(Succeed())
		w.unseen(3).Wire.Calls = nil
		Expect(w.untilGone().objects.names()).To(BeEmpty())
		Expect(w.Wire.Writes()).NotTo(ContainElement(And(HavePrefix("create"), Not(HaveSuffix(lastStatusKey.Name)))))
		Expect(w.events).To(ContainElement(HaveSuffix(w.storage.newest().Path)))
	})

	DescribeTable("within resource.cleanup.timeout",
		func(ctx SpecContext, faults sim.Faults, edits ...Edit) {
			w := running(ctx, edits...)
			w.job.SetFaults(faults)
			deleted := w.delete(&api.FlinkDeployment{}, Key.Name).Clock.Now()
			w.For(5 * time.Second).Clock.Step(4 * time.Minute)
			Expect(w.untilGone().Clock.Since(deleted)).To(BeNumerically("~", 295*time.Second, 5*time.Second))
			Expect(w.events.warnings()).To(ContainElement(ContainSubstring(fromCheckpoint)))
		},
		Entry("when its pods do not go", sim.Faults{PodsLinger: true}),
		Entry("when its savepoint hangs", sim.Faults{Flink: model.Faults{SavepointsHang: true}}, savepointOnDeletion),
	)

	It("in good order, if the reconciler was down for longer than that", func(ctx SpecContext) {
		w := running(ctx, savepointOnDeletion).delete(&api.FlinkDeployment{}, Key.Name)
		w.Clock.Step(10 * time.Minute)
		Expect(w.untilGone().objects.names()).To(BeEmpty())
		Expect(w.storage.newest().Savepoint).To(BeTrue())
	})

	It("when its cluster cannot be read", func(ctx SpecContext) {
		w := running(ctx).delete(&api.FlinkDeployment{}, Key.Name)
		w.Wire.Around = failing("list *v1.PodList", ErrInjected)
		Expect(w.For(5 * time.Second).get().Finalizers).NotTo(BeEmpty())
		w.Clock.Step(5 * time.Minute)
		Expect(w.untilGone().events.warnings()).To(ConsistOf(ContainSubstring(ErrInjected.Error())))
	})

	It("while the resource is paused", func(ctx SpecContext) {
		w := running(ctx).apply(Annotate(api.AnnotationPaused, "true")).delete(&api.FlinkDeployment{}, Key.Name)
		Expect(w.untilGone().objects.names()).To(BeEmpty())
	})
})

var _ = It("removes a cluster that is found under a suspended spec, and says so", func(ctx SpecContext) {
	w := running(ctx, noHA)
	var d appsv1.Deployment
	Expect(w.Client.Get(ctx, Key, &d)).To(Succeed())
	w.apply(Suspend).untilReason(api.ReasonJobSuspended)

	d.ResourceVersion = ""
	Expect(w.Client.Create(ctx, &d)).To(Succeed())
	w.untilClusterGone()
	Expect(w.events.warnings()).To(ConsistOf(HavePrefix("Warning RunningWhileSuspended")))
	w.apply(Resume).untilRestarted().expectContinuous()
})
