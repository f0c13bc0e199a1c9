package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var lastStatusKey = client.ObjectKey{Namespace: Key.Namespace, Name: "holdfast-deleted-counter"}

// lastStatus returns nil if there is none.
func lastStatus(w *world) *corev1.ConfigMap {
	var cm corev1.ConfigMap
	if w.Client.Get(w.ctx, lastStatusKey, &cm) != nil {
		return nil
	}
	return &cm
}

var _ = Describe("The last status of a deleted resource", func() {
	deleted := func(w *world) *world { return w.delete(&api.FlinkDeployment{}, Key.Name).untilGone() }

	DescribeTable("holds one that comes back, which can then carry on",
		func(ctx SpecContext, edits ...Edit) {
			w := searching(ctx).forCheckpoints(5).again(edits...).untilReason(api.ReasonPriorStateFound)
			Expect(w.ready().Message).To(ContainSubstring(w.storage.newest().Path))
			w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
			Expect(lastStatus(w)).To(BeNil())
		},
		Entry("with another folder and no upgradeMode", otherDir, Mode("")),
		Entry("as stateless", Mode(Stateless)),
		Entry("with no checkpoint folder", noDir, Mode("")),
	)

	It("holds with no look-ups, and names the checkpoint that HA data had", func(ctx SpecContext) {
		w := running(ctx).forCheckpoints(5).again().untilReason(api.ReasonPriorStateFound)
		Expect(w.ready().Message).To(ContainSubstring(w.storage.newest().Path))
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("holds with no look-ups and no HA, and names the folder", func(ctx SpecContext) {
		w := running(ctx, noHA).forCheckpoints(5)
		folder := w.get().Status.State.CheckpointDir
		w.again(noHA, restoreFrom("latest")).untilReason(api.ReasonPriorStateFound)
		Expect(w.ready().Message).To(ContainSubstring("the highest chk-N under " + folder))
		w.apply(restoreFrom(w.storage.newest().Path)).untilRestarted().expectContinuous()
	})

	It("holds when the search of storage is skipped", func(ctx SpecContext) {
		w := searching(ctx).forCheckpoints(5).again().storage.setUnreadable(true)
		w.untilReason(api.ReasonStorageUnreadable)
		w.apply(advisedSkip(w.ready().Message, "flinkdeployment/counter")).untilReason(api.ReasonPriorStateFound)
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("holds after a suspend that could not search storage", func(ctx SpecContext) {
		w := searching(ctx, noHA).storage.setUnreadable(true).flink.crash().apply(Suspend)
		w.untilReason(api.ReasonJobSuspended).storage.setUnreadable(false)
		w.again(otherDir).untilReason(api.ReasonPriorStateFound)
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("stays if the one that came back is deleted before it has started", func(ctx SpecContext) {
		w := searching(ctx).forCheckpoints(5).again(otherDir, Suspend, restoreFrom("latest"))
		w.untilReason(api.ReasonJobSuspended).again(Mode(Stateless)).untilReason(api.ReasonPriorStateFound)
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("leads to the state before a path that the job never ran from", func(ctx SpecContext) {
		w := searching(ctx, noPreflight).forCheckpoints(5).apply(restoreFrom(typoPath)).untilReason(api.ReasonPodFailed)
		w.again(otherDir, restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("keeps spent what the deleted one had spent", func(ctx SpecContext) {
		w := searching(ctx, restoreFrom("empty")).apply(restoreFrom("latest")).untilRestarted()
		w.again(restoreFrom("latest")).untilRestarted()
		w.apply(restoreFrom("empty")).For(30 * time.Second).expectNoRewind().expectReason(api.ReasonJobRunning)
		Expect(w.events).To(ContainElement(ContainSubstring("AnnotationSpent")))
	})

	It("is not left by a stateless job, or one that never ran", func(ctx SpecContext) {
		w := withStorageSearch(ctx, Mode(Stateless)).untilReason(api.ReasonJobRunning)
		Expect(lastStatus(w.again(Suspend).untilReason(api.ReasonJobSuspended))).To(BeNil())
		Expect(lastStatus(deleted(w))).To(BeNil())
	})

	It("has no password", func(ctx SpecContext) {
		w := deleted(searching(ctx, Option(flinkconf.SavepointDir, "s3a://me:hunter2@state/savepoints")))
		Expect(lastStatus(w).Data).To(HaveEach(And(ContainSubstring("jobId"), Not(ContainSubstring("hunter2")))))
	})

	It("holds if it is damaged, and says so", func(ctx SpecContext) {
		w := deleted(running(ctx))
		damaged := lastStatus(w)
		damaged.Data["status.json"] = "{"
		Expect(w.Client.Update(ctx, damaged)).To(Succeed())
		Expect(w.Client.Create(ctx, Counter(restoreFrom("latest")))).To(Succeed())
		Expect(w.untilReason(api.ReasonPriorStateFound).ready().Message).To(ContainSubstring("it is damaged"))
	})

	It("delays the deletion while it cannot be written, but not for ever", func(ctx SpecContext) {
		w := running(ctx)
		w.Wire.Around = failing("create *v1.ConfigMap", ErrInjected)
		w.delete(&api.FlinkDeployment{}, Key.Name).For(4 * time.Minute).expectReason(api.ReasonTearingDown)
		Expect(w.ready().Message).To(ContainSubstring(lastStatusKey.Name))
		w.untilGone()
	})

	It("does not replace a ConfigMap of the user's", func(ctx SpecContext) {
		w := running(ctx)
		Expect(w.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: named(lastStatusKey.Name)})).To(Succeed())
		w.delete(&api.FlinkDeployment{}, Key.Name).For(4 * time.Minute).untilGone()
		Expect(lastStatus(w).Data).To(BeEmpty())
	})
})
