package scenario_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/rig/cluster"
	"github.com/holdfast-operator/holdfast/e2e/rig/kafka"
	"github.com/holdfast-operator/holdfast/internal/spectest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// With no threshold, even this small state is in files that incremental checkpoints share.
var asKafkaPipeline = merge(`
	podTemplate: null,
	job: {jarURI: "local:///opt/flink/usrlib/pipeline.jar"},
	flinkConfiguration: {
		state.backend.type: rocksdb,
		execution.checkpointing.incremental: "true",
		execution.checkpointing.data-inline-threshold: "0",
		execution.checkpointing.dir: "s3://state/checkpoints",
		execution.checkpointing.savepoint-dir: "s3://state/savepoints",
		high-availability.storageDir: "s3://state/ha",
		s3.endpoint: "http://s3:8333", s3.path.style.access: "true", s3.access-key: flink, s3.secret-key: flink-secret}`)

func transactionTimeout(timeout time.Duration) edit {
	return merge(fmt.Sprintf(`job: {args: [--transaction-timeout, "%d"]}`, timeout.Milliseconds()))
}

// pipeline is the job of e2e/kafka, with its topics.
type pipeline struct {
	*job
	topics *kafka.Topics
	// byRequest reports that the job checkpoints only when it is asked to.
	byRequest bool
}

func newPipeline(ctx context.Context) *pipeline {
	GinkgoHelper()
	if !slices.Contains(strings.Split(*flinkFlag, ","), string(rig.Flink120)) {
		Skip("the Kafka job is built for Flink 1.20, and E2E_FLINK does not have v1_20")
	}
	j := draftJob(ctx, rig.Flink120, nil)
	broker, err := remote.StartKafka(ctx, j.key.Namespace)
	if errors.Is(err, cluster.ErrNoLab) {
		Skip("only the lab has the Kafka job's image, and lets the test reach a broker in a pod")
	}
	DeferCleanup(remote.StopKafka, j.key.Namespace)
	Expect(err).NotTo(HaveOccurred())

	p := &pipeline{job: j}
	Eventually(ctx, func() (err error) { // The Service follows the pod by a moment.
		p.topics, err = kafka.Open(ctx, broker)
		return err
	}).Should(Succeed())
	DeferCleanup(p.topics.Close)

	j.images = remote.KafkaImages()
	j.manifest = j.edited([]edit{asKafkaPipeline, image(j.images[0]), transactionTimeout(15 * time.Minute)})
	DeferCleanup(func(ctx SpecContext) {
		j.discard(ctx)
		j.flink.awaitGone(ctx) // Its deletion writes to S3.
	})
	return p
}

// restarts does something that leads to a new run, and checks the output of that run.
func (p *pipeline) restarts(ctx context.Context, cause func()) {
	GinkgoHelper()
	run := p.status(ctx).Run.ID
	cause()
	Eventually(ctx, p.status).Should(HaveField("Run.ID", Not(BeElementOf(run, ""))))
	p.await(ctx, api.ConditionReady, api.ReasonJobRunning)
	p.expectExactlyOnce(ctx)
}

// expectExactlyOnce waits until the job has committed all that has been sent by now, and checks the whole output.
func (p *pipeline) expectExactlyOnce(ctx context.Context) {
	GinkgoHelper()
	sent := p.topics.Sent()
	Eventually(ctx, func() int64 {
		reached := p.topics.Output().Reached()
		if p.byRequest && reached <= sent {
			p.snapshot(ctx, "checkpoint: {}")
		}
		return reached
	}).Should(BeNumerically(">", sent), "the committed output should catch up with the input")
	output := p.topics.Output()
	Expect(output.ExactlyOnce()).To(Succeed())
	GinkgoWriter.Printf("Each of %d records is in the output once\n", output.Reached())
}

// snapshot has a FlinkStateSnapshot taken, and returns its path.
func (p *pipeline) snapshot(ctx context.Context, kind string) string {
	GinkgoHelper()
	manifest := fmt.Sprintf(`apiVersion: %s, kind: FlinkStateSnapshot, metadata: {generateName: by-hand-},
		spec: {jobReference: {kind: FlinkDeployment, name: %s}, %s}`, api.GroupVersion, p.key.Name, kind)
	name, err := site.Kubectl().Run(ctx, spectest.Edit(manifest).JSON(),
		"create", "--namespace", p.key.Namespace, "--filename", "-", "--output", "name")
	Expect(err).NotTo(HaveOccurred())
	name = strings.TrimSpace(name)
	p.ns.kubectl(ctx, "wait", "--for=condition=Ready", "--timeout=4m", name)
	return p.ns.kubectl(ctx, "get", name, "--output", "jsonpath={.status.path}")
}

// leaveSavepoint makes a savepoint of the running job the newest thing in storage.
// The savepoint holds a transaction that only the next checkpoint would commit.
func (p *pipeline) leaveSavepoint(ctx context.Context) {
	GinkgoHelper()
	p.awaitRecord(ctx)
	p.flink.awaitGuard(ctx)
	Eventually(ctx, p.topics.OpenTransactions).ShouldNot(BeEmpty())
	Expect(p.snapshot(ctx, "savepoint: {disposeOnDelete: false}")).To(HavePrefix("s3://state/savepoints/"))
}

