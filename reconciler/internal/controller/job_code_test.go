package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var (
	withRollback = []Edit{
		holdfast("deployment.rollback.enabled", "true"), holdfast("deployment.readiness.timeout", "20 s"),
	}
	progressCheck = []Edit{
		holdfast("cluster.health-check.enabled", "true"),
		holdfast("cluster.health-check.checkpoint-progress.enabled", "true"),
		holdfast("cluster.health-check.checkpoint-progress.window", "10 s"), Option(flinkconf.CheckpointTimeout, "5 s"),
	}
	inSpecOrCode = []TableEntry{Entry("in the spec", Option), Entry("in its code", inCode)}
)

var _ = Describe("What a job's code sets", func() {
	It("decides when a release is rolled back", func(ctx SpecContext) {
		code := []Edit{Mode(Stateless), noInterval, inCode(flinkconf.CheckpointInterval,
			"2s"), inCode(flinkconf.CheckpointTimeout, "10s")}
		w := running(ctx, append(code, withRollback...)...).For(3 * time.Second)
		w.apply(Args("--stuck-checkpoints")).untilReason(api.ReasonRolledBack)
		Expect(w.ready().Message).To(ContainSubstring("had completed no checkpoint after 32s"))
	})

	It("keeps the health check from restarting a job with a long pause between checkpoints", func(ctx SpecContext) {
		w := newWorld(ctx, append(progressCheck, inCode("execution.checkpointing.min-pause", "60s"))...).
			Wait(150*time.Second, "for two pauses between checkpoints")
		Expect(w.job.Attempts()).To(HaveExactElements(HaveField("Durable", BeNumerically(">", 0))))
	})

	Context("as its checkpoint folder", func() {
		elsewhere := inCode(flinkconf.CheckpointDir, "s3://code/checkpoints")

		It("is searched for a run whose checkpoints no one has seen", func(ctx SpecContext) {
			w := withStorageSearch(ctx, noHA, elsewhere, inCode(flinkconf.CheckpointInterval, "10s")).
				untilCheckpointed()
			w.apply(release).untilReason(api.ReasonStarting).untilReason(api.ReasonJobRunning).unseen(15)
			w.delete(&appsv1.Deployment{}, Key.Name).untilRestarted().expectContinuous()
		})

		It("is found by a resource that is created again", func(ctx SpecContext) {
			w := withStorageSearch(ctx, elsewhere).untilCheckpointed().Wait(15*time.Second, "for more checkpoints")
			w.again(elsewhere).untilReason(api.ReasonPriorStateFound)
			Expect(w.ready().Message).To(ContainSubstring("s3://code/checkpoints"))
		})

		It("is searched through Flink if it has to be, though the configured one need not", func(ctx SpecContext) {
			w := searching(ctx, noHA, inCode(flinkconf.CheckpointDir, "hdfs://code/checkpoints"))
			w.flink.crash().untilRestarted().expectContinuous()
		})
	})

	It("as its backend is no change when the spec comes to say the same", func(ctx SpecContext) {
		w := running(ctx, Mode(LastState), inCode(flinkconf.StateBackend, "rocksdb"))
		Expect(w.get().Status.State.WrittenBy.Backend).To(Equal("rocksdb"))
		w.apply(Option(flinkconf.StateBackend, "rocksdb")).untilRestarted().expectContinuous()
		Expect(w.get().Status.Run.Source).To(Equal(api.SourceHAData))
	})
})

var _ = DescribeTableSubtree("A job with ForSt", func(set func(flinkconf.Key, string) Edit) {
	forst := set(flinkconf.StateBackend, "forst")

	It("is upgraded with a native savepoint", func(ctx SpecContext) {
		w := running(ctx, forst).apply(release).untilRestarted()
		w.expectContinuous()
		w.expectNoAlarm()
		Expect(w.get().Status.State.Base.Format).To(Equal(api.SavepointFormatNative))
	})

	It("is known for one, though the adaptive scheduler first shows no backend", func(ctx SpecContext) {
		w := running(ctx, forst, adaptive).For(5 * time.Second)
		Expect(w.get().Status.Run.Checkpointing.Backend).To(Equal("forst"))
		w.apply(release).untilRestarted().expectContinuous()
	})

	It("is not failed by a snapshot, whatever format that asks for", func(ctx SpecContext) {
		w := snapshotting(ctx, forst)
		Expect(w.snapshots.save("any")).NotTo(BeEmpty())
		canonical := aSavepoint()
		canonical.Savepoint.FormatType = api.SavepointFormatCanonical
		Expect(w.snapshots.ask("canonical", canonical).untilReason("canonical", api.ReasonSnapshotFailed)).
			To(ContainSubstring("only native"))
		Expect(w.job.Attempts()).To(HaveLen(1))
	})
}, inSpecOrCode)

