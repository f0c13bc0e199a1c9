package controller_test

import (
	"encoding/base64"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var withoutPlugin = holdfast("holdfast.plugin.enabled", "false")

var _ = Describe("A job with the plugin", func() {
	// created returns a job whose Deployment exists, and that has not run.
	created := func(ctx SpecContext, edits ...Edit) *world {
		w := withStorageSearch(ctx, edits...)
		return w.Until("the Deployment", func() bool { return w.Client.Get(ctx, Key, &appsv1.Deployment{}) == nil })
	}
	rareCheckpoints := Option(flinkconf.CheckpointInterval, "1h")
	// killPods leaves no TaskManager to show that the job has run. A JobManager would replace one, so it goes first.
	killPods := func(w *world) *world {
		GinkgoHelper()
		for _, component := range []string{api.ComponentJobManager, api.ComponentTaskManager} {
			var pods corev1.PodList
			Expect(w.Client.List(w.ctx, &pods, client.MatchingLabels{api.LabelComponent: component})).To(Succeed())
			for _, pod := range pods.Items {
				w.delete(&corev1.Pod{}, pod.Name)
			}
			w.unseen(10)
		}
		return w
	}
	// goesOn waits for a new attempt to complete a checkpoint, and requires that it has lost nothing.
	goesOn := func(w *world) {
		GinkgoHelper()
		before := len(w.job.Attempts())
		w.Until("a new attempt", func() bool { return len(w.job.Attempts()) > before && w.attempt().Durable > 0 })
		w.untilReason(api.ReasonJobRunning).expectNoRewind()
	}

	for _, version := range []api.FlinkVersion{"v1_18", "v2_3"} {
		Context("on Flink "+string(version)+", while the reconciler is down from its start,", func() {
			It("does not replay when its JobManager has no HA and crashes", func(ctx SpecContext) {
				w := created(ctx, Version(version), noHA).unseen(180).flink.crash().unseen(60)
				Expect(w.job.Attempts()).To(HaveLen(1))
				goesOn(w)
			})

			It("does not replay when its checkpoint pointers and its pods are deleted", func(ctx SpecContext) {
				w := created(ctx, Version(version)).unseen(60)
				killPods(w.flink.loseHA(w.flink.jobMap())).unseen(60)
				Expect(w.job.Attempts()).To(HaveLen(1))
				goesOn(w)
			})
		})
	}

	It("keeps what it did unseen, when it is edited before its next JobManager is up", func(ctx SpecContext) {
		w := created(ctx, noHA).unseen(60)
		w.Publish(OldImage, model.Unpullable)
		goesOn(killPods(w).unseen(30).apply(release))
	})

	It("starts again with no Warning, when its JobManager crashes before its first checkpoint", func(ctx SpecContext) {
		w := created(ctx, noHA, rareCheckpoints).untilReason(api.ReasonJobRunning).flink.crash()
		w.Until("a restart", func() bool { return len(w.job.Attempts()) > 1 }).untilReason(api.ReasonJobRunning)
		w.expectQuiet()
	})

	It("is left to HA, when its JobManager crashes before its first checkpoint", func(ctx SpecContext) {
		w := created(ctx, rareCheckpoints).untilReason(api.ReasonJobRunning)
		run := w.runID()
		w.flink.crash().For(time.Minute).expectReason(api.ReasonJobRunning).expectQuiet()
		Expect(w.runID()).To(Equal(run))
	})

	It("needs no search to revert a release that was seen to fail at each start", func(ctx SpecContext) {
		w := created(ctx).untilCheckpointed()
		w.Publish(NewImage, model.CannotRestore)
		w.apply(Image(NewImage)).untilReason(api.ReasonPodFailed).For(time.Minute)
		w.WithStorage(func(s *model.Storage) { s.Unreadable = true })
		goesOn(w.apply(Image(OldImage)))
	})

	It("keeps a password out of its run's record", func(ctx SpecContext) {
		w := created(ctx, Option(flinkconf.SavepointDir, "s3a://me:hunter2@state/savepoints"))
		var config corev1.ConfigMap
		Expect(w.Client.Get(ctx, client.ObjectKey{Namespace: Key.Namespace, Name: "flink-config-counter"}, &config)).
			To(Succeed())
		_, options, err := flinkconf.Load(config.Data)
		Expect(err).NotTo(HaveOccurred())
		Expect(base64.URLEncoding.DecodeString(options["holdfast.start.content"])).
			To(And(ContainSubstring("jobId"), Not(ContainSubstring("hunter2"))))
	})

	It("is not taken to have state for starting from the plugin's empty one", func(ctx SpecContext) {
		w := created(ctx, rareCheckpoints).untilReason(api.ReasonJobRunning).For(time.Minute)
		Expect(w.get().Status.State).To(HaveField("Progress", api.ProgressPossible))
	})

	It("checkpoints changelog state after a start from nothing", func(ctx SpecContext) {
		created(ctx, Option(flinkconf.Changelog, "true")).untilCheckpointed().expectOneAttempt()
	})

	It("is started again if its code turns changelog state on, and then checkpoints", func(ctx SpecContext) {
		w := created(ctx, inCode(flinkconf.Changelog, "true")).untilCheckpointed()
		Expect(w.get().Status.Run).To(And(HaveField("Plugin", api.PluginGuarding), HaveField("Changelog", true)))
	})

	It("names why a release cannot restore, and not the refusals that follow", func(ctx SpecContext) {
		w := created(ctx, noHA).untilCheckpointed()
		w.Publish(NewImage, model.CannotRestore)
		w.apply(Image(NewImage)).untilReason(api.ReasonPodFailed)
		for range 120 {
			if w.tick().reason() == api.ReasonPodFailed {
				Expect(w.ready().Message).To(ContainSubstring("Cannot map checkpoint/savepoint state"))
			}
		}
		Expect(w.get().Status.Run.Retries).To(BeNumerically(">", 0), "no JobManager was refused")
		goesOn(w.apply(Image(OldImage)))
	})

	DescribeTable("lets a stored job graph through", func(ctx SpecContext, edit Edit) {
		w := created(ctx, rareCheckpoints).untilReason(api.ReasonJobRunning).apply(edit).For(10 * time.Second)
		w.flink.loseHA(w.flink.jobMap()).flink.crash().unseen(60)
		Expect(w.job.Attempts()).To(HaveLen(2))
	},
		Entry("after a hand-back", handBack),
		Entry("once it is stateless", func(fd *api.FlinkDeployment) {
			Mode(Stateless)(fd)
			Annotate(api.AnnotationAllow, "state-discarded on purpose")(fd)
		}),
	)

	It("is guarded from its first start if it takes checkpoints and names no upgrade mode", func(ctx SpecContext) {
		w := created(ctx, Mode(""), noHA).unseen(60).flink.crash().unseen(60)
		Expect(w.job.Attempts()).To(HaveLen(1))
		goesOn(w)
	})

	It("is started again if it was refused just before it became stateless", func(ctx SpecContext) {
		w := created(ctx).unseen(30)
		killPods(w.flink.loseHA()).unseen(30)
		w.job.WithAudit((*model.Audit).AllowRewind)
		w.apply(Mode(Stateless), Annotate(api.AnnotationAllow, "state-discarded on purpose"))
		w.untilReason(api.ReasonJobRunning)
	})

	It("is not restarted to get it", func(ctx SpecContext) {
		w := withStorageSearch(ctx, withoutPlugin).untilCheckpointed()
		w.apply(holdfast("holdfast.plugin.enabled", "")).For(time.Minute).expectOneAttempt()
		Expect(w.get().Status.Run.Plugin).To(BeEmpty())
		Expect(w.apply(release).untilRestarted().get().Status.Run.Plugin).To(Equal(api.PluginGuarding))
	})

	DescribeTable("says why it cannot have it", func(ctx SpecContext, edit Edit, why string) {
		Expect(created(ctx, edit).untilCheckpointed().get().Status.Run).To(lacksPlugin(why))
	},
		Entry("with no retained checkpoints", Option(flinkconf.CheckpointRetention, deleteOnCancel), "not retained"),
		Entry("with its plugins on a shared volume", Edit(func(fd *api.FlinkDeployment) {
			fd.Spec.PodTemplate = api.NewPodTemplate(corev1.PodTemplateSpec{Spec: corev1.PodSpec{
				Containers: []corev1.Container{{
					Name:         api.MainContainer,
					VolumeMounts: []corev1.VolumeMount{{Name: "jars", MountPath: "/opt/flink/plugins"}},
				}},
				Volumes: []corev1.Volume{{Name: "jars", VolumeSource: corev1.VolumeSource{
					NFS: &corev1.NFSVolumeSource{Server: "files", Path: "/jars"},
				}}},
			}})
		}), `the volume "jars"`),
	)

	Describe("whose image does not load it", func() {
		It("is found out by preflight, and restarted once, without it", func(ctx SpecContext) {
			w := created(ctx).untilCheckpointed()
			w.Publish(NewImage, model.OtherPluginFolder)
			w.events = nil
			w.apply(Image(NewImage)).untilRestarted().expectContinuous()
			Expect(w.get().Status.Run).To(lacksPlugin("keeps its plugins in /srv/plugins"))
			Expect(w.events.warnings()).To(HaveExactElements(HavePrefix("Warning PreflightInconclusive")))

			w.Publish(NewImage, model.Sound)
			Expect(w.apply(Restart).untilRestarted().get().Status).
				To(And(HaveField("Run.Plugin", api.PluginGuarding), HaveField("PluginFault", BeZero())))
		})

		DescribeTable("is started again without it, where there was no preflight",
			func(ctx SpecContext, edits ...Edit) {
				w := withStorageSearch(ctx, edits...)
				w.Publish(OldImage, model.OtherPluginFolder)
				Expect(w.untilCheckpointed().get().Status.Run).To(lacksPlugin("FLINK_PLUGINS_DIR"))
			}, Entry("on Flink 1.18", Version("v1_18"), Edit(noHA)), Entry("on Flink 2.3", flink23))
	})
})

func lacksPlugin(why string) OmegaMatcher {
	return And(HaveField("Plugin", BeEmpty()), HaveField("WithoutPlugin", ContainSubstring(why)))
}
