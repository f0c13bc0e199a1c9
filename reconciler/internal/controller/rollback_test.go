package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

func rollback(fd *api.FlinkDeployment) {
	holdfast("deployment.rollback.enabled", "true")(fd)
	holdfast("deployment.readiness.timeout", "20 s")(fd)
	Option(flinkconf.CheckpointTimeout, "30 s")(fd)
}

var _ = Describe("A release that does not become stable", func() {
	for name, edits := range map[string][]Edit{
		"a savepoint upgrade":            {rollback},
		"a savepoint upgrade without HA": {rollback, noHA},
		"a last-state upgrade":           {rollback, Mode(LastState)},
	} {
		DescribeTable("is rolled back after "+name+", and not tried again",
			func(ctx SpecContext, defect model.Defect) {
				w := running(ctx, edits...)
				w.Publish(NewImage, defect)
				w.apply(release).untilRolledBack().expectContinuous()
				Expect(w.reason()).To(Equal(api.ReasonRolledBack))
				Expect(w.get().Status.ReconciliationStatus.State).To(Equal(api.ReconciliationRolledBack))
				w.expectQuiet()
			},
			Entry("one that fails in main", model.FailsInMain),
			Entry("one that cannot restore", model.CannotRestore),
			Entry("one that keeps restarting", model.KeepsRestarting),
		)
	}

	It("is given up with its exception, though it is running again at the deadline", func(ctx SpecContext) {
		w := running(ctx, rollback).apply(release, Option(flinkconf.CheckpointInterval, "10 s"))
		w.Until("the release", func() bool { return w.attempt().Image == NewImage })
		w.flink.troubled(model.Faults{CheckpointsHang: true, TasksFail: true}).untilReason(api.ReasonJobNotRunning)
		exception := w.get().Status.Run.Failure
		w.flink.troubled(model.Faults{CheckpointsHang: true}).untilReason(api.ReasonJobRunning)
		Expect(w.untilReason(api.ReasonRolledBack).ready().Message).
			To(ContainSubstring("last failed with " + exception))
	})

	It("is at rest once reverted, and is tried again once edited", func(ctx SpecContext) {
		w := running(ctx, rollback)
		w.Publish(NewImage, model.FailsInMain)
		attempts := len(w.apply(Image(NewImage)).untilRolledBack().job.Attempts())
		Expect(w.apply(Image(OldImage)).untilReason(api.ReasonJobRunning).job.Attempts()).To(HaveLen(attempts))

		w.apply(Image(NewImage)).untilRolledBack().Publish(NewImage, model.Sound)
		w.apply(Restart).untilRestarted().expectContinuous()
		Expect(w.get().Status.LifecycleState).To(Equal(api.LifecycleStable))
	})

	It("has its own mode say whether state is carried back", func(ctx SpecContext) {
		w := running(ctx, rollback, Mode(Stateless))
		w.Publish(NewImage, model.FailsInMain)
		w.apply(Image(NewImage), Mode(Savepoint)).untilRolledBack().expectContinuous()
		Expect(w.get().Status.Deployed.UpgradeMode).To(Equal(Stateless))
	})

	It("is not rolled back while its first checkpoint may still come, but then is", func(ctx SpecContext) {
		w := running(ctx, rollback).apply(release).untilPhase(api.PhaseTearingDown)
		w.job.SetFaults(sim.Faults{Flink: model.Faults{CheckpointsFail: true}})
		Expect(w.Wait(50*time.Second, "for less than the checkpoint may take").get().Status.LifecycleState).
			To(Equal(api.LifecycleDeployed))
		w.untilReason(api.ReasonRolledBack).job.SetFaults(healthy)
		Expect(w.ready().Message).To(ContainSubstring("no checkpoint"))
		w.untilRolledBack().expectContinuous()
	})

	It("is stable after running for a while, if it takes no checkpoints", func(ctx SpecContext) {
		w := newWorld(ctx, rollback, Mode(Stateless), Option(flinkconf.CheckpointInterval, "")).
			untilReason(api.ReasonJobRunning)
		Expect(w.Wait(25*time.Second, "for less than it takes to be stable").get().Status.LifecycleState).
			To(Equal(api.LifecycleDeployed))
		Expect(w.Wait(6*time.Second, "for the rest of the time to be stable").get().Status.LifecycleState).
			To(Equal(api.LifecycleStable))
	})

	It("is not rolled back to older state than it reached unseen", func(ctx SpecContext) {
		w := running(ctx, rollback).apply(release).untilPhase(api.PhaseTearingDown)
		w.job.SetFaults(sim.Faults{RESTUnreachable: true})
		w.untilReason(api.ReasonRolledBack).untilPhase(api.PhaseTearingDown).job.SetFaults(healthy)
		w.untilRolledBack().expectContinuous()
		Expect(w.job.Attempts()).To(HaveLen(3))
	})

	It("stays and says why, if that state cannot be carried back", func(ctx SpecContext) {
		w := running(ctx, rollback, noHA).apply(release).untilPhase(api.PhaseTearingDown)
		w.job.SetFaults(sim.Faults{RESTUnreachable: true})
		w.Until("its checkpoints", func() bool { return w.attempt().Image == NewImage && w.attempt().Durable > 0 })
		w.Publish(NewImage, model.FailsInMain)
		Expect(w.job.CrashJobManager(ctx)).To(Succeed())
		w.Clock.Step(time.Minute)
		Expect(w.untilReason(api.ReasonUpgradeBlocked).ready().Message).To(ContainSubstring("cannot be rolled back"))
	})

	It("is not rolled back for a pull that fails within the grace period", func(ctx SpecContext) {
		w := running(ctx, rollback, noPreflight)
		w.Publish(NewImage, model.Unpullable)
		w.apply(release).Wait(70*time.Second, "for longer than the readiness timeout").Publish(NewImage, model.Sound)
		w.untilCheckpointed().expectNoAlarm()
		Expect(w.attempt().Image).To(Equal(NewImage))
	})
})