var _ = DescribeTableSubtree("A job with changelog state", func(set func(flinkconf.Key, string) Edit) {
	changelog := set(flinkconf.Changelog, "true")

	It("is upgraded with one restart, and its savepoint is kept", func(ctx SpecContext) {
		w := running(ctx, changelog).apply(release).untilRestarted()
		w.expectContinuous()
		Expect(w.job.Attempts()).To(HaveLen(2))
		Expect(w.get().Status.Snapshots.Claimed).To(ConsistOf(w.get().Status.State.Base.Path))
	})

	It("comes to checkpoint in the release that turns it on", func(ctx SpecContext) {
		running(ctx).apply(changelog).untilRestarted().expectReason(api.ReasonJobRunning).expectContinuous()
	})

	It("comes to checkpoint though it never runs for as long as Flink caches its graph", func(ctx SpecContext) {
		w := running(ctx, Option("jobmanager.scheduler", "adaptive"), Option(flinkconf.WebRefreshInterval, "4 s"))
		w.apply(changelog).untilRestarted().expectReason(api.ReasonJobRunning).expectContinuous()
	})

	It("is not taken back to the savepoint that it started from, if it takes no checkpoints", func(ctx SpecContext) {
		w := running(ctx).apply(changelog, Option(flinkconf.CheckpointInterval, "0")).untilReason(api.ReasonStarting)
		w.untilReason(api.ReasonJobRunning).For(20 * time.Second)
		Expect(w.job.Attempts()).To(HaveLen(2))
		w.apply(release).untilReason(api.ReasonStarting).untilReason(api.ReasonJobRunning).expectContinuous()
	})

	It("is upgraded on a session cluster", func(ctx SpecContext) {
		s := newSession(ctx).submit(changelog).untilJobCheckpointed()
		s.change(Restart).untilRestarted().expectContinuous()
		Expect(s.job.Attempts()).To(HaveLen(2))
	})

	It("is restored on a session cluster with the claim mode that its user has set", func(ctx SpecContext) {
		s := newSession(ctx).submit(changelog, Option(flinkconf.ClaimMode, "claim")).untilJobCheckpointed()
		s.change(Restart).untilRestarted().expectContinuous()
		Expect(s.job.Attempts()).To(HaveLen(2))
	})

	It("is not restarted by a checkpoint on request", func(ctx SpecContext) {
		w := snapshotting(ctx, changelog)
		w.snapshots.ask("now", api.FlinkStateSnapshotSpec{Checkpoint: &api.CheckpointSpec{}})
		w.snapshots.untilReason("now", api.ReasonSnapshotCompleted)
		w.apply(holdfast("snapshot.resource.enabled", "false"), checkpointNonce(1))
		w.Until("the checkpoint", func() bool {
			info := w.get().Status.JobStatus.CheckpointInfo
			return info != nil && info.LastCheckpoint != nil
		})
		Expect(w.job.Attempts()).To(HaveLen(1))
	})
}, inSpecOrCode)

var _ = Describe("A standalone job with changelog state", func() {
	standaloneMode := func(fd *api.FlinkDeployment) { fd.Spec.Mode = api.DeploymentModeStandalone }

	It("goes on from a savepoint without the changelog", func(ctx SpecContext) {
		running(ctx, standaloneMode, Option(flinkconf.Changelog, "true")).apply(release).untilRestarted().
			expectContinuous()
	})

	It("is not stopped for a savepoint if its code turns the changelog on", func(ctx SpecContext) {
		w := running(ctx, standaloneMode, inCode(flinkconf.Changelog, "true")).apply(release).
			untilReason(api.ReasonSpecRefused)
		Expect(w.ready().Message).To(ContainSubstring("[changelog-standalone]"))
		Expect(w.job.IDs()).To(HaveLen(1))
	})
})

var _ = DescribeTableSubtree("A batch job", func(set func(flinkconf.Key, string) Edit) {
	batch := set("execution.runtime-mode", "BATCH")

	It("is running while it has stages to come, and the health check leaves it alone", func(ctx SpecContext) {
		w := newWorld(ctx, append(progressCheck, batch)...).untilReason(api.ReasonJobRunning).
			Wait(100*time.Second, "for the health check to have its chance")
		w.expectReason(api.ReasonJobRunning).expectNoAlarm()
		Expect(w.job.Attempts()).To(HaveLen(1))
	})

	DescribeTable("takes a new release, which is not rolled back for want of a checkpoint",
		func(ctx SpecContext, m api.UpgradeMode) {
			w := newWorld(ctx, append(withRollback, batch, Mode(m))...).untilReason(api.ReasonJobRunning).
				Wait(40*time.Second, "for the job to count as stable")
			w.apply(release).Wait(2*time.Minute, "for any rollback to show").expectReason(api.ReasonJobRunning)
			Expect(w.job.Attempts()).To(HaveExactElements(HaveField("Image", OldImage), HaveField("Image", NewImage)))
		},
		Entry(nil, Savepoint), Entry(nil, LastState), Entry(nil, Stateless), Entry(nil, api.UpgradeMode("")),
	)

	It("is not run again by the rollback of a later release, once it has finished", func(ctx SpecContext) {
		w := newWorld(ctx, append(withRollback, batch, Mode(Stateless))...).untilReason(api.ReasonJobRunning)
		w.flink.finish().untilReason(api.ReasonJobFinished).Publish(NewImage, model.FailsInMain)
		w.apply(release).Wait(2*time.Minute, "for any rollback to show").expectReason(api.ReasonJobFailed)
		Expect(w.job.Attempts()).To(HaveLen(1))
	})
}, inSpecOrCode)
