package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// loseKubernetes leaves nothing of the job but its storage, and gives the reconciler no say.
func loseKubernetes(w *world) *world {
	GinkgoHelper()
	w.apply(func(fd *api.FlinkDeployment) { fd.Finalizers = nil }).delete(&api.FlinkDeployment{}, Key.Name).unseen(10)
	for _, obj := range w.objects.all() {
		Expect(w.Client.Delete(w.ctx, obj)).To(Succeed())
	}
	return w
}

// restoreCopy creates a resource with its status, as a backup does.
func restoreCopy(w *world, backup *api.FlinkDeployment) *world {
	GinkgoHelper()
	fd := Counter()
	fd.Spec, fd.Annotations = backup.Spec, backup.Annotations
	Expect(w.Client.Create(w.ctx, fd)).To(Succeed())
	return w.editStatus(func(status *api.FlinkDeploymentStatus) { *status = backup.Status })
}

var _ = Describe("A job's history", func() {
	carriesOnElsewhere := func(w *world, edits ...Edit) {
		GinkgoHelper()
		Expect(loseKubernetes(w).Client.Create(w.ctx, Counter(edits...))).To(Succeed())
		w.untilReason(api.ReasonPriorStateFound).apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	}
	// startedUnseen returns a world whose job has been upgraded, and has run with the reconciler down.
	startedUnseen := func(w *world, edit Edit) *world {
		w.apply(edit)
		run := w.runID()
		w.Until("a new run", func() bool { return w.runID() != run })
		return w.Until("the Deployment", func() bool { return w.Client.Get(w.ctx, Key, &appsv1.Deployment{}) == nil }).
			unseen(30)
	}

	DescribeTable("has a run that the reconciler never saw, for an empty Kubernetes cluster",
		func(ctx SpecContext, edit Edit, edits ...Edit) {
			carriesOnElsewhere(startedUnseen(searching(ctx, edits...), edit), append(edits, edit)...)
		},
		Entry("with the plugin", Edit(release)),
		Entry("without it", Edit(release), withoutPlugin),
		Entry("from HA data, in another folder", otherDir, Mode(LastState)),
	)

	It("leads from the folder that the job has left to the new one", func(ctx SpecContext) {
		carriesOnElsewhere(searching(ctx).apply(otherDir).untilRestarted().apply(release).untilRestarted())
	})

	It("goes on holding a job whose folder is changed during the hold", func(ctx SpecContext) {
		w := loseKubernetes(searching(ctx))
		Expect(w.Client.Create(ctx, Counter())).To(Succeed())
		w.untilReason(api.ReasonPriorStateFound).apply(otherDir).For(time.Minute)
		w.expectReason(api.ReasonPriorStateFound).apply(restoreFrom("latest")).untilRestarted().expectContinuous()
	})

	It("holds a job that names no mode, and turns checkpoints on in its code", func(ctx SpecContext) {
		edits := []Edit{Mode(""), noInterval, inCode("execution.checkpointing.interval", "2s")}
		carriesOnElsewhere(searching(ctx, edits...), edits...)
	})

	It("is reached through Flink where only Flink has access", func(ctx SpecContext) {
		w := withStorageSearch(ctx)
		w.WithStorage(func(s *model.Storage) { s.OnlyFlinkHasAccess = true })
		carriesOnElsewhere(w.untilCheckpointed().forCheckpoints(5))
	})

	It("takes no pod after a start with the plugin", func(ctx SpecContext) {
		w := searching(ctx)
		w.Wire.Calls = nil
		w.apply(Restart).untilRestarted().For(time.Minute).delete(&api.FlinkDeployment{}, Key.Name).untilGone()
		Expect(w.Wire.Writes()).NotTo(ContainElement(HavePrefix("create *v1.Pod")))
	})

	Describe("that cannot be written", func() {
		It("keeps a run without the plugin from starting, until it can be", func(ctx SpecContext) {
			w := searching(ctx, withoutPlugin).storage.setUnreadable(true)
			w.apply(Restart).untilReason(api.ReasonStorageUnreadable).skipAhead(time.Hour)
			Expect(w.expectReason(api.ReasonStorageUnreadable).job.Attempts()).To(HaveLen(1))
			w.storage.setUnreadable(false).Clock.Step(5 * time.Minute)
			w.untilRestarted().expectContinuous()
		})

		It("lets it start as advised, and is written once it can be", func(ctx SpecContext) {
			w := searching(ctx, withoutPlugin).storage.setUnreadable(true)
			w.apply(Restart).untilReason(api.ReasonStorageUnreadable)
			w.apply(advisedSkip(w.ready().Message, "flinkdeployment/counter")).untilRestarted().skipAhead(time.Hour)
			Expect(w.events.warnings()).To(ContainElement(HavePrefix("Warning LookupSkipped")))
			w.storage.setUnreadable(false).Clock.Step(5 * time.Minute)
			carriesOnElsewhere(w.For(20*time.Second), withoutPlugin)
		})

		It("keeps a job running that has never had a record", func(ctx SpecContext) {
			w := running(ctx).storage.setUnreadable(true)
			w.reconciler.Image = searchImage
			Expect(w.apply(release).untilReason(api.ReasonPreflightFailed).job.Attempts()).To(HaveLen(1))
		})

		It("in a new folder keeps the job running", func(ctx SpecContext) {
			w := searching(ctx).storage.setUnreadable(true).apply(otherDir).untilReason(api.ReasonPreflightFailed)
			Expect(w.job.Attempts()).To(HaveLen(1))
			w.storage.setUnreadable(false).untilRestarted().expectContinuous()
		})
	})

	Describe("holds a stale copy of the resource,", func() {
		// outdated returns a world that has only a copy from before the job's last run.
		outdated := func(w *world, backup *api.FlinkDeployment) *world {
			w.apply(Resume, release).untilRestarted().forCheckpoints(10)
			return restoreCopy(loseKubernetes(w), backup)
		}
		holds := func(w *world) *world {
			GinkgoHelper()
			w.untilReason(api.ReasonPriorStateFound).For(time.Minute).expectReason(api.ReasonPriorStateFound)
			Expect(w.ready().Message).To(ContainSubstring(w.storage.newest().Path))
			return w
		}
		carriesOn := func(w *world) { holds(w).apply(restoreFrom("latest")).untilRestarted().expectContinuous() }
		suspended := func(w *world) *world {
			return w.apply(Suspend).untilReason(api.ReasonJobSuspended).forCheckpoints(5)
		}

		It("of a running job", func(ctx SpecContext) {
			w := searching(ctx)
			carriesOn(outdated(w, w.get()))
		})

		It("that was made in the middle of a start", func(ctx SpecContext) {
			w := searching(ctx, withoutPlugin).apply(Restart).untilPhase(api.PhaseStarting)
			backup := w.get()
			carriesOn(outdated(w.untilRestarted(), backup))
		})

		It("that was created suspended, and has never run", func(ctx SpecContext) {
			w := withStorageSearch(ctx, Suspend).untilReason(api.ReasonJobSuspended).For(5 * time.Second)
			carriesOn(outdated(w, w.get()).apply(Resume))
		})

		DescribeTable("that Git gives a choice which the later run has acted on", func(ctx SpecContext, choice Edit) {
			w := searching(ctx).storage.putForeignSavepoint()
			backup := w.get()
			w.job.AllowRewind()
			w.apply(choice).untilRestarted().forCheckpoints(30)
			restoreCopy(loseKubernetes(w), backup).apply(choice).untilReason(api.ReasonPriorStateFound).For(time.Minute)
			w.expectReason(api.ReasonPriorStateFound).apply(restoreFrom("latest")).untilRestarted().expectNoRewind(1)
		},
			Entry("restore-from", restoreFrom("empty")),
			Entry("a redeploy", redeployFrom(foreignPath)),
		)

		It("that is suspended while it is held", func(ctx SpecContext) {
			w := searching(ctx)
			carriesOn(holds(outdated(w, w.get())).apply(Suspend).For(time.Minute).apply(Resume))
		})

		It("that takes back a path which did not work", func(ctx SpecContext) {
			w := searching(ctx)
			holds(outdated(w, w.get())).apply(restoreFrom(uncheckable)).For(time.Minute)
			w.apply(restoreFrom("latest")).untilRestarted().expectContinuous()
		})

		It("whose folder has been changed since", func(ctx SpecContext) {
			w := suspended(searching(ctx))
			outdated(w, w.get()).apply(otherDir).For(30 * time.Second)
			carriesOn(w.apply(Resume))
		})

		It("and gives up the later run if the user says so", func(ctx SpecContext) {
			w := suspended(searching(ctx))
			holds(outdated(w, w.get()).apply(Resume)).job.AllowRewind()
			w.apply(restoreFrom("empty")).expectStartedEmpty()
		})

		It("while it cannot be read, or until the user says to go on without", func(ctx SpecContext) {
			w := suspended(searching(ctx)).storage.setUnreadable(true).apply(Resume)
			w.untilReason(api.ReasonStorageUnreadable).skipAhead(time.Hour).expectReason(api.ReasonStorageUnreadable)
			w.apply(advisedSkip(w.ready().Message, "flinkdeployment/counter")).untilRestarted().expectContinuous()
		})

		It("even with a skip-lookup that has been left on", func(ctx SpecContext) {
			w := suspended(searching(ctx))
			outdated(w, w.get())
			carriesOn(w.apply(Resume, Annotate(api.AnnotationSkipLookup, string(w.get().UID))))
		})
	})

	It("takes a copy past the HA data that was restored with it", func(ctx SpecContext) {
		w := searching(ctx, Mode(LastState), Option("state.checkpoints.num-retained", "100"))
		backup, pointers := w.get(), &corev1.ConfigMap{}
		key := client.ObjectKey{Namespace: Key.Namespace, Name: w.flink.jobMap()}
		Expect(w.Client.Get(ctx, key, pointers)).To(Succeed())
		loseKubernetes(w.forCheckpoints(10))
		pointers.ResourceVersion = ""
		Expect(w.Client.Create(ctx, pointers)).To(Succeed())
		restoreCopy(w, backup).untilRestarted().expectContinuous()
	})

	It("holds a job that had finished, on its first run", func(ctx SpecContext) {
		w := searching(ctx).flink.finish().untilReason(api.ReasonJobFinished).For(10 * time.Second)
		Expect(loseKubernetes(w).Client.Create(ctx, Counter())).To(Succeed())
		Expect(w.untilReason(api.ReasonPriorStateFound).ready().Message).To(ContainSubstring("cannot find"))
	})

	It("is searched for a recovery while a new folder is being tried", func(ctx SpecContext) {
		w := searching(ctx, noHA)
		w.Publish(NewImage, model.Unpullable)
		w.apply(Image(NewImage), otherDir).flink.crash().untilRestarted().expectContinuous()
	})

	It("does not hold a copy that is current", func(ctx SpecContext) {
		w := searching(ctx)
		backup := w.get()
		restoreCopy(loseKubernetes(w.forCheckpoints(10)), backup).untilRestarted().expectContinuous()
		Expect(w.Client.Get(ctx, lastStatusKey, &corev1.ConfigMap{})).NotTo(Succeed())
	})
})
