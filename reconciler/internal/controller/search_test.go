package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// searching returns a world whose reconciler can search storage, and whose job has checkpointed.
func searching(ctx SpecContext, edits ...Edit) *world {
	GinkgoHelper()
	w := newWorld(ctx, edits...)
	w.reconciler.Image = "holdfast-reconciler:1"
	w.FollowDeletions()
	return w.untilCheckpointed().
		Until("its record", func() bool { return w.get().Status.History.Recorded != "" && len(w.pods.helpers()) == 0 })
}

var _ = Describe("A job recovers its newest state", func() {
	DescribeTable("with no help",
		func(ctx SpecContext, fault func(*world), edits ...Edit) {
			w := searching(ctx, edits...).apply(release).untilRestarted().Wait(4*time.Second, "for more checkpoints")
			fault(w)
			w.Until("a new run", func() bool { return w.reason() == api.ReasonStarting }).untilCheckpointed().
				expectContinuous()
			w.Wait(6*time.Second, "for the status to settle").expectQuiet()
			Expect(w.pods.helpers()).To(BeEmpty())
		},
		Entry("when all its HA data is deleted and its JobManager killed", func(w *world) {
			w.flink.loseHA().flink.crash()
		}),
		Entry("when that happens unseen", func(w *world) { w.flink.loseHA().flink.crash().unseen(30) }),
		Entry("when only its own HA ConfigMap is deleted", func(w *world) { w.flink.loseHA(w.flink.jobMap()) }),
		Entry("when its JobManager is then killed", func(w *world) { w.flink.loseHA(w.flink.jobMap()).flink.crash() }),
		Entry("when only the cluster's is deleted", func(w *world) { w.flink.loseHA(model.ClusterMapName(Key.Name)) }),
		Entry("when its Deployment and its HA data are deleted", func(w *world) {
			w.delete(&appsv1.Deployment{}, Key.Name).flink.loseHA()
		}),
		Entry("when it has no HA and its JobManager crashes", func(w *world) { w.flink.crash() }, Edit(noHA)),
	)

	It("quietly, when it has no HA and its JobManager's pod is lost", func(ctx SpecContext) {
		w := searching(ctx, noHA).pods.delete(api.ComponentJobManager)
		w.Until("a restart", func() bool { w.expectNoAlarm(); return len(w.job.Attempts()) == 2 }).expectContinuous()
	})

	It("from a savepoint whose path was lost with the JobManager", func(ctx SpecContext) {
		w := searching(ctx).apply(release).untilPhase(api.PhaseSavepointing).unseen(5).flink.crash().untilRestarted()
		w.expectContinuous()
		Expect(w.attempt()).To(And(HaveField("RestoredFrom", HavePrefix(fromSavepoint)), HaveField("Image", NewImage)))
	})

	It("when all its checkpoints came unseen, and its HA data is lost too", func(ctx SpecContext) {
		w := searching(ctx).apply(release).untilPhase(api.PhaseTearingDown)
		w.Until("a TaskManager", func() bool {
			status := w.get().Status
			return status.Operation == nil && status.Run.MayHaveRun
		})
		Expect(w.unseen(20).get().Status.State.Progress).To(Equal(api.ProgressPossible))
		w.delete(&appsv1.Deployment{}, Key.Name).unseen(6).flink.loseHA().untilRestarted().expectContinuous()
	})

	It("after Flink has taken it back unseen", func(ctx SpecContext) {
		w := searching(ctx, withoutPlugin).forCheckpoints(15)
		w.Clock.Step(10 * time.Minute)
		reached := w.For(3 * time.Second).attempt().Durable
		w.job.AllowRewind()
		w.flink.loseHA(w.flink.jobMap()).flink.crash().unseen(14)
		Expect(w.attempt().First).To(BeEquivalentTo(1))
		Expect(w.untilRestarted().attempt().First).To(Equal(reached + 1))
	})
})

