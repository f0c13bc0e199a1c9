package scenario_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/rig/cluster"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// hold keeps an object from going, and returns what lets it.
func (ns namespace) hold(ctx context.Context, object string) (release func(context.Context)) {
	GinkgoHelper()
	patch := func(ctx context.Context, finalizers string) error {
		_, err := site.Kubectl().Run(ctx, nil, "patch", object, "--namespace", ns.name,
			"--type", "merge", "--patch", `{"metadata": {"finalizers": `+finalizers+`}}`)
		return err
	}
	Expect(patch(ctx, `["example.com/hold"]`)).To(Succeed())
	DeferCleanup(func(ctx SpecContext) { _ = patch(ctx, "null") }) // It is gone, unless the spec has failed.
	return func(ctx context.Context) { Expect(patch(ctx, "null")).To(Succeed()) }
}

var _ = Describe("A release", Label("faults"), unsimulated, func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		j := sharedJob(flink, args("--spare-state"), setting("deployment.rollback.enabled", "true"))

		It("with a wrong image tag never stops the job", func(ctx SpecContext) {
			good, before := j.manifest, j.status(ctx)
			typo := j.images[0] + "-typo"
			Expect(j.heldBack(ctx, image(typo))).To(ContainSubstring(typo))

			j.manifest = good
			j.apply(ctx)
			j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
			Expect(j.status(ctx).JobStatus.StartTime).To(Equal(before.JobStatus.StartTime))
			Eventually(ctx, j.ns.kubectl).
				WithArguments("get", "pods", "--selector", api.LabelHelper, "--output", "name").
				Should(BeEmpty())
		})

		It("is waited for quietly while the registry answers 502 for a minute, "+
			"and its pod is deleted mid-pull", func(ctx SpecContext) {
			registry, err := cluster.StartRegistry(ctx, j.images[0])
			if errors.Is(err, cluster.ErrNoLab) {
				Skip(err.Error())
			}
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(registry.Close)
			attempts, warnings := len(j.output(ctx)), j.ns.warnings(ctx)
			quiet := func(g Gomega) {
				status := j.status(ctx)
				g.Expect(status.Error).To(BeEmpty())
				g.Expect(status.JobManagerDeploymentStatus).NotTo(Equal(api.JobManagerError))
				g.Expect(meta.IsStatusConditionTrue(status.Conditions, api.ConditionStalled)).To(BeFalse())
			}

			// Preflight would keep the job from being stopped at all.
			registry.SetDown(true)
			j.apply(ctx, image(registry.Image("v1")), set(string(corev1.PullIfNotPresent), "spec.imagePullPolicy"),
				withoutPreflight)
			Eventually(ctx, registry.MidPull).Should(BeTrue())
			Consistently(ctx, quiet).Within(10 * time.Second).Should(Succeed())
			Eventually(ctx, j.status).
				Should(HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("Pull")))))

			By("deleting the pod")
			Eventually(ctx, registry.MidPull).Should(BeTrue())
			j.flink.killPods(ctx, api.ComponentJobManager)
			Consistently(ctx, quiet).Within(40 * time.Second).Should(Succeed())

			By("repairing the registry")
			registry.SetDown(false)
			Eventually(ctx, func(g Gomega) {
				quiet(Default) // One bad reading fails the spec.
				g.Expect(j.status(ctx).JobStatus.State).To(Equal(api.JobRunning))
			}).Should(Succeed())
			j.recovers(ctx, attempts).expectFromSavepoint()
			Expect(j.ns.warnings(ctx)).To(Equal(warnings))
			j.apply(ctx, setting("holdfast.preflight.enabled", "true"))
		})

		It("goes through when the reconciler gets SIGKILL in each phase", func(ctx SpecContext) {
			attempts, points := len(j.output(ctx)), len(j.status(ctx).RestorePoints)
			// Each phase is held open from outside, and let go while there is no reconciler to see it.
			killIn := func(phase api.Phase) {
				GinkgoHelper()
				By("killing it in phase " + string(phase))
				Eventually(ctx, j.status).Should(HaveField("Operation.Phase", phase))
				Expect(remote.Reconcilers().Kill(ctx)).To(Succeed())
			}
			releaseService, releaseHAData := j.ns.hold(ctx, "service/counter-rest"),
				j.ns.hold(ctx, "configmap/"+j.haConfigMaps(ctx)[0])

			By("killing it in preflight")
			Expect(j.heldBack(ctx, j.otherImage,
				merge("taskManager: {podTemplate: {spec: {containers: [{name: flink-main-container, "+
					"envFrom: [{secretRef: {name: keys}}]}]}}}"))).
				To(ContainSubstring(`"keys" does not exist`))
			Expect(remote.Reconcilers().Kill(ctx)).To(Succeed())
			Expect(remote.Storage().HoldSnapshots(ctx, j.key)).To(Succeed())
			j.ns.kubectl(ctx, "create", "secret", "generic", "keys")

			killIn(api.PhaseSavepointing)
			Expect(remote.Storage().ReleaseSnapshots(ctx, j.key)).To(Succeed())

			killIn(api.PhaseTearingDown)
			j.ns.kubectl(ctx, "create", "quota", "hold", "--hard", "count/deployments.apps=0")
			releaseService(ctx)

			killIn(api.PhaseStopped)
			releaseHAData(ctx)

			killIn(api.PhaseStarting)
			j.ns.kubectl(ctx, "delete", "quota", "hold")

			j.recovers(ctx, attempts).expectFromSavepoint()
			Expect(j.output(ctx)).To(HaveLen(attempts + 1))
			Expect(j.status(ctx).RestorePoints).To(HaveLen(points + 1))
		})

		It("that cannot restore has its root exception in the status, and is rolled back", func(ctx SpecContext) {
			const rootCause = "Cannot map checkpoint/savepoint state"
			Eventually(ctx, j.status).Should(HaveField("LifecycleState", api.LifecycleStable))
			attempts := len(j.output(ctx))
			j.apply(ctx, withoutSpareState)
			Eventually(ctx, j.status).Should(HaveField("Error", ContainSubstring(rootCause)))

			By("bringing the deadline forward, which a slow start could otherwise have missed")
			j.apply(ctx, setting("deployment.readiness.timeout", "1 s"))
			j.await(ctx, api.ConditionStalled, api.ReasonRolledBack)
			output := j.awaitCheckpoint(ctx, attempts)
			Expect(output.Continuous()).To(Succeed())
			Expect(output[attempts].First).To(Equal(output[attempts-1].Last + 1))
			Eventually(ctx, j.status).Should(HaveField("LifecycleState", api.LifecycleRolledBack))
			Expect(j.await(ctx, api.ConditionStalled, api.ReasonRolledBack)).To(ContainSubstring(rootCause))
		})
	}, ContinueOnFailure)
})
