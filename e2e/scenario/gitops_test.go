package scenario_test

import (
	"context"
	"slices"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/internal/spectest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// health is what Flux makes of the resource.
func (j *job) health(ctx context.Context) *kstatus.Result {
	GinkgoHelper()
	result, err := kstatus.Compute(j.stored(ctx))
	Expect(err).NotTo(HaveOccurred())
	return result
}

var _ = Describe("A sync of a manifest with state: suspended", simulated, Ordered, func() {
	var j *job
	BeforeAll(func(ctx SpecContext) { j = newJob(ctx, rig.Flink21) })

	// The first healthy reading ends a sync, so it must already be the last word.
	sync := func(ctx context.Context) {
		GinkgoHelper()
		j.apply(ctx, state(api.JobStateSuspended))
		var fd *api.FlinkDeployment
		Eventually(ctx, func(g Gomega) {
			stored := j.stored(ctx)
			g.Expect(kstatus.Compute(stored)).To(HaveField("Status", kstatus.CurrentStatus))
			fd = spectest.Decode[api.FlinkDeployment](spectest.Encode(stored))
		}).Should(Succeed())
		Expect(fd.Status).To(SatisfyAll(
			HaveField("ObservedGeneration", fd.Generation),
			HaveField("LifecycleState", api.LifecycleSuspended),
			// Argo CD's built-in check reads only this.
			HaveField("ReconciliationStatus.State", BeEquivalentTo("DEPLOYED")),
		))
		Expect(j.flink.pods(ctx)).To(BeEmpty())
		Consistently(ctx, j.health).Should(HaveField("Status", kstatus.CurrentStatus))
	}

	It("ends for a new job, which does not start", func(ctx SpecContext) {
		sync(ctx)
		Expect(j.output(ctx)).To(BeEmpty())
	})

	It("ends for a running job, once it has stopped", func(ctx SpecContext) {
		j.start(ctx, state(api.JobStateRunning))
		sync(ctx)
	})
})

var _ = DescribeTable("A manifest with nulls and nested options changes nothing when it is applied again", simulated,
	func(ctx SpecContext, nulls []edit, flags ...string) {
		j := newJob(ctx, rig.Flink21,
			merge(
				`flinkConfiguration: {restart-strategy: {type: fixed-delay, fixed-delay: {attempts: 3}}, pipeline: {object-reuse: true}}`),
			null("spec.flinkConfiguration.pipeline.name"),
		)
		apply := func(more ...string) string {
			GinkgoHelper()
			out, err := j.offer(ctx, nulls, slices.Concat(lean, flags, more)...)
			Expect(err).NotTo(HaveOccurred())
			return out
		}
		apply()
		j.awaitAttempt(ctx, 0)
		j.flink.awaitGuard(ctx)
		j.awaitRecord(ctx)
		before := j.stored(ctx)

		// With a patch or a warning from admission, the output would be more than the stored resource.
		Expect(apply("--dry-run=server", "--output", "json", "--show-managed-fields")).
			To(MatchJSON(spectest.Encode(before)))
		Expect(apply()).NotTo(ContainSubstring("Warning"))
		Consistently(ctx, j.stored).Should(Equal(before))
		Expect(before.GetGeneration()).To(BeEquivalentTo(1))
		Expect(j.output(ctx)).To(HaveLen(1))
	},
	Entry("client-side", []edit{
		null("spec.restartNonce"), null("spec.job.state"), null("spec.podTemplate.metadata.creationTimestamp"),
	}),
	// Here the API server itself refuses a null for a field of the schema.
	Entry("server-side", []edit{}, "--server-side"),
)
