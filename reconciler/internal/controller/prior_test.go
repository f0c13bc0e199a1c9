package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var _ = Describe("A resource that is created again", func() {
	recreate := func(w *world, edits ...Edit) *world {
		GinkgoHelper()
		w.delete(&api.FlinkDeployment{}, Key.Name).untilGone()
		Expect(w.Client.Create(w.ctx, Counter(edits...))).To(Succeed())
		return w
	}

	DescribeTable("holds until it is told to carry on",
		func(ctx SpecContext, before func(*world), edits ...Edit) {
			w := searching(ctx, edits...)
			before(w)
			Expect(recreate(w, edits...).untilReason(api.ReasonPriorStateFound).ready().Message).
				To(ContainSubstring(w.storage.newest().Path))
			Expect(w.For(5 * time.Second).objects.names()).To(BeEmpty())
			w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
		},
		Entry("after it ran", func(*world) {}),
		Entry("after it was upgraded and suspended", func(w *world) {
			w.apply(release).untilRestarted().apply(Suspend).untilReason(api.ReasonJobSuspended)
		}),
		Entry("after a savepoint on deletion", func(*world) {}, savepointOnDeletion),
		Entry("with a restore-from that was left in Git", func(*world) {}, restoreFrom("empty")),
	)

	It("holds with a stale initialSavepointPath, and not with a current one", func(ctx SpecContext) {
		w := searching(ctx).apply(release).untilRestarted()
		recreate(w, startFrom(w.attempt().RestoredFrom)).untilReason(api.ReasonPriorStateFound)
		w.apply(startFrom(w.storage.newest().Path)).untilRestarted().expectContinuous()
	})

	It("starts empty if it says so", func(ctx SpecContext) {
		w := searching(ctx)
		w.job.AllowRewind()
		Expect(recreate(w, restoreFrom("empty")).untilRestarted().attempt().First).To(BeEquivalentTo(1))
	})

	It("waits to search storage until what its pods need is back too", func(ctx SpecContext) {
		w := searching(ctx)
		recreate(w).delete(&corev1.ServiceAccount{}, "flink")
		w.Wire.Around = failing("create *v1.Pod", ErrInjected)
		w.Wait(80*time.Second, "for several attempts to search storage").expectNoAlarm()
		w.Clock.Step(5 * time.Minute)
		Expect(w.untilReason(api.ReasonPreflightFailed).ready().Message).To(ContainSubstring(`ServiceAccount "flink"`))

		w.Wire.Around = nil
		Expect(w.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("flink")})).To(Succeed())
		w.untilReason(api.ReasonPriorStateFound)
	})

	It("keeps trying a storage search pod that cannot be created", func(ctx SpecContext) {
		w := recreate(searching(ctx))
		w.Wire.Around = failing("create *v1.Pod", ErrInjected)
		w.Wait(80*time.Second, "for several attempts to search storage").Wire.Around = nil
		w.untilReason(api.ReasonPriorStateFound)
	})

	It("does not take the history's job for the latest, if another has got further in HA data", func(ctx SpecContext) {
		w := searching(ctx, withoutPlugin).storage.setUnreadable(true) // The history stays with the first job.
		w.apply(release, Annotate(api.AnnotationSkipLookup, string(w.get().UID))).untilRestarted().forCheckpoints(3)
		w.apply(func(fd *api.FlinkDeployment) { fd.Finalizers = nil }).delete(&api.FlinkDeployment{}, Key.Name).
			Wait(8*time.Second, "for the cluster to be garbage collected").storage.setUnreadable(false)

		Expect(w.Client.Create(ctx, Counter(restoreFrom("latest")))).To(Succeed())
		Expect(w.untilReason(api.ReasonPriorStateFound).ready().Message).To(ContainSubstring("which is the latest"))
		w.apply(restoreFrom(w.storage.newest().Path)).untilRestarted().expectContinuous()
	})

	It("holds for HA data, with no storage search, after its finalizer was removed by hand", func(ctx SpecContext) {
		w := running(ctx).apply(func(fd *api.FlinkDeployment) { fd.Finalizers = nil }).
			delete(&api.FlinkDeployment{}, Key.Name).Wait(8*time.Second, "for the cluster to be garbage collected")
		Expect(w.Client.Create(ctx, Counter())).To(Succeed())
		w.untilReason(api.ReasonPriorStateFound).apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	orphan := func(w *world) *world {
		GinkgoHelper()
		Expect(w.Client.Delete(w.ctx, w.get(), client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
		return w.untilGone()
	}

	It("holds for a cluster that may still run, even with no other trace of its state", func(ctx SpecContext) {
		w := orphan(running(ctx, noHA))
		Expect(w.Client.Create(ctx, Counter(noHA))).To(Succeed())
		Expect(w.untilReason(api.ReasonPriorStateFound).ready().Message).To(ContainSubstring("Deployment counter"))
	})

	It("passes over HA data from a backup for the newer checkpoint in storage", func(ctx SpecContext) {
		w := searching(ctx)
		var backup, current corev1.ConfigMap
		haKey := client.ObjectKey{Namespace: Key.Namespace, Name: w.flink.jobMap()}
		Expect(w.Client.Get(ctx, haKey, &backup)).To(Succeed())
		orphan(w.For(10*time.Second)).Publish(OldImage, model.Unpullable)
		w.pods.delete(api.ComponentJobManager).Wait(6*time.Second, "for more checkpoints")
		Expect(w.Client.Get(ctx, haKey, &current)).To(Succeed())
		current.Data = backup.Data
		Expect(w.Client.Update(ctx, &current)).To(Succeed())

		Expect(w.Client.Create(ctx, Counter(Image(NewImage), restoreFrom("latest")))).To(Succeed())
		w.untilRestarted().expectContinuous()
		Expect(w.events).NotTo(ContainElement(MatchRegexp("Submit.*HA data")))
	})

	It("holds for a job that was orphaned, and then takes it over", func(ctx SpecContext) {
		w := orphan(searching(ctx))
		before := w.attempt().Last
		w.Until("more records", func() bool { return w.attempt().Last > before })

		Expect(w.Client.Create(ctx, Counter(Option(flinkconf.JobName, "again")))).To(Succeed())
		w.untilReason(api.ReasonPriorStateFound).For(5 * time.Second).expectUntouched()
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
		var service corev1.Service
		Expect(w.Client.Get(ctx, client.ObjectKey{Namespace: Key.Namespace, Name: "counter-rest"}, &service)).
			To(Succeed())
		Expect(metav1.IsControlledBy(&service, w.get())).To(BeTrue())
	})
})
