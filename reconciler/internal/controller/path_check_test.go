package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// uncheckable is in the image, which no look-up pod sees.
const uncheckable = "file:///opt/savepoints/savepoint-typo"

func redeployFrom(path string) Edit {
	return func(fd *api.FlinkDeployment) {
		startFrom(path)(fd)
		redeployNonce(fd.Generation)(fd)
	}
}

var _ = Describe("A path that the user names", func() {
	DescribeTable("does not stop a healthy job if nothing is there, and is used once it is corrected",
		func(ctx SpecContext, from func(string) Edit) {
			w := searching(ctx).storage.putHandOver().apply(from(typoPath)).untilReason(api.ReasonPreflightFailed)
			w.Wait(40*time.Second, "for the path to be checked again").expectReason(api.ReasonPreflightFailed).
				expectUntouched()
			Expect(w.ready().Message).To(ContainSubstring("no complete savepoint or checkpoint at " + typoPath))

			w.job.AllowRewind()
			w.apply(from(handOver)).untilRestarted().expectReason(api.ReasonJobRunning)
			Expect(w.attempt().RestoredFrom).To(Equal(handOver))
			w.Wait(6*time.Second, "for the status to settle").expectQuiet()
		},
		Entry("in restore-from", restoreFrom),
		Entry("for a redeploy", redeployFrom),
	)

	DescribeTable("can be given up",
		func(ctx SpecContext, giveUp Edit) {
			w := searching(ctx).apply(restoreFrom(typoPath)).untilReason(api.ReasonPreflightFailed)
			w.apply(giveUp).untilReason(api.ReasonJobRunning).For(10 * time.Second).expectUntouched()
			Expect(w.pods.helpers()).To(BeEmpty())
		},
		Entry("by an abort", abort),
		Entry("by removing the annotation", restoreFrom("")),
	)

	It("leaves the job to latest, after an abort", func(ctx SpecContext) {
		w := searching(ctx).apply(restoreFrom(typoPath)).untilReason(api.ReasonPreflightFailed).apply(abort).
			For(5 * time.Second)
		w.apply(restoreFrom("latest")).untilRestarted().expectNoRewind().expectReason(api.ReasonJobRunning)
	})

	It("holds the release that it comes with, while the job is still healed", func(ctx SpecContext) {
		w := searching(ctx).apply(release, restoreFrom(typoPath)).untilReason(api.ReasonPreflightFailed)
		w.flink.loseHA().flink.crash().untilRestarted().expectReason(api.ReasonPreflightFailed).expectContinuous()
		Expect(w.attempt().Image).To(Equal(OldImage))
	})

	It("does not cost a suspended job its state", func(ctx SpecContext) {
		w := searching(ctx, Mode(LastState)).apply(Suspend).untilReason(api.ReasonJobSuspended)
		w.apply(restoreFrom(typoPath)).untilReason(api.ReasonPreflightFailed)
		w.apply(restoreFrom(""), Resume).untilRestarted().expectContinuous()
	})

	It("does not stop a session job either", func(ctx SpecContext) {
		s := newSession(ctx).submit().untilJobCheckpointed()
		s.change(restoreFrom(typoPath)).untilJobReason(api.ReasonPreflightFailed).For(10 * time.Second)
		Expect(s.job.Attempts()).To(HaveLen(1))
		Expect(s.job.IDs()).To(HaveLen(1))
	})

	Describe("in storage that cannot be read", func() {
		unreadable := func(w *world) *world {
			w.storage.putHandOver().WithStorage(func(s *model.Storage) { s.Unreadable = true })
			w.job.AllowRewind()
			return w
		}

		It("does not stop a healthy job, until preflight is turned off", func(ctx SpecContext) {
			w := unreadable(searching(ctx)).apply(restoreFrom(handOver)).untilReason(api.ReasonPreflightFailed)
			w.expectUntouched()
			Expect(w.ready().Message).To(ContainSubstring("holdfast.preflight.enabled"))
			Expect(w.apply(noPreflight).untilRestarted().attempt().RestoredFrom).To(Equal(handOver))
		})

		It("is still the way out for a job that is down", func(ctx SpecContext) {
			w := unreadable(searching(ctx, noHA)).flink.crash().untilReason(api.ReasonStorageUnreadable)
			Expect(w.apply(restoreFrom(handOver)).untilRestarted().attempt().RestoredFrom).To(Equal(handOver))
		})
	})

	for name, edits := range map[string][]Edit{
		"with HA": nil, "without HA": {noHA}, "in standalone mode": {deployedAs(api.DeploymentModeStandalone)},
	} {
		DescribeTable("that could not be checked, and does not restore, is undone "+name,
			func(ctx SpecContext, from func(string) Edit, wayOut Edit) {
				w := searching(ctx, edits...).forCheckpoints(5).apply(from(uncheckable)).untilStartedFrom(uncheckable)
				w.apply(from(uncheckable + "-again")).untilStartedFrom(uncheckable + "-again")
				w.apply(wayOut).untilRestarted().expectReason(api.ReasonJobRunning).expectContinuous()
				Expect(w.get().Status.State.GivenUp).To(BeNil())
			},
			Entry("by latest", restoreFrom, restoreFrom("latest")),
			Entry("by an abort", restoreFrom, abort),
			Entry("by latest, after a redeploy", redeployFrom, restoreFrom("latest")),
			Entry("by an abort, after a redeploy", redeployFrom, abort),
		)
	}

	It("is undone on a session cluster, for a job that had yet to complete a checkpoint", func(ctx SpecContext) {
		s := newSession(ctx).submit(Mode(LastState)).untilJobCheckpointed().change(Restart)
		s.Until("a restart", func() bool { return len(s.job.Attempts()) == 2 })
		s.change(restoreFrom(uncheckable)).untilJobReason(api.ReasonJobFailed)
		s.change(restoreFrom("latest")).untilJobCheckpointed().expectContinuous()
	})

	It("is undone with the release that is rolled back", func(ctx SpecContext) {
		w := searching(ctx, rollback).apply(release, redeployFrom(uncheckable))
		w.untilRolledBack().expectContinuous()
	})

	It("does not cost a new resource the state of the one before it", func(ctx SpecContext) {
		w := searching(ctx).forCheckpoints(5).again().untilReason(api.ReasonPriorStateFound)
		w.apply(restoreFrom(typoPath)).untilStartedFrom(typoPath)
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("is final once the job has run from it", func(ctx SpecContext) {
		w := searching(ctx).storage.putHandOver()
		w.job.AllowRewind()
		w.apply(restoreFrom(handOver)).untilRestarted().apply(restoreFrom("latest")).untilRestarted().expectContinuous()
		Expect(w.attempt().First).To(BeNumerically(">", 1000))
	})
})
