package scenario_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/sim"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// heldBack applies edits that preflight must hold while the job runs on, and returns the reason given.
func (j *job) heldBack(ctx context.Context, edits ...edit) string {
	GinkgoHelper()
	attempts := len(j.output(ctx))
	j.apply(ctx, edits...)
	why := j.await(ctx, api.ConditionStalled, api.ReasonPreflightFailed)
	j.awaitProgress(ctx)
	Expect(j.output(ctx)).To(HaveLen(attempts))
	return why
}

// These hold the chart's rights, and the reading of a refusal, to a real API server.
var _ = Describe("Preflight", Label("preflight"), simulated, Ordered, func() {
	var j *job
	BeforeAll(func(ctx SpecContext) {
		j = newJob(ctx, rig.Flink21)
		j.start(ctx)
	})

	It("holds an upgrade that names a missing Secret, ConfigMap, claim or account", func(ctx SpecContext) {
		attempts := len(j.output(ctx))
		Expect(j.heldBack(ctx, merge(`serviceAccount: billing, podTemplate: {spec: {
			containers: [{name: flink-main-container, envFrom: [{secretRef: {name: keys}},
			  {configMapRef: {name: rates}}]}],
			volumes: [{name: scratch, persistentVolumeClaim: {claimName: scratch}}]}}`),
		)).To(SatisfyAll(
			ContainSubstring(`"keys" does not exist`), ContainSubstring(`"rates" does not exist`),
			ContainSubstring(`"scratch" does not exist`), ContainSubstring(`"billing" does not exist`),
		))

		named := func(name string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: j.key.Namespace, Name: name}
		}
		Expect(site.Client().Create(ctx, &corev1.Secret{ObjectMeta: named("keys")})).To(Succeed())
		Expect(site.Client().Create(ctx, &corev1.ConfigMap{ObjectMeta: named("rates")})).To(Succeed())
		j.apply(ctx, set("flink", "spec.serviceAccount"), unset("spec.podTemplate.spec.volumes"))
		j.recovers(ctx, attempts).expectFromSavepoint()
	})

	It("holds an upgrade whose pods admission would refuse, until it would not", func(ctx SpecContext) {
		const enforce = "pod-security.kubernetes.io/enforce"
		attempts := len(j.output(ctx))
		j.ns.kubectl(ctx, "label", "namespace", j.key.Namespace, enforce+"=baseline")
		Expect(j.heldBack(ctx, merge("podTemplate: {spec: {hostIPC: true}}"))).
			To(ContainSubstring("violates PodSecurity"))

		j.ns.kubectl(ctx, "label", "namespace", j.key.Namespace, enforce+"-")
		j.recovers(ctx, attempts).expectFromSavepoint()
	})

	It("only warns of a quota that the running job fills", func(ctx SpecContext) {
		j.awaitRecord(ctx)
		two := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("2")}
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{
			Namespace: j.key.Namespace, Name: "pods",
		}, Spec: corev1.ResourceQuotaSpec{Hard: two}}
		Expect(site.Client().Create(ctx, quota)).To(Succeed())
		By("doing the work of the quota controller, which the embedded rig lacks")
		quota.Status = corev1.ResourceQuotaStatus{Hard: two, Used: two}
		Expect(site.Client().Status().Update(ctx, quota)).To(Succeed())

		attempts := len(j.output(ctx))
		j.flink.simulation().SetFaults(sim.Faults{PodsLinger: true})
		j.apply(ctx, j.otherImage)
		j.await(ctx, api.ConditionReconciling, api.ReasonTearingDown)
		Eventually(ctx, j.ns.warnings).Should(MatchRegexp(`PreflightInconclusive: .*exceeded quota`))

		Expect(site.Client().Delete(ctx, quota)).To(Succeed())
		j.flink.simulation().SetFaults(sim.Faults{})
		j.recovers(ctx, attempts).expectFromSavepoint()
	})
})
