package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

const uncommittedRisk = "committed nothing"

var slowCheckpoints = Option("execution.checkpointing.interval", "40s")

// savedWhileRunning returns a job whose newest snapshot is a savepoint that it ran on from, and that savepoint.
func savedWhileRunning(ctx SpecContext, edits ...Edit) (*world, string) {
	GinkgoHelper()
	w := searching(ctx, append(edits, slowCheckpoints)...).snapshots.startController()
	path := w.snapshots.save("manual")
	Expect(w.storage.newest().Path).To(Equal(path))
	return w, path
}

var _ = Describe("A savepoint that the job ran on from", func() {
	recreateFromLatest := func(w *world) {
		GinkgoHelper()
		w.again(slowCheckpoints).untilReason(api.ReasonPriorStateFound).apply(restoreFrom("latest"))
	}

	DescribeTable("is passed over for the checkpoint before it",
		func(ctx SpecContext, lose func(*world), edits ...Edit) {
			w, _ := savedWhileRunning(ctx, edits...)
			lose(w)
			w.untilRestarted().expectReason(api.ReasonJobRunning).expectContinuous()
			Expect(w.attempt().RestoredFrom).To(HavePrefix(fromCheckpoint))
		},
		Entry("when the resource is created again", recreateFromLatest),
		Entry("when HA data is lost", func(w *world) { w.flink.loseHA().flink.crash() }),
		Entry("when a JobManager without HA crashes", func(w *world) { w.flink.crash() }, Edit(noHA)),
		Entry("when the job has failed", func(w *world) { w.flink.fail().apply(Restart) }),
		Entry("when an upgrade cancels the job", func(w *world) { w.apply(release) },
			Mode(LastState), holdfast("job.upgrade.last-state.job-cancel.enabled", "true")),
	)

	DescribeTable("is passed over for the savepoint that the job started from, if it has no checkpoint yet",
		func(ctx SpecContext, lose func(*world)) {
			w := searching(ctx, noHA, slowCheckpoints).snapshots.startController().apply(release)
			w.Until("the release", func() bool {
				return w.attempt().Image == NewImage && w.reason() == api.ReasonJobRunning
			})
			stoppedWith := w.attempt().RestoredFrom
			w.snapshots.save("manual")
			lose(w.For(2 * time.Second))
			w.untilRestarted().expectReason(api.ReasonJobRunning)
			Expect(w.attempt().RestoredFrom).To(Equal(stoppedWith))
		},
		Entry("when its JobManager crashes", func(w *world) { w.flink.crash() }),
		Entry("when it has failed", func(w *world) { w.flink.fail().apply(Restart) }),
		Entry("when the resource is created again", recreateFromLatest),
	)

	DescribeTable("is named with its risk if nothing else is left, and used only when the user names it",
		func(ctx SpecContext, lose func(*world), reason api.Reason) {
			w, path := savedWhileRunning(ctx, noHA)
			w.WithStorage(func(s *model.Storage) { s.Remove(s.Snapshots()[0].Path) })
			Expect(w.storage.snapshots()).To(ConsistOf(HaveField("Path", path)))
			lose(w)
			w.untilReason(reason).apply(restoreFrom("latest")).For(20 * time.Second).expectReason(reason)
			Expect(w.ready().Message).To(And(ContainSubstring(path), ContainSubstring(uncommittedRisk)))
			Expect(w.job.Attempts()).To(HaveLen(1))

			w.job.AllowRewind()
			w.apply(restoreFrom(path)).untilRestarted().expectReason(api.ReasonJobRunning)
			Expect(w.attempt().RestoredFrom).To(Equal(path))
			Expect(w.events.warnings()).
				To(ContainElement(And(ContainSubstring("OutputAtRisk"), ContainSubstring(path))))
		},
		Entry("after a crash", func(w *world) { w.flink.crash() }, api.ReasonNoRestorePoint),
		Entry("after a deletion", func(w *world) { w.again(slowCheckpoints) }, api.ReasonPriorStateFound),
	)

	It("is named with its risk for a session job that fails before its first checkpoint", func(ctx SpecContext) {
		s := newSession(ctx).submit(slowCheckpoints).untilJobReason(api.ReasonJobRunning).change(savepointNonce(1))
		s.snapshots.startController().Until("the savepoint", func() bool { return len(s.Savepoints()) == 1 })
		Expect(s.job.Fail(ctx, "java.io.IOException: broken")).To(Succeed())
		s.untilJobReason(api.ReasonJobFailed).change(Restart).untilJobReason(api.ReasonNoRestorePoint).
			For(10 * time.Second)
		Expect(s.jobReady().Message).To(And(ContainSubstring(s.Savepoints()[0]), ContainSubstring(uncommittedRisk)))
	})

	DescribeTable("comes with a Warning if the user names it",
		func(ctx SpecContext, name func(*world, string)) {
			w, path := savedWhileRunning(ctx)
			w.job.AllowRewind()
			name(w, path)
			Expect(w.untilRestarted().attempt().RestoredFrom).To(Equal(path))
			Expect(w.events.warnings()).To(ConsistOf(And(ContainSubstring(path), ContainSubstring(uncommittedRisk))))
		},
		Entry("in restore-from", func(w *world, path string) { w.apply(restoreFrom(path)) }),
		Entry("for a redeploy", func(w *world, path string) { w.apply(startFrom(path), redeployNonce(1)) }),
		Entry("for a new resource", func(w *world, path string) { w.again(startFrom(path)) }),
	)

	It("is not kept as the state of a failed job, if the status names it", func(ctx SpecContext) {
		w, path := savedWhileRunning(ctx)
		fd := w.flink.fail().tick().get()
		fd.Status.State.Base = &api.RestorePoint{Path: path, JobID: fd.Status.JobStatus.JobID}
		Expect(w.Client.Status().Update(ctx, fd)).To(Succeed())
		w.For(2 * time.Second).apply(Restart).untilRestarted().expectContinuous()
	})
})
