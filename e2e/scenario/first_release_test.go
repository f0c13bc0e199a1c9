package scenario_test

import (
	"context"
	"errors"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// firstRelease is the commit that e2e/real.mk builds for this story, and the tag of its images.
const firstRelease = "f1d8dd8"

var _ = Describe("A job that the first release started", Label("first-release"), unsimulated, Serial, Ordered, func() {
	var j, deleted *job
	BeforeAll(func(ctx SpecContext) {
		err := exec.CommandContext(ctx, "git", "rev-parse", "--quiet", "--verify", firstRelease+"^{commit}").Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			Skip("this clone lacks commit " + firstRelease + `, the first release: run "git fetch --unshallow"`)
		}
		Expect(err).NotTo(HaveOccurred())

		DeferCleanup(remote.RestoreWebhook)
		Expect(remote.Uninstall(ctx)).To(Succeed())
		Expect(remote.InstallCommit(ctx, firstRelease)).To(Succeed())
		awaitOnlyImageTag(ctx, firstRelease)

		j, deleted = newJob(ctx, rig.Flink120), newJob(ctx, rig.Flink120)
		for _, each := range []*job{j, deleted} {
			each.start(ctx)
			Eventually(ctx, each.status).Should(HaveField("Lookup.Done", true), "its marker should be written")
		}
		deleted.flink.expectNothingLeft(ctx)
	})

	It("is taken over by this build with no restart", func(ctx SpecContext) {
		crdGeneration := func() string {
			return j.ns.kubectl(ctx, "get", "crd/flinkdeployments.flink.apache.org",
				"-o=jsonpath={.metadata.generation}")
		}
		crd, before := crdGeneration(), j.status(ctx)
		running, attempts := containers(j.flink.pods(ctx)), len(j.output(ctx))
		Expect(before.JobStatus.JobID).NotTo(BeEmpty())
		undisturbed := func(g Gomega) {
			status := j.status(ctx)
			g.Expect(meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)).To(BeTrue())
			g.Expect(status.Error).To(BeEmpty())
			g.Expect(status.JobStatus.JobID).To(Equal(before.JobStatus.JobID))
			g.Expect(status.Run.ID).To(Equal(before.Run.ID))
			g.Expect(containers(j.flink.pods(ctx))).To(ConsistOf(running))
		}

		By("upgrading the chart")
		Expect(remote.RestoreWebhook(ctx)).To(Succeed())
		awaitOnlyImageTag(ctx, "e2e")
		Expect(crdGeneration()).NotTo(Equal(crd), "the CRDs should have been the first release's until now")
		Consistently(ctx, undisturbed).Should(Succeed())

		// Until the generation moves, Ready may be only what the first release left in the status.
		By("making an edit that needs no restart")
		j.apply(ctx, setting("holdfast.preflight.enabled", "true"))
		j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
		j.awaitProgress(ctx)
		undisturbed(Default)
		Expect(j.output(ctx)).To(HaveLen(attempts))
		Expect(j.ns.warnings(ctx)).To(BeEmpty())
	})

	It("keeps its count through the next upgrade", func(ctx SpecContext) {
		j.carryOn(ctx, j.otherImage).expectFromSavepoint()
		Expect(j.status(ctx).Run.Plugin).To(Equal(api.PluginGuarding))
	})

	It("is still found if that release deleted it", func(ctx SpecContext) {
		deleted.apply(ctx)
		carryOnFromLatest(ctx, deleted)
	})
})

// awaitOnlyImageTag waits until all of Holdfast's pods have an image tag, those that are being deleted
// included, and one of them leads.
func awaitOnlyImageTag(ctx context.Context, tag string) {
	GinkgoHelper()
	for _, program := range []string{"reconciler", "webhook"} {
		Eventually(ctx, func() ([]corev1.Pod, error) {
			var pods corev1.PodList
			err := site.Client().List(ctx, &pods, client.InNamespace(remote.Namespace()),
				client.MatchingLabels{"app.kubernetes.io/component": program})
			return pods.Items, err
		}).Should(HaveEach(HaveField("Spec.Containers", HaveEach(HaveField("Image", HaveSuffix(":"+tag))))))
	}
	_, _, err := remote.Reconcilers().Leader(ctx)
	Expect(err).NotTo(HaveOccurred())
}
