package scenario_test

import (
	"context"
	"os"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/rig/apache"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var (
	adopt    = set("true", "metadata.labels", api.LabelAdopt)
	handBack = annotation(api.AnnotationHandBack, "true")
	takeBack = unset("metadata.annotations", api.AnnotationHandBack)
)

func needApache() {
	if os.Getenv(apache.Variable) == "" {
		Skip(apache.Variable + " does not say how to run the Apache operator")
	}
}

// startApache runs the Apache operator in the job's namespace, until it is stopped or the spec ends.
func (ns namespace) startApache(ctx context.Context) (stop func()) {
	GinkgoHelper()
	operator, err := remote.StartApache(ctx, ns.name)
	Expect(err).NotTo(HaveOccurred())
	stop = sync.OnceFunc(func() {
		log, err := operator.Stop()
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Println(log[max(0, len(log)-20_000):])
		}
		Expect(err).NotTo(HaveOccurred())
	})
	DeferCleanup(stop)
	return stop
}

// reclaim has Holdfast see to whatever a failure has left, or no operator might remove its finalizer.
func (ns namespace) reclaim(ctx context.Context) {
	ns.kubectl(ctx, "label", "flinkdeployments", "--all", "--overwrite", api.LabelAdopt+"=true")
	ns.kubectl(ctx, "annotate", "flinkdeployments", "--all", api.AnnotationHandBack+"-")
}

// podUIDs returns those of all the Flink pods in the job's namespace.
func (ns namespace) podUIDs(ctx context.Context) string {
	GinkgoHelper()
	return ns.kubectl(ctx, "get", "pods", "--selector", "component in (jobmanager,taskmanager)", "--output",
		"jsonpath={.items[*].metadata.uid}")
}

func (j *job) handedBack(ctx context.Context) {
	GinkgoHelper()
	j.apply(ctx, handBack)
	Eventually(ctx, j.status).Should(HaveField("Deployed", BeNil()))
}

var _ = Describe("A job that moves between the Apache operator and Holdfast", unsimulated, Label("takeover"), func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		var j *job
		config := func(ctx context.Context) string {
			return j.ns.kubectl(ctx, "get", "configmap", "flink-config-"+j.key.Name, "--output", "jsonpath={.data}")
		}
		// byApache applies edits that have the Apache operator start the job.
		byApache := func(ctx context.Context, edits ...edit) {
			GinkgoHelper()
			earlier := len(j.output(ctx))
			j.apply(ctx, edits...)
			Expect(j.awaitCheckpoint(ctx, earlier).Continuous()).To(Succeed())
			Eventually(ctx, j.status).
				Should(And(HaveField("LifecycleState", api.LifecycleStable), HaveField("Deployed", BeNil())))
		}

		BeforeAll(func(ctx SpecContext) {
			needApache()
			j = newJob(ctx, flink, handBack)
			DeferCleanup(j.ns.reclaim)
		})

		It("is left alone until it opts in", func(ctx SpecContext) {
			stop := j.ns.startApache(ctx)
			byApache(ctx)
			stop()
			j.apply(ctx, takeBack)
			Eventually(ctx, j.ns.kubectl).WithArguments("events").Should(ContainSubstring("label it " + api.LabelAdopt))
			Expect(j.status(ctx).Deployed).To(BeNil())
		})

		It("is taken over running, with the same pods, "+
			"and keeps its count through the next upgrade", func(ctx SpecContext) {
			// It repeats its pods' events, such as a mount that came early.
			pods, apacheWarnings := j.ns.podUIDs(ctx), j.ns.warnings(ctx)
			j.apply(ctx, adopt)
			j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
			j.flink.awaitGuard(ctx)
			j.awaitRecord(ctx)
			Expect(j.ns.podUIDs(ctx)).To(Equal(pods))
			j.carryOn(ctx, j.otherImage).expectFromSavepoint()
			Expect(j.ns.warnings(ctx)).To(Equal(apacheWarnings))
		})

		It("is handed back running, with the same pods and no guard, "+
			"and keeps its count through the next upgrade", func(ctx SpecContext) {
			pods := j.ns.podUIDs(ctx)
			Expect(config(ctx)).To(ContainSubstring("restore-guard"))
			j.handedBack(ctx)
			Expect(config(ctx)).NotTo(ContainSubstring("restore-guard"))

			j.ns.startApache(ctx)
			Eventually(ctx, j.status).Should(HaveField("ClusterInfo", HaveKey("state-size")),
				"only the Apache operator writes that")
			j.awaitProgress(ctx)
			Expect(j.ns.podUIDs(ctx)).To(Equal(pods))
			byApache(ctx, j.otherImage)

			j.apply(ctx, state(api.JobStateSuspended))
			Eventually(ctx, j.status).Should(HaveField("LifecycleState", api.LifecycleSuspended))
		})

		It("is taken over suspended, with the same JobManager, and resumes with its count", func(ctx SpecContext) {
			jobManager := j.ns.kubectl(ctx, "get", "pods", "--selector", "component=jobmanager", "--output",
				"jsonpath={.items[0].metadata.uid}")
			j.apply(ctx, takeBack)
			j.await(ctx, api.ConditionReady, api.ReasonJobSuspended)
			j.flink.awaitGuard(ctx)
			Expect(j.ns.podUIDs(ctx)).To(ContainSubstring(jobManager))
			j.carryOn(ctx, state(api.JobStateRunning)).expectFromSavepoint()
		})

		It("is handed back suspended, and resumes from its HA data with its count", func(ctx SpecContext) {
			j.suspend(ctx, mode(lastState))
			j.handedBack(ctx)
			j.ns.startApache(ctx)
			byApache(ctx, state(api.JobStateRunning))
			j.flink.expectNothingLeft(ctx)
		})
	})
})