var _ = Describe("A job stalls", func() {
	It("if Flink has taken it back, and has overwritten what it had", func(ctx SpecContext) {
		w := searching(ctx, withoutPlugin)
		w.job.AllowRewind()
		w.flink.loseHA(w.flink.jobMap()).flink.crash().unseen(40).untilReason(api.ReasonStateRewound)
		w.apply(Restart).untilReason(api.ReasonJobRunning)
	})

	It("if storage has nothing as new as what it is known to have reached", func(ctx SpecContext) {
		w := searching(ctx, noHA).flink.crash()
		newest := w.storage.newest()
		w.WithStorage(func(s *model.Storage) {
			s.Remove(newest.Path)
			s.Put(model.Snapshot{Path: fromSavepoint + "savepoint-" + newest.JobID[:6] +
				"-old", JobID: newest.JobID, ID: newest.ID, Savepoint: true})
		})
		w.untilReason(api.ReasonNoRestorePoint).For(5 * time.Second).expectUntouched()

		w.WithStorage(func(s *model.Storage) {
			s.Put(newest)
			s.Remove(fromSavepoint + "savepoint-" + newest.JobID[:6] + "-old")
		})
		w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	DescribeTable("and does not take an older checkpoint, if the newest that it is known to have had is gone",
		func(ctx SpecContext, lose func(*world), edits ...Edit) {
			w := searching(ctx, edits...).forCheckpoints(5)
			lose(w)
			older := w.storage.newest()
			known := w.get().Status.State
			older.ID = max(known.Checkpoint.ID, ptr.Deref(known.HACheckpoint, api.RestorePoint{}).CheckpointID) - 1
			w.WithStorage(func(s *model.Storage) {
				s.Remove(older.Path)
				older.Path += "-older"
				s.Put(older)
			})
			attempts := len(w.job.Attempts())
			Expect(w.untilReason(api.ReasonNoRestorePoint).
				Wait(12*time.Second, "for any restart to show").job.Attempts()).To(HaveLen(attempts))
		},
		Entry("by the checkpoint in its status", func(w *world) {
			w.Clock.Step(10 * time.Minute)
			w.For(2 * time.Second).flink.crash()
		}, Edit(noHA)),
		Entry("by where its HA data pointed when it was last stopped", func(w *world) {
			w.Publish(NewImage, model.KeepsRestarting)
			w.apply(release).Until("the release", func() bool {
				return w.get().Status.JobStatus.State == api.JobRestarting
			})
			w.delete(&appsv1.Deployment{}, Key.Name).unseen(6).flink.loseHA()
		}, Mode(LastState)),
	)

	It("if a checkpoint with a lower number was written last", func(ctx SpecContext) {
		w := searching(ctx, noHA).forCheckpoints(5).flink.crash()
		other := w.storage.newest()
		other.Path, other.ID, other.Time = other.Path+"-other", other.ID-1, other.Time.Add(time.Second)
		w.WithStorage(func(s *model.Storage) { s.Put(other) })
		w.untilReason(api.ReasonNoRestorePoint).For(5 * time.Second).expectUntouched()
	})

	It("while storage cannot be read, and no longer", func(ctx SpecContext) {
		w := searching(ctx, noHA)
		w.WithStorage(func(s *model.Storage) { s.Unreadable = true })
		Expect(w.flink.crash().untilReason(api.ReasonStorageUnreadable).ready().Message).
			To(ContainSubstring(api.AnnotationRestoreFrom))
		w.WithStorage(func(s *model.Storage) { s.Unreadable = false })
		w.untilRestarted().expectContinuous()
	})

	It("as FAILED, with no storage search, "+
		"when its Deployment and its HA data are both deleted", func(ctx SpecContext) {
		w := running(ctx).delete(&appsv1.Deployment{}, Key.Name).flink.loseHA().untilReason(api.ReasonNoRestorePoint)
		Expect(w.get().Status.LifecycleState).To(Equal(api.LifecycleFailed))
	})

	It("and is stopped at once, with no storage search, "+
		"before a new JobManager can use its stored graph", func(ctx SpecContext) {
		w := running(ctx)
		Expect(w.flink.loseHA(w.flink.jobMap()).flink.crash().untilReason(api.ReasonNoRestorePoint).
			Wait(12*time.Second, "for any restart to show").job.Attempts()).To(HaveLen(1))
	})
})

var _ = It("A storage search pod is given Azure's options under either prefix", func(ctx SpecContext) {
	w := withStorageSearch(ctx, Option("azure.account.key", "a"), Option("fs.azure.sas.fixed.token", "b"),
		Option("azureus", "c"))
	w.Until("a storage search", func() bool { return len(w.pods.helpers()) > 0 })
	var query corev1.EnvVar
	Expect(w.pods.helpers()[0].Spec.Containers[0].Env).
		To(ContainElement(HaveField("Name", lookup.QueryVariable), &query))
	Expect(lookup.DecodeQuery(query.Value)).
		To(HaveField("Options", Equal(map[string]string{"azure.account.key": "a", "fs.azure.sas.fixed.token": "b"})))
})
