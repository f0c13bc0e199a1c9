package scenario_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var _ = Describe("A job in trouble", simulated, Ordered, func() {
	var (
		j       *job
		release int64
	)
	BeforeAll(func(ctx SpecContext) {
		j = newJob(ctx, rig.Flink21)
		j.start(ctx)
	})

	DescribeTable("falls back to HA data when it cannot take the savepoint for a suspend",
		func(ctx SpecContext, resume api.UpgradeMode) {
			j.flink.simulation().SetFaults(sim.Faults{Flink: model.Faults{TasksFail: true}})
			Eventually(ctx, j.status).Should(HaveField("JobStatus.State", api.JobRestarting))
			j.suspend(ctx, mode(savepoint))

			j.flink.simulation().SetFaults(sim.Faults{})
			release++
			Expect(j.carryOn(ctx, j.resumeAs(release, resume)...).source).To(Equal(api.SourceHAData))
		},
		EntryDescription("and resumes in %s mode"),
		Entry(nil, lastState),
		Entry(nil, savepoint),
	)

	It("ends up suspended with its state when its pods are killed during the savepoint", func(ctx SpecContext) {
		j.flink.simulation().SetFaults(sim.Faults{Flink: model.Faults{SavepointsHang: true}})
		j.apply(ctx, state(api.JobStateSuspended))
		j.await(ctx, api.ConditionReconciling, api.ReasonSavepointing)
		j.ns.kubectl(ctx, "delete", "pods", "--all")
		j.flink.simulation().SetFaults(sim.Faults{})

		j.await(ctx, api.ConditionReady, api.ReasonJobSuspended)
		j.carryOn(ctx, state(api.JobStateRunning))
	})

	It("starts nothing while the pods of the last cluster linger", func(ctx SpecContext) {
		attempts := len(j.output(ctx))
		j.flink.simulation().SetFaults(sim.Faults{PodsLinger: true})
		j.apply(ctx, j.otherImage)
		j.await(ctx, api.ConditionReconciling, api.ReasonTearingDown)
		Consistently(ctx, j.output).Should(HaveLen(attempts))

		j.flink.simulation().SetFaults(sim.Faults{})
		j.awaitAttempt(ctx, attempts).expectFromSavepoint()
	})

	It("keeps its count through a release that fails in main() and its revert", func(ctx SpecContext) {
		const broken = "counter:fails-in-main"
		local.Simulator().Publish(broken, model.FailsInMain)
		j.apply(ctx, image(broken))
		Expect(j.await(ctx, api.ConditionStalled, api.ReasonJobFailed)).To(ContainSubstring("main method"))
		j.carryOn(ctx, j.otherImage).expectFromSavepoint()
	})

	It("stalls when its HA data is lost and its storage cannot be read, "+
		"and keeps its count once it can", func(ctx SpecContext) {
		unreadable := func(is bool) {
			local.Simulator().WithStorage(func(storage *model.Storage) { storage.Unreadable = is })
		}
		j.apply(ctx, setting("holdfast.grace-period", "5 s"))
		j.flink.awaitGuard(ctx)
		j.awaitRecord(ctx)
		attempts, folder := len(j.output(ctx)), j.status(ctx).State.CheckpointDir

		unreadable(true)
		DeferCleanup(unreadable, false)
		Expect(j.flink.simulation().LoseHAData(ctx)).To(Succeed())
		Expect(j.await(ctx, api.ConditionStalled, api.ReasonStorageUnreadable)).
			To(And(ContainSubstring(folder), ContainSubstring(api.AnnotationRestoreFrom)))

		unreadable(false)
		j.recovers(ctx, attempts)
		Expect(j.status(ctx).State.Base.Path).To(HavePrefix(folder + "/chk-"))
	})
})