func (p *pipeline) awaitTransactionTimeout(ctx context.Context) {
	GinkgoHelper()
	By("waiting for the broker to abort the open transactions")
	Eventually(ctx, p.topics.OpenTransactions).Should(BeEmpty())
}

var _ = Describe("A Kafka pipeline commits each record exactly once", Label("kafka"), unsimulated, Ordered, func() {
	var p *pipeline
	BeforeAll(func(ctx SpecContext) { p = newPipeline(ctx) })
	fromCheckpoint := HaveField("State.Base.Kind", api.RestorePointCheckpoint)

	It("from its first start", func(ctx SpecContext) {
		p.apply(ctx)
		p.await(ctx, api.ConditionReady, api.ReasonJobRunning)
		p.expectExactlyOnce(ctx)
		Expect(p.ns.kubectl(ctx, "logs", "deployment/"+p.key.Name)).To(ContainSubstring("EmbeddedRocksDBStateBackend"))
	})

	It("through the rollback of a release that writes wrong output and cannot checkpoint", func(ctx SpecContext) {
		const rootCause = "failing at a snapshot"
		Eventually(ctx, p.status).Should(HaveField("LifecycleState", api.LifecycleStable))
		good := p.manifest
		DeferCleanup(func() { p.manifest = good })
		p.apply(ctx, args("--broken"), setting("deployment.rollback.enabled", "true"),
			option("execution.checkpointing.timeout", "5 s"))
		Eventually(ctx, func() string { return p.ns.kubectl(ctx, "get", "events") }).Should(ContainSubstring(rootCause))

		By("bringing the deadline forward, which a slow start could otherwise have missed")
		p.apply(ctx, setting("deployment.readiness.timeout", "1 s"))
		Expect(p.await(ctx, api.ConditionStalled, api.ReasonRolledBack)).To(ContainSubstring(rootCause))
		p.expectExactlyOnce(ctx)
		Eventually(ctx, p.status).Should(HaveField("LifecycleState", api.LifecycleRolledBack))
	})

	It("through a last-state upgrade", func(ctx SpecContext) {
		p.restarts(ctx, func() { p.apply(ctx, mode(lastState), p.otherImage) })
		Expect(p.status(ctx).Run.Source).To(Equal(api.SourceHAData))
	})

	It("through a rescale", func(ctx SpecContext) {
		p.restarts(ctx, func() { p.apply(ctx, set(int64(2), "spec.job.parallelism")) })
		Eventually(ctx, p.topics.OpenTransactions).
			Should(ContainElement(HavePrefix("pipeline-1-")), "a second sink should write")
	})

	It("when its JobManager is killed", func(ctx SpecContext) {
		run := p.status(ctx).Run.ID
		p.ns.kubectl(ctx, "delete", "pods", "--grace-period=1", "--selector", "component="+api.ComponentJobManager)
		p.expectExactlyOnce(ctx)
		p.await(ctx, api.ConditionReady, api.ReasonJobRunning)
		Expect(p.status(ctx).Run.ID).To(Equal(run), "Flink should recover by itself")
	})

	It("when its HA data and its JobManager are lost", func(ctx SpecContext) {
		p.awaitRecord(ctx)
		p.restarts(ctx, func() {
			p.flink.loseHAData(ctx, p.haConfigMaps(ctx)...)
			p.flink.killPods(ctx, api.ComponentJobManager)
		})
		Expect(p.status(ctx)).To(fromCheckpoint)
	})

	// The next steps need a time with no checkpoint, and a transaction that times out soon.
	It("through a savepoint upgrade", func(ctx SpecContext) {
		p.byRequest = true
		p.restarts(ctx, func() {
			p.apply(ctx, mode(savepoint), p.otherImage,
				option("execution.checkpointing.interval", "3650 d"), transactionTimeout(45*time.Second))
		})
		Expect(p.status(ctx).State.Base.Kind).To(Equal(api.RestorePointSavepoint))
	})

	It("when Holdfast recovers it, and a savepoint of the running job is the newest snapshot", func(ctx SpecContext) {
		p.leaveSavepoint(ctx)
		p.restarts(ctx, func() {
			// The pause stands for a recovery that takes longer than a transaction may.
			p.apply(ctx, annotation(api.AnnotationPaused, "true"))
			p.await(ctx, api.ConditionReconciling, api.ReasonPaused)
			p.flink.loseHAData(ctx, p.haConfigMaps(ctx)...)
			p.flink.killPods(ctx, api.ComponentJobManager)
			p.awaitTransactionTimeout(ctx)
			p.apply(ctx, unset("metadata.annotations", api.AnnotationPaused))
		})
		Expect(p.status(ctx)).To(fromCheckpoint)
	})

	It("when it is deleted after such a savepoint, created again, and recovered from latest", func(ctx SpecContext) {
		buildCLI(ctx)
		p.leaveSavepoint(ctx)
		p.flink.expectNothingLeft(ctx)
		p.awaitTransactionTimeout(ctx)

		p.apply(ctx)
		p.await(ctx, api.ConditionStalled, api.ReasonPriorStateFound)
		p.restarts(ctx, func() { p.cli.run(ctx, 0, "recover", p.key.Name, "--from", "latest") })
		Expect(p.status(ctx)).To(fromCheckpoint)
	})
})
