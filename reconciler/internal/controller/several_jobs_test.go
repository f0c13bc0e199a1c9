package controller_test

import (
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var _ = DescribeTableSubtree("A main() that runs several jobs", func(cluster ...Edit) {
	started := func(ctx SpecContext, second string, edits ...Edit) *world {
		GinkgoHelper()
		edits = append(append(edits, Mode(Stateless), Args("--second-job", second)), cluster...)
		return newWorld(ctx, edits...).untilReason(api.ReasonJobRunning).For(2 * time.Second)
	}
	second := client.ObjectKey{Namespace: Key.Namespace, Name: Key.Name + "-second"}

	DescribeTable("in sequence is followed to its end, and each job runs once",
		func(ctx SpecContext, edits ...Edit) {
			w := started(ctx, "after", edits...).flink.finish().
				Wait(4*time.Second, "for main() to be between its jobs").
				expectReason(api.ReasonJobRunning)
			Expect(w.ready().Message).To(ContainSubstring("has no job at the moment"))
			w.Wait(15*time.Second, "for the next job to start").expectReason(api.ReasonJobRunning)
			Expect(w.job.IDs()).To(ConsistOf(string(w.get().Status.JobStatus.JobID)))
			w.flink.finish().untilReason(api.ReasonJobFinished)
			Expect(w.ready().Message).To(ContainSubstring("has submitted 2 jobs"))
			w.For(2 * time.Second).pods.replaceJobManager().unseen(30).For(30 * time.Second).
				expectReason(api.ReasonJobFinished).
				expectNoAlarm()
			Expect(w.job.Attempts()).To(HaveLen(2))
		},
		Entry("streaming"), Entry("batch", batchMode),
	)

	It("is not restarted by the health check for want of a checkpoint between them", func(ctx SpecContext) {
		strict := append(slices.Clone(progressCheck), Option(flinkconf.CheckpointTimeout, "2 s"),
			holdfast("cluster.health-check.checkpoint-progress.window", "1 s"))
		w := started(ctx, "after", strict...).For(5 * time.Second)
		run := w.runID()
		Expect(w.flink.finish().Wait(9*time.Second, "for main() to be between its jobs").runID()).To(Equal(run))
		w.expectNoAlarm()
	})

	It("is not handed back to the Apache operator, which allows one", func(ctx SpecContext) {
		w := started(ctx, "beside").apply(handBack).untilReason(api.ReasonHandBackBlocked)
		Expect(w.ready().Message).To(ContainSubstring("runs 2 jobs"))
	})

	It("together has not finished until both have", func(ctx SpecContext) {
		w := started(ctx, "beside").flink.finish().For(10 * time.Second).expectReason(api.ReasonJobRunning)
		Expect(w.Job(second).IDs()).To(ConsistOf(string(w.get().Status.JobStatus.JobID)))
		Expect(w.Job(second).Finish(ctx)).To(Succeed())
		w.untilReason(api.ReasonJobFinished)
	})

	It("has failed if one of them has", func(ctx SpecContext) {
		w := started(ctx, "beside")
		Expect(w.Job(second).Fail(ctx, "java.io.IOException: no space")).To(Succeed())
		Expect(w.untilReason(api.ReasonJobFailed).ready().Message).To(ContainSubstring("no space"))
	})

	It("has failed if it throws between them, and its first job is not run again", func(ctx SpecContext) {
		w := started(ctx, "throws", batchMode).flink.finish().untilReason(api.ReasonJobFailed).For(time.Minute).
			expectReason(api.ReasonJobFailed)
		Expect(w.ready().Message).To(ContainSubstring("failing after the first job"))
		Expect(w.job.Attempts()).To(HaveLen(1))
	})

	It("has failed if it threw while the reconciler was down, "+
		"though a new JobManager has begun again", func(ctx SpecContext) {
		w := started(ctx, "throws").flink.finish().unseen(30).untilReason(api.ReasonJobFailed).For(30 * time.Second).
			expectReason(api.ReasonJobFailed)
		Expect(w.job.IDs()).To(BeEmpty())
	})

	It("has failed if the next JobManager answered a slow call, before its crash was seen", func(ctx SpecContext) {
		w := started(ctx, "throws").flink.finish().unseen(30)
		w.editStatus(func(status *api.FlinkDeploymentStatus) {
			status.JobStatus.StartTime = strconv.FormatInt(w.Clock.Now().UnixMilli(), 10)
		})
		w.For(5 * time.Second).expectReason(api.ReasonJobFailed)
	})

	It("has failed if it throws before any", func(ctx SpecContext) {
		w := newWorld(ctx, append(cluster, Mode(Stateless), Args("--fail-in-main"))...).untilReason(api.ReasonJobFailed)
		Expect(w.For(30 * time.Second).expectReason(api.ReasonJobFailed).ready().Message).
			To(ContainSubstring("The main method caused an error"))
	})

	It("is not stopped for a mode that would carry the state of only one", func(ctx SpecContext) {
		w := started(ctx, "beside").apply(Mode(Savepoint), release).untilReason(api.ReasonSpecRefused)
		Expect(w.ready().Message).To(ContainSubstring("[several-jobs]"))
		Expect(w.job.IDs()).To(HaveLen(1))
	})
},
	Entry("on Flink 1.20", Version("v1_20"), Edit(noHA)),
	Entry("on Flink 2.3", flink23, Edit(noHA)),
	Entry("on Flink 2.3 with HA", flink23, batchMode, Args("--one-environment")),
)

var _ = DescribeTable("Jobs that checkpoint in their code, under no upgradeMode, are not started from the state of one",
	func(ctx SpecContext, v api.FlinkVersion) {
		edits := append(slices.Clone(checkpointsInCode), Version(v), noHA, Args("--second-job", "beside"))
		w := withStorageSearch(ctx, edits...).untilCheckpointed().forCheckpoints(4)
		w.flink.crash().For(time.Minute).expectReason(api.ReasonNoRestorePoint)
		Expect(w.ready().Message).To(ContainSubstring("upgradeMode: stateless"))
		Expect(w.job.Attempts()).To(HaveLen(1))
		w.job.AllowRewind()
		w.Job(client.ObjectKey{Namespace: Key.Namespace, Name: Key.Name + "-second"}).AllowRewind()
		w.apply(Mode(Stateless)).untilRestarted().expectStartedEmpty()
	},
	Entry(nil, api.FlinkVersion("v1_20")), Entry(nil, api.FlinkVersion("v2_3")),
)

var _ = It("A job whose id Flink has chosen is handed back with that id, "+
	"and keeps it from then on", func(ctx SpecContext) {
	w := newWorld(ctx, Version("v1_20"), noHA, Mode(Stateless)).untilReason(api.ReasonStarting)
	id := w.apply(handBack).untilHandedBack().get().Status.JobStatus.JobID
	Expect(w.Wait(90*time.Second, "for any second job to show").job.IDs()).To(ConsistOf(string(id)))
	w.flink.crash().For(30*time.Second).apply(Annotate(api.AnnotationHandBack, ""), adopt).
		untilReason(api.ReasonJobRunning)
	Expect(w.job.IDs()).To(ConsistOf(string(id)))
})

var _ = It("An application with several jobs is not restarted by the autoscaler", func(ctx SpecContext) {
	w := newWorld(ctx, autoscaled, freshMetrics, Version("v1_20"), noHA, Mode(Stateless), Args("--second-job", "after"))
	w.under(light).autoscaler.untilOutcome("Balanced").flink.finish().Wait(15*time.Second, "for the next job to start").
		under(heavy).
		Wait(2*time.Minute, "for the autoscaler to evaluate the load")
	Expect(w.autoscaler.status().Evaluation.Message).To(ContainSubstring("several jobs"))
	Expect(w.job.Attempts()).To(HaveLen(2))
})
