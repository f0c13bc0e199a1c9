package scenario_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// The loads are shares of one task's time. More than all of it would queue records, and hold up checkpoints.
const light, heavy = 0.05, 0.85

// autoscaled decides within seconds. Flink's gauges of busy time take a minute to follow a step, and the average goes by its counters.
var autoscaled = merge(`flinkConfiguration: {
	metrics.fetcher.update-interval: 500ms, kubernetes.operator.reconcile.interval: 2s,
	job.autoscaler.enabled: "true", job.autoscaler.stabilization.interval: 2s, job.autoscaler.metrics.window: 8s,
	job.autoscaler.metrics.busy-time.aggregator: AVG, job.autoscaler.restart.time: 0s, job.autoscaler.scale-down.interval: 0s,
	job.autoscaler.utilization.target: "0.5", job.autoscaler.utilization.max: "0.7", job.autoscaler.utilization.min: "0.2",
	job.autoscaler.vertex.max-parallelism: "2"}`)

// follows steps the job's load, and waits until it has checkpointed at a parallelism and the rescale is over.
func (j *job) follows(ctx context.Context, load float64, parallelism int) start {
	GinkgoHelper()
	attempts, generation := len(j.output(ctx)), j.resource(ctx).Generation
	if local != nil {
		j.simulation().SetLoad(load)
	} else {
		Expect(remote.SetLoad(ctx, j.key, load)).To(Succeed())
	}
	s := j.awaitAttempt(ctx, attempts)
	Eventually(ctx, j.status).Should(SatisfyAll(
		HaveField("Autoscaler.Rescale", BeZero()), HaveField("Run.Scaling.Stage", api.ScalingInEffect)))

	Expect(j.output(ctx)).To(HaveLen(attempts + 1))
	Expect(s.after.Parallelism).To(Equal(parallelism))
	Expect(j.output(ctx).Continuous()).To(Succeed())
	Expect(j.resource(ctx).Generation).To(Equal(generation), "the spec was rewritten")
	Expect(j.warnings(ctx)).To(BeEmpty())
	return s
}

var _ = Describe("An autoscaled job", Label("autoscaler"), func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		It("follows its load up and down in place, with the adaptive scheduler", func(ctx SpecContext) {
			j := newJob(ctx, flink, autoscaled, args("--one-source"), merge(`flinkConfiguration: {jobmanager.scheduler: adaptive,
				jobmanager.adaptive-scheduler.scaling-interval.min: 1s, jobmanager.adaptive-scheduler.resource-stabilization-timeout: 1s}`))
			j.start(ctx)
			run := j.status(ctx).Run
			Eventually(ctx, j.status).Should(HaveField("Autoscaler.Evaluation.Vertices", HaveLen(2)))

			j.follows(ctx, heavy, 2)
			j.follows(ctx, light, 1)
			Expect(j.status(ctx).Run).To(SatisfyAll(HaveField("ID", run.ID), HaveField("JobManagers", run.JobManagers)))
		})

		It("follows its load up and down by restarts from savepoints", func(ctx SpecContext) {
			edits := []edit{autoscaled, args("--one-source")}
			if flink != rig.Flink120 {
				// Flink 2 ignores overrides at submission. A standalone job's default parallelism follows the largest.
				edits = append(edits, merge("mode: standalone"))
			}
			j := newJob(ctx, flink, edits...)
			j.start(ctx)

			j.follows(ctx, heavy, 2).expectFromSavepoint()
			j.follows(ctx, light, 1).expectFromSavepoint()
		})
	})
})
