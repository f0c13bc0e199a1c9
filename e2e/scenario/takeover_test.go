package scenario_test

import (
	"context"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/rig/apache"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var _ = Describe("A job that moves between the Apache operator and Holdfast", unsimulated, Label("takeover"), func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		var (
			j      *job
			former *apache.Operator
		)
		adopt, handBack := set("true", "metadata.labels", api.LabelAdopt), annotation(api.AnnotationHandBack, "true")
		takeBack := unset("metadata.annotations", api.AnnotationHandBack)

		startApache := func(ctx context.Context) {
			GinkgoHelper()
			var err error
			former, err = remote.StartApache(ctx, j.key.Namespace)
			Expect(err).NotTo(HaveOccurred())
		}
		stopApache := func() {
			GinkgoHelper()
			if former == nil {
				return
			}
			log, err := former.Stop()
			if former = nil; CurrentSpecReport().Failed() {
				GinkgoWriter.Println(log[max(0, len(log)-20_000):])
			}
			Expect(err).NotTo(HaveOccurred())
		}
		podUIDs := func(ctx context.Context) string {
			return j.kubectl(ctx, "get", "pods", "--selector", api.LabelApp+"="+j.key.Name, "--output", "jsonpath={.items[*].metadata.uid}")
		}
		config := func(ctx context.Context) string {
			return j.kubectl(ctx, "get", "configmap", "flink-config-"+j.key.Name, "--output", "jsonpath={.data}")
		}
		// byApache applies edits that have the Apache operator start the job.
		byApache := func(ctx context.Context, edits ...edit) {
			GinkgoHelper()
			earlier := len(j.output(ctx))
			j.apply(ctx, edits...)
			Expect(j.awaitCheckpoint(ctx, earlier).Continuous()).To(Succeed())
			Eventually(ctx, j.status).Should(And(HaveField("LifecycleState", api.LifecycleStable), HaveField("Deployed", BeNil())))
		}
		handedBack := func(ctx context.Context) {
			GinkgoHelper()
			j.apply(ctx, handBack)
			Eventually(ctx, j.status).Should(HaveField("Deployed", BeNil()))
		}

		BeforeAll(func(ctx SpecContext) {
			if os.Getenv(apache.Variable) == "" {
				Skip(apache.Variable + " does not say how to run the Apache operator")
			}
			j = newJob(ctx, flink, handBack)
			// After a failure, no operator might be left to remove the finalizer.
			DeferCleanup(func(ctx SpecContext) {
				j.kubectl(ctx, "label", "flinkdeployments", "--all", "--overwrite", api.LabelAdopt+"=true")
				j.kubectl(ctx, "annotate", "flinkdeployments", "--all", api.AnnotationHandBack+"-")
			})
		})
		AfterEach(stopApache)

		It("is left alone until it opts in", func(ctx SpecContext) {
			startApache(ctx)
			byApache(ctx)
			stopApache()
			j.apply(ctx, takeBack)
			Eventually(ctx, j.kubectl).WithArguments("events").Should(ContainSubstring("label it " + api.LabelAdopt))
			Expect(j.status(ctx).Deployed).To(BeNil())
		})

		It("is taken over running, with the same pods, and keeps its count through the next upgrade", func(ctx SpecContext) {
			pods, apacheWarnings := podUIDs(ctx), j.warnings(ctx) // It repeats its pods' events, such as a mount that came early.
			j.apply(ctx, adopt)
			j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
			j.awaitGuard(ctx)
			j.awaitMarker(ctx)
			Expect(podUIDs(ctx)).To(Equal(pods))
			j.carryOn(ctx, j.otherImage).expectFromSavepoint()
			Expect(j.warnings(ctx)).To(Equal(apacheWarnings))
		})

		It("is handed back running, with the same pods and no guard, and keeps its count through the next upgrade", func(ctx SpecContext) {
			pods := podUIDs(ctx)
			Expect(config(ctx)).To(ContainSubstring("restore-guard"))
			handedBack(ctx)
			Expect(config(ctx)).NotTo(ContainSubstring("restore-guard"))

			startApache(ctx)
			Eventually(ctx, j.status).Should(HaveField("ClusterInfo", HaveKey("state-size")), "only the Apache operator writes that")
			j.awaitProgress(ctx)
			Expect(podUIDs(ctx)).To(Equal(pods))
			byApache(ctx, j.otherImage)

			j.apply(ctx, state(api.JobStateSuspended))
			Eventually(ctx, j.status).Should(HaveField("LifecycleState", api.LifecycleSuspended))
		})

		It("is taken over suspended, with the same JobManager, and resumes with its count", func(ctx SpecContext) {
			jobManager := j.kubectl(ctx, "get", "pods", "--selector", "component=jobmanager", "--output", "jsonpath={.items[0].metadata.uid}")
			j.apply(ctx, takeBack)
			j.await(ctx, api.ConditionReady, api.ReasonJobSuspended)
			j.awaitGuard(ctx)
			Expect(podUIDs(ctx)).To(ContainSubstring(jobManager))
			j.carryOn(ctx, state(api.JobStateRunning)).expectFromSavepoint()
		})

		It("is handed back suspended, and resumes from its HA data with its count", func(ctx SpecContext) {
			j.suspend(ctx, mode(lastState))
			handedBack(ctx)
			startApache(ctx)
			byApache(ctx, state(api.JobStateRunning))
			j.expectNothingLeft(ctx)
		})
	})
})
