package model_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

func jobManagerPending(w *world) bool {
	return slices.ContainsFunc(w.pods(), func(pod client.Object) bool {
		return pod.GetLabels()[api.LabelApp] != "" && pod.(*corev1.Pod).Status.Phase == corev1.PodPending
	})
}

// These are sequences that the model test has found. They are spelt out, since a seed means
// another sequence as soon as the choices change.
var _ = DescribeTable("The job comes through", Label("regression"),
	func(story func(*world)) { Expect(play(0, story)).To(Succeed()) },

	Entry("when its HA ConfigMap is lost before its first checkpoint", func(w *world) {
		w.apply()
		w.Await("the job run", func() bool { return w.reason() == api.ReasonJobRunning })
		w.must(w.job.LoseHAData(ctx, model.JobMapName(Key.Name, string(w.resource.Status.JobStatus.JobID))))
		w.Await("a checkpoint", w.arrived)
	}),
	Entry("when it is deleted in a silent session, and then a read fails", inSession(func(w *world) {
		applies()(w)
		w.Await("a checkpoint", w.arrived)
		w.Job(sessionClusterKey).SetFaults(sim.Faults{RESTUnreachable: true})
		w.delete(metav1.DeletePropagationBackground)
		w.Wait(6*time.Minute, "for longer than the cleanup timeout")
		failing := true
		w.Wire.Faults = append(w.Wire.Faults, func(c Call) (Fate, func()) {
			if failing && c.Verb == "get" && c.Name == sessionClusterKey.Name {
				return Refused, nil
			}
			return Answered, nil
		})
		w.Wait(2*time.Minute, "for several failed reads")
		failing = false
		w.Job(sessionClusterKey).SetFaults(sim.Faults{})
		w.Await("the resource go", func() bool { return w.resource == nil })
		Expect(w.job.IDs()).To(BeEmpty())
	})),
	Entry("when its HA ConfigMap in a session is lost", inSession(func(w *world) {
		applies()(w)
		recovers(func(w *world) {
			w.must(w.job.LoseHAData(ctx, model.JobMapName(sessionClusterKey.Name, w.job.IDs()[0])))
		})(w)
		Expect(w.ending().Starts).To(HaveExactElements(HaveSuffix("false"), HaveSuffix("true")))
	})),
	Entry("when its HA ConfigMap in a session is lost, and the session is upgraded", inSession(func(w *world) {
		applies()(w)
		w.must(w.job.LoseHAData(ctx, model.JobMapName(sessionClusterKey.Name, w.job.IDs()[0])))
		upgradesCluster(w)
	})),
	Entry("when its HA ConfigMap in a session is lost, and its backend is changed", inSession(func(w *world) {
		applies()(w)
		w.must(w.job.LoseHAData(ctx, model.JobMapName(sessionClusterKey.Name, w.job.IDs()[0])))
		w.apply(Option(stateBackend, "rocksdb"))
		w.Await("the job healed", func() bool { return len(w.job.Attempts()) > 1 && w.arrived() })
	})),
	Entry("when Flink 2.3 renames it before it was ever seen", func(w *world) {
		w.apply(Version("v2_3"), Args("--unique-name"))
		w.Await("its JobManager", func() bool { return jobManagerPending(w) })
		w.reconciler.kill(time.Minute)
		w.Wait(20*time.Second, "for checkpoints that the reconciler misses")
		w.must(w.job.CrashJobManager(ctx))
		w.Await("the job on record", w.arrived)
	}),
	Entry("when Flink 2.3 renames it before its first checkpoint", func(w *world) {
		w.apply(Version("v2_3"), Args("--unique-name"), Option(plugin, "false"))
		w.Await("its submission", func() bool { return w.resource.Status.JobStatus.State == api.JobCreated })
		w.must(w.job.CrashJobManager(ctx))
		w.Await("the job on record", w.arrived)
		Expect(w.story).NotTo(ContainElement(ContainSubstring("RecoverState")))
	}),
	Entry("when it is restored from its own checkpoint, while another backend is refused", func(w *world) {
		w.reconciler.searchImage = ""
		applies()(w)
		w.must(w.job.LoseHAData(ctx))
		w.Await("a stall", func() bool { return w.reason() == api.ReasonNoRestorePoint })
		var checkpoint string
		w.job.WithAudit(func(a *model.Audit) { checkpoint = a.Newest() })
		w.apply(Option(stateBackend, "rocksdb"), Annotate(api.AnnotationRestoreFrom, checkpoint))
		w.Await("the change, by way of a savepoint", w.arrived)
	}),
	Entry("when its changelog state is restored from HA data that only leads to a savepoint", func(w *world) {
		path := w.oldSavepoint()
		w.audit.allowStartFrom(path)
		w.apply(withChangelog, Annotate(api.AnnotationRestoreFrom, path))
		w.Await("its JobManager", func() bool { return jobManagerPending(w) })
		w.Wait(4*time.Second, "for the start to be under way")
		w.apply(Annotate(api.AnnotationRestoreFrom, "latest"))
		w.Await("a checkpoint", w.arrived)
	}),
	Entry("when it fails unseen, and its next JobManager does not submit it", func(w *world) {
		applies(Mode(Stateless))(w)
		w.must(w.job.Fail(ctx, "java.io.IOException: broken"))
		w.must(w.job.CrashJobManager(ctx))
		w.Await("a stall", func() bool { return w.reason() == api.ReasonJobFailed })
		applies(Restart)(w)
	}),
	Entry("when it cannot restore, and the pod that showed why is replaced", func(w *world) {
		applies()(w)
		w.apply(Image(cannotRestore))
		w.Await("the failure", func() bool { return w.reason() == api.ReasonPodFailed })
		w.must(w.Client.Delete(ctx, w.pods()[0]))
		w.Await("a stall", func() bool { return w.reason() == api.ReasonJobFailed })
		applies(Image(NewImage))(w)
	}),
	Entry("when it first runs while its JobManager is being removed", func(w *world) {
		w.apply(noHA)
		w.Await("the JobManager", func() bool { return jobManagerPending(w) })
		w.job.SetFaults(sim.Faults{PodsLinger: true})
		w.later(time.Minute, func() { w.job.SetFaults(sim.Faults{}) })
		applies(Suspend)(w)
		applies(Resume)(w)
		Expect(w.ending().Starts).To(HaveExactElements(HaveSuffix("false"), HaveSuffix("true")))
	}),
	Entry("when it runs and its Deployment is deleted, all unseen", func(w *world) {
		w.apply(noHA)
		w.Await("the JobManager", func() bool { return jobManagerPending(w) })
		w.reconciler.kill(time.Minute)
		w.Wait(30*time.Second, "for checkpoints that the reconciler misses")
		w.must(w.Client.Delete(ctx, w.objects(&appsv1.DeploymentList{})[0]))
		w.Await("a recovery", w.arrived)
		Expect(w.ending().Starts).To(HaveExactElements(HaveSuffix("false"), HaveSuffix("true")))
	}),
	Entry("when it checkpoints and loses its HA data unseen, and is then cancelled", func(w *world) {
		w.apply(Option(plugin, "false"))
		w.Await("the job run", func() bool { return w.reason() == api.ReasonJobRunning })
		w.reconciler.kill(20 * time.Second)
		w.Wait(4*time.Second, "for a checkpoint that the reconciler misses")
		w.must(w.job.LoseHAData(ctx))
		w.job.SetFaults(sim.Faults{Flink: model.Faults{TasksFail: true}})
		w.apply(Image(NewImage))
		w.Await("its cancelling", func() bool { return w.resource.Status.JobStatus.State == api.JobCanceled })
		w.job.SetFaults(sim.Faults{})
		w.Await("the upgrade", w.arrived)
	}),
	Entry("when its savepoint fails before its first checkpoint, and it is then cancelled", inSession(func(w *world) {
		applies(noHA, Mode(LastState))(w)
		w.apply(Option("execution.checkpointing.interval", "1h"))
		w.Await("the job run", func() bool { return w.reason() == api.ReasonJobRunning })
		w.job.SetFaults(sim.Faults{Flink: model.Faults{SavepointsFail: true}})
		w.apply(Option(clusterOption, "-Dbuild=2"))
		w.Await("the job on a new cluster", func() bool {
			return w.sessionClusterReady() && w.reason() == api.ReasonJobRunning
		})
		Expect(w.story).To(ContainElement(ContainSubstring("SavepointError")))
	})),
	Entry("when it is suspended with its state only in storage, which cannot be read then", func(w *world) {
		applies(noHA)(w)
		w.WithStorage(func(s *model.Storage) { s.Unreadable = true })
		w.must(w.job.CrashJobManager(ctx))
		w.Await("a stall", func() bool { return w.reason() == api.ReasonStorageUnreadable })
		applies(Suspend)(w)
		w.WithStorage(func(s *model.Storage) { s.Unreadable = false })
		applies(Resume)(w)
		Expect(w.ending().Starts).To(HaveExactElements(HaveSuffix("false"), HaveSuffix("true")))
	}),
	Entry("when its JobManager goes during a stop, and it has no checkpoint yet", func(w *world) {
		applies(noHA)(w)
		w.apply(Option("execution.checkpointing.interval", "1h"))
		w.Await("the job run again", func() bool {
			return len(w.job.Attempts()) > 1 && w.reason() == api.ReasonJobRunning
		})
		w.job.SetFaults(sim.Faults{Flink: model.Faults{SavepointsHang: true}})
		w.apply(Option("execution.checkpointing.interval", "4s"))
		w.Await("the stop", func() bool { return w.reason() == api.ReasonSavepointing })
		w.must(w.job.CrashJobManager(ctx))
		w.Await("the upgrade", w.arrived)
	}),
	Entry("when its JobManager goes during a stop, and its only state is a savepoint elsewhere", func(w *world) {
		w.apply(noHA, Option("execution.checkpointing.interval", "1h"))
		w.Await("the job run", func() bool { return w.reason() == api.ReasonJobRunning })
		w.must(w.Client.Create(ctx, &api.FlinkStateSnapshot{
			ObjectMeta: metav1.ObjectMeta{Namespace: Key.Namespace, Name: "elsewhere"},
			Spec: api.FlinkStateSnapshotSpec{
				JobReference: &api.JobReference{Kind: api.KindFlinkDeployment, Name: Key.Name},
				Savepoint:    &api.SavepointSpec{Path: "s3://state/elsewhere"},
			},
		}))
		w.Await("that savepoint", func() bool { return w.resource.Status.State.Progress == api.ProgressCheckpointed })
		w.job.SetFaults(sim.Faults{Flink: model.Faults{SavepointsHang: true}})
		w.apply(Restart)
		w.Await("the stop", func() bool { return w.reason() == api.ReasonSavepointing })
		w.must(w.job.CrashJobManager(ctx))
		w.Await("a stall", func() bool { return w.reason() == api.ReasonNoRestorePoint })
	}),
	Entry("when a helper pod loses its labels", func(w *world) {
		applies()(w)
		w.apply(Suspend)
		w.Await("the last record's pod", func() bool {
			return w.reason() == api.ReasonJobSuspended && len(w.pods()) == 1
		})
		helper := w.pods()[0]
		helper.SetLabels(nil)
		w.must(w.Client.Update(ctx, helper))
		w.Await("that pod go", func() bool { return len(w.pods()) == 0 })
	}),
	Entry("when it is deleted with its history out of date, which is warned of", func(w *world) {
		w.apply(Option(gracePeriod, "5min"), Option(savepointOnDeletion, "true"))
		w.Await("a checkpoint", w.arrived)
		w.WithStorage(func(s *model.Storage) { s.Unreadable = true })
		deletes(metav1.DeletePropagationBackground)(w)
		Expect(w.story).To(ContainElement(ContainSubstring("Warning StorageUnreadable: The job's history")))
	}),
)
