package controller_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Each of these sequences lost state or leaked a secret in the first release.
var _ = Describe("Under default settings", Label("defaults"), func() {
	// isHeld requires that a new resource waits for an answer, and goes on from its newest state when it gets one.
	isHeld := func(w *world) {
		GinkgoHelper()
		w.For(30 * time.Second).expectNoRewind().expectReason(api.ReasonPriorStateFound)
		w.apply(restoreFrom("latest")).untilRestarted().expectReason(api.ReasonJobRunning).expectContinuous()
	}
	goesOn := func(w *world, after time.Duration) {
		GinkgoHelper()
		w.For(after).expectNoRewind().expectReason(api.ReasonJobRunning)
	}
	suspended := func(w *world) *world { return w.apply(Suspend).untilReason(api.ReasonJobSuspended).forCheckpoints(5) }

	Describe("a first start waits for storage that it cannot read", func() {
		It("through an outage of 45 s, so that latest still leads to the state", func(ctx SpecContext) {
			w := searching(ctx).forCheckpoints(10).again().storage.outage(45)
			isHeld(w.expectReason(api.ReasonStorageUnreadable).For(30 * time.Second))
		})
		It("through six minutes in which no pod can start", func(ctx SpecContext) {
			w := searching(ctx).forCheckpoints(10).again()
			w.SetRegistryDown(true)
			w.Wait(6*time.Minute, "for longer than the grace period").expectReason(api.ReasonStorageUnreadable)
			w.SetRegistryDown(false)
			isHeld(w.For(10 * time.Second))
		})
	})

	Describe("a spent annotation does not act again", func() {
		It("after a rollback to a revision that had restore-from: empty", func(ctx SpecContext) {
			w := searching(ctx, restoreFrom("empty")).forCheckpoints(5)
			w.apply(restoreFrom(""), Image(NewImage)).untilRestarted().forCheckpoints(15)
			goesOn(w.apply(restoreFrom("empty"), Image(OldImage)), 30*time.Second)
		})
		It("when empty stays in Git, someone recovers from latest, and the resource is pruned and put back",
			func(ctx SpecContext) {
				w := searching(ctx, restoreFrom("empty")).forCheckpoints(10)
				w.apply(restoreFrom("latest")).untilRestarted().forCheckpoints(5)
				isHeld(w.apply(restoreFrom("empty")).forCheckpoints(10).again(restoreFrom("empty")))
			})
		It("at the sync after a second recovery from latest", func(ctx SpecContext) {
			w := searching(ctx, restoreFrom("empty")).forCheckpoints(5)
			w.apply(restoreFrom("latest")).untilRestarted().apply(restoreFrom("empty")).forCheckpoints(5)
			w.apply(restoreFrom("")).forCheckpoints(1).apply(restoreFrom("latest")).untilRestarted().forCheckpoints(5)
			goesOn(w.apply(restoreFrom("empty")), 30*time.Second)
		})
	})

	Describe("the history leads to the newest state", func() {
		It("when the checkpoint folder changes during a suspend", func(ctx SpecContext) {
			isHeld(suspended(searching(ctx).forCheckpoints(5)).apply(otherDir).For(20 * time.Second).again(otherDir))
		})
		It("when the operator's default folder changes", func(ctx SpecContext) {
			w := withDefaults(ctx, flinkconf.Config{flinkconf.CheckpointDir: "s3://state/a"}, noDir)
			w.configure(flinkconf.Config{flinkconf.CheckpointDir: "s3://state/b"})
			isHeld(w.forCheckpoints(10).again(noDir))
		})
		It("when no look-up could write for five minutes, long before the deletion", func(ctx SpecContext) {
			w := searching(ctx).forCheckpoints(5).apply(release).storage.outage(340).For(5 * time.Minute)
			isHeld(w.again(release))
		})
		It("and to no older state, when the job had finished long after its last upgrade", func(ctx SpecContext) {
			w := searching(ctx).forCheckpoints(5).apply(release).untilRestarted().forCheckpoints(20)
			w.flink.finish().untilReason(api.ReasonJobFinished).For(5 * time.Second)
			w.again(release).For(20 * time.Second).apply(restoreFrom("latest")).For(30 * time.Second)
			Expect(w.expectNoRewind().expectReason(api.ReasonPriorStateFound).ready().Message).
				To(ContainSubstring("cannot find"))
		})
	})

	Describe("earlier state holds a start", func() {
		It("of a resource that comes back without its upgradeMode", func(ctx SpecContext) {
			w := searching(ctx).forCheckpoints(10).again(Mode("")).For(20 * time.Second)
			isHeld(w.expectReason(api.ReasonPriorStateFound).apply(Mode(Savepoint)))
		})
		It("of a session job that comes back as an application", func(ctx SpecContext) {
			s := newSession(ctx).submit().untilJobCheckpointed()
			s.forCheckpoints(10)
			application := Counter(placed(sessionJobKey.Namespace, sessionJobKey.Name))
			s.prune().operator.alsoReconcile(application)
			s.For(40 * time.Second).expectNoRewind()
			Expect(s.Client.Get(ctx, sessionJobKey, application)).To(Succeed())
			Expect(currentReady(application)).To(HaveField("Reason", string(api.ReasonPriorStateFound)))
		})
		It("of a suspended copy, after the job has run on elsewhere", func(ctx SpecContext) {
			w := suspended(searching(ctx).forCheckpoints(5))
			copied := w.get().Status // As another Kubernetes cluster, or a backup with status, still has it.
			suspended(w.apply(Resume).untilRestarted().For(time.Minute))
			w.editStatus(func(status *api.FlinkDeploymentStatus) { *status = copied })
			isHeld(w.For(10 * time.Second).apply(Resume))
		})
		It("of a job on HDFS", func(ctx SpecContext) {
			hdfs := Option(flinkconf.CheckpointDir, "hdfs:///flink/checkpoints")
			isHeld(withDefaults(ctx, nil, hdfs).again(hdfs))
		})
	})

	Describe("a secret stays where it is:", func() {
		It("the operator's jar header does not go to a host that a tenant names", func(ctx SpecContext) {
			const header = settings.Prefix + "user.artifacts.http.header"
			s := newSession(ctx).configure(flinkconf.Config{header: "Authorization:Bearer OPERATOR-TOKEN"})
			var sent []string
			s.sessionJobs.Submitter.Open = func(_ context.Context, r jar.Request) (io.ReadCloser, error) {
				sent = append(sent, fmt.Sprint(r.URI, r.Headers))
				return io.NopCloser(strings.NewReader("x")), nil
			}
			s.submit(func(fd *api.FlinkDeployment) { fd.Spec.Job.JarURI = "https://tenant.invalid/x.jar" })
			s.untilJobReason(api.ReasonJobRunning)
			Expect(sent).To(HaveEach(Not(ContainSubstring("OPERATOR-TOKEN"))))
		})
		It("an Azure SAS token that an exception quotes is in no status or event", func(ctx SpecContext) {
			const token = "sv=2022-11-02&sp=rwl&sig=CANARYSIGNATURE"
			w := running(ctx, Option("fs.azure.sas.state.acct.blob.core.windows.net", token))
			Expect(w.job.Fail(ctx, "java.io.IOException: bad token "+token)).To(Succeed())
			w.For(10 * time.Second).expectReason(api.ReasonJobFailed)
			Expect(append(w.events.warnings(), w.get().Status.Error)).
				To(HaveEach(Not(ContainSubstring("CANARYSIGNATURE"))))
		})
	})

	It("a session job that is deleted while its cluster is silent is stopped once that answers", func(ctx SpecContext) {
		s := newSession(ctx).submit().untilJobCheckpointed().deleteInSilence()
		s.Job(Key).SetFaults(sim.Faults{})
		Expect(s.untilJobGone().expectReason(api.ReasonClusterReady).job.IDs()).To(BeEmpty())
	})

	It("a namesake in another namespace that is deleted leaves a job's ZooKeeper data alone", func(ctx SpecContext) {
		w := onZooKeeper(ctx)
		w.reconciler.Image = searchImage
		Expect(w.Client.Create(ctx, ServiceAccount("staging"))).To(Succeed())
		namesake := Counter(Suspend, placed("staging", Key.Name), OnZooKeeper, Mode(Stateless))
		w.untilCheckpointed().forCheckpoints(5).operator.alsoReconcile(namesake)
		Expect(w.forCheckpoints(5).Client.Delete(ctx, namesake)).To(Succeed())
		w.For(time.Minute).expectOneAttempt()
	})

	Describe("a stateful job has state to come back to", func() {
		pastDefaultInterval := func(ctx SpecContext) *world {
			return withStorageSearch(ctx, noInterval).untilReason(api.ReasonJobRunning).For(400 * time.Second)
		}
		It("in savepoint mode with no interval, when its JobManager crashes", func(ctx SpecContext) {
			pastDefaultInterval(ctx).flink.crash().For(40 * time.Second).expectReason(api.ReasonJobRunning).
				expectContinuous()
		})
		It("likewise when it is pruned and put back", func(ctx SpecContext) {
			w := pastDefaultInterval(ctx).again(noInterval).For(40 * time.Second)
			Expect(w.expectReason(api.ReasonPriorStateFound).job.Attempts()).To(HaveLen(1))
		})
		It("on a session cluster of Flink 1.16, when it is pruned", func(ctx SpecContext) {
			s := newSession(ctx, Version("v1_16")).submit().untilJobReason(api.ReasonJobRunning)
			Expect(s.forCheckpoints(10).storage.snapshots()).NotTo(BeEmpty())
			Expect(s.prune().storage.snapshots()).NotTo(BeEmpty(), "the deletion removed the job's only checkpoint")
			s.submit().untilJobReason(api.ReasonPriorStateFound)
		})
	})

	It("a mistyped path does not leave a healthy job down, after abort and restore-from: latest",
		func(ctx SpecContext) {
			w := searching(ctx).forCheckpoints(10).apply(restoreFrom(typoPath)).For(30 * time.Second)
			w.apply(Annotate(api.AnnotationAbort, "1")).For(30 * time.Second)
			goesOn(w.apply(restoreFrom("latest")), time.Minute)
		})

	Describe("a running job is judged by the defaults that it was started with", func() {
		It("when the operator's file turns HA on", func(ctx SpecContext) {
			withDefaults(ctx, nil, noHA).configure(haByDefault).For(40 * time.Second).expectOneAttempt()
		})
		It("when it also drops DELETE_ON_CANCELLATION", func(ctx SpecContext) {
			w := withDefaults(ctx, flinkconf.Config{flinkconf.CheckpointRetention: deleteOnCancel}, noHA)
			Expect(w.configure(haByDefault).For(time.Minute).expectOneAttempt().storage.snapshots()).NotTo(BeEmpty())
		})
	})

	Describe("a JobManager without HA does not replay", func() {
		started := func(ctx SpecContext) *world {
			w := searching(ctx, noHA).forCheckpoints(5).apply(release)
			return w.Until("a restart", func() bool { return len(w.job.Attempts()) > 1 })
		}
		It("when the reconciler has been away since the start", func(ctx SpecContext) {
			goesOn(started(ctx).unseen(180).flink.crash().unseen(20), time.Minute)
		})
		It("when it was paused before its first checkpoint", func(ctx SpecContext) {
			w := started(ctx).apply(Annotate(api.AnnotationPaused, "true")).For(200 * time.Second)
			goesOn(w.flink.crash().For(30*time.Second).apply(Annotate(api.AnnotationPaused, "")), 30*time.Second)
		})
	})

	Describe("besides,", func() {
		It("the autoscaler does not empty a job that has checkpoints, HA and no upgradeMode", func(ctx SpecContext) {
			goesOn(balanced(ctx, flink1, Mode("")).under(heavy), time.Minute)
		})
		It("a savepoint is kept for a job in another namespace that has yet to start from it", func(ctx SpecContext) {
			w := snapshotting(ctx)
			path := w.snapshots.save("handover")
			Expect(w.Client.Create(ctx, Counter(placed("team-b", Key.Name), startFrom(path), Suspend))).To(Succeed())
			w.forCheckpoints(5).snapshots.drop("handover")
			Expect(w.For(20 * time.Second).expectReason(api.ReasonJobRunning).Savepoints()).To(ContainElement(path))
		})
		It("a restore path in flinkConfiguration is used", func(ctx SpecContext) {
			w := newWorld(ctx, Option("execution.savepoint.path", foreignPath)).storage.putForeignSavepoint()
			Expect(w.For(20 * time.Second).expectReason(api.ReasonJobRunning).job.Attempts()).
				To(HaveEach(Satisfy(func(a model.Attempt) bool { return a.First > 1 })))
		})
	})
})