var _ = Describe("An autoscaled job that moves between the operators", unsimulated, Label("takeover",
	"autoscaler"), func() {
	It("keeps the parallelism that each has given it", func(ctx SpecContext) {
		needApache()
		j := newJob(ctx, newestFlink(), handBack, autoscaled, adaptive, args("--one-source"))
		DeferCleanup(j.ns.reclaim)
		stays := func(attempts int) {
			GinkgoHelper()
			Consistently(ctx, j.output).Should(HaveLen(attempts))
		}

		By("having the Apache operator scale it up")
		stop := j.ns.startApache(ctx)
		j.apply(ctx)
		j.awaitCheckpoint(ctx, 0)
		j.flink.setLoad(ctx, heavy)
		Eventually(ctx, func() rig.Attempt { return j.output(ctx).Latest() }).
			Should(And(HaveField("Parallelism", 2), HaveField("Durable", BeNumerically(">", 0))))
		Eventually(ctx, j.status).Should(HaveField("LifecycleState", api.LifecycleStable))
		stop()

		By("taking it over, with a load at which either parallelism would do")
		j.flink.setLoad(ctx, middling)
		pods, attempts := j.ns.podUIDs(ctx), len(j.output(ctx))
		j.apply(ctx, takeBack, adopt)
		j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
		Expect(j.status(ctx).Autoscaler.Overrides.Parallelism).To(ConsistOf("1", "2"))
		stays(attempts)

		By("scaling it down, and handing it back with the same load")
		j.flink.setLoad(ctx, light)
		Eventually(ctx, j.status).Should(And(HaveField("Autoscaler.Overrides.Parallelism", HaveEach("1")),
			HaveField("Autoscaler.Rescale", BeZero())))
		Expect(j.awaitCheckpoint(ctx, attempts).Latest().Parallelism).To(Equal(1))
		j.flink.setLoad(ctx, middling)
		j.handedBack(ctx)
		j.ns.startApache(ctx)
		Eventually(ctx, j.status).Should(HaveField("ClusterInfo", HaveKey("state-size")),
			"only the Apache operator writes that")
		stays(attempts + 1)

		Expect(j.ns.podUIDs(ctx)).To(Equal(pods))
		Expect(j.output(ctx).Continuous()).To(Succeed())
		j.flink.expectNothingLeft(ctx)
	})
})

var _ = Describe("A blue/green deployment of the Apache operator's", unsimulated, Label("takeover",
	"bluegreen"), func() {
	It("is taken over with the same pods, and keeps its count through the next switch", func(ctx SpecContext) {
		needApache()
		p := newPair(ctx, newestFlink(), handBack)
		DeferCleanup(p.ns.reclaim)
		stop := p.ns.startApache(ctx)
		p.apply(ctx)
		p.awaitCheckpoint(ctx, 0)
		Eventually(ctx, p.status).Should(HaveField("BlueGreenState", api.ActiveBlue))
		stop()

		pods := p.ns.podUIDs(ctx)
		p.apply(ctx, takeBack, adopt)
		Expect(p.await(ctx, api.ReasonJobRunning).BlueGreenState).To(Equal(api.ActiveBlue))
		Expect(p.ns.podUIDs(ctx)).To(Equal(pods))
		p.switches(ctx, api.Green, p.otherImage)
	})
})
