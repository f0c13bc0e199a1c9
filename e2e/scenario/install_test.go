package scenario_test

import (
	"context"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var _ = Describe("The chart", Label("install"), unsimulated, func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		var j *job
		BeforeAll(func(ctx SpecContext) {
			j = newJob(ctx, flink)
			j.start(ctx)
			j.awaitRecord(ctx)
			DeferCleanup(remote.RestoreWebhook)
		})
		// undisturbed runs steps, through which the job has to count on in the same containers.
		undisturbed := func(ctx context.Context, steps func()) {
			GinkgoHelper()
			before, attempts := containers(j.flink.pods(ctx)), len(j.output(ctx))
			steps()
			j.awaitProgress(ctx)
			Expect(containers(j.flink.pods(ctx))).To(ConsistOf(before))
			Expect(j.output(ctx)).To(HaveLen(attempts))
		}
		webhooks := func(ctx context.Context) []corev1.Pod {
			GinkgoHelper()
			pods, err := remote.Pods(ctx, "webhook")
			Expect(err).NotTo(HaveOccurred())
			Expect(pods).NotTo(BeEmpty())
			return pods
		}

		It("has its certificates renewed with no restart, and no apply fails", func(ctx SpecContext) {
			pods := webhooks(ctx)
			j.underApplies(ctx, func() {
				renewed, err := remote.RenewCertificates(ctx)
				Expect(err).NotTo(HaveOccurred())
				for _, pod := range pods {
					Eventually(ctx, func() ([]byte, error) {
						// An edit spares the minute until the kubelet next looks at the Secret.
						j.ns.kubectl(ctx, "annotate", "pod", pod.Name, "--namespace", pod.Namespace, "--overwrite",
							"touched="+time.Now().String())
						return remote.ServedCertificate(ctx, pod)
					}).Should(Equal(renewed))
				}
			})
			Expect(containers(webhooks(ctx))).To(ConsistOf(containers(pods)))
		})

		It("is upgraded to new pods while the job runs on, and no apply fails", func(ctx SpecContext) {
			old := webhooks(ctx)
			undisturbed(ctx, func() {
				j.underApplies(ctx, func() {
					Expect(remote.Install(ctx, "webhook.podAnnotations.upgraded=yes",
						"reconciler.podAnnotations.upgraded=yes")).To(Succeed())
					for _, pod := range old {
						Eventually(ctx, site.Client().Get).WithArguments(client.ObjectKeyFromObject(&pod), &pod).
							Should(MatchError(ContainSubstring("not found")))
					}
				})
			})
		})

		It("is uninstalled, and installed for one namespace, while the job runs on", func(ctx SpecContext) {
			undisturbed(ctx, func() {
				Expect(remote.Uninstall(ctx)).To(Succeed())
				Expect(remote.Pods(ctx, "reconciler")).To(BeEmpty())
				j.ns.kubectl(ctx, "get", "--namespace", remote.Namespace(), "serviceaccount/flink", "role/holdfast-job",
					"rolebinding/holdfast-job")
				j.awaitProgress(ctx)

				Expect(remote.Install(ctx, "watchNamespaces={"+j.key.Namespace+"}", "jobServiceAccount.create=false")).
					To(Succeed())
				Expect(remote.Test(ctx)).To(ContainSubstring("Admission works"))
			})
		})

		It("then grants no right over workloads elsewhere", func(ctx SpecContext) {
			for _, program := range []string{"reconciler", "webhook"} {
				rights := func(namespace string) string {
					return j.ns.kubectl(ctx, "auth", "can-i", "--list", "--namespace", namespace, "--as",
						"system:serviceaccount:"+remote.Namespace()+":holdfast-"+program)
				}
				workloads := MatchRegexp(`(?m)^(pods|deployments|services|configmaps|secrets|ingresses|\*)\b`)
				Expect(rights(j.key.Namespace)).To(workloads)
				Expect(rights(corev1.NamespaceDefault)).NotTo(workloads)
			}
		})

		It("has a warm standby, which finishes an upgrade when the leader is killed", func(ctx SpecContext) {
			_, standbys, err := remote.Reconcilers().Leader(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(standbys).To(HaveLen(1))
			Expect(j.ns.kubectl(ctx, "logs", "--namespace", remote.Namespace(), standbys[0].Name)).
				To(ContainSubstring("Cache synced"))
			// The killed pod's replacement might otherwise win the lease.
			j.ns.kubectl(ctx, "create", "quota", "hold", "--namespace", remote.Namespace(), "--hard", "pods=0")
			DeferCleanup(func(ctx SpecContext) {
				j.ns.kubectl(ctx, "delete", "quota", "hold", "--namespace", remote.Namespace())
			})

			attempts, points := len(j.output(ctx)), len(j.status(ctx).RestorePoints)
			Expect(remote.Storage().HoldSnapshots(ctx, j.key)).To(Succeed())
			j.apply(ctx, j.otherImage)
			Eventually(ctx, j.status).Should(HaveField("Operation.Phase", api.PhaseSavepointing))
			Expect(remote.Reconcilers().Kill(ctx)).To(Succeed())
			Expect(remote.Storage().ReleaseSnapshots(ctx, j.key)).To(Succeed())

			j.recovers(ctx, attempts).expectFromSavepoint()
			Expect(j.status(ctx).RestorePoints).To(HaveLen(points + 1))
			leader, _, err := remote.Reconcilers().Leader(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(containers([]corev1.Pod{leader})).To(Equal(containers(standbys)))
		})
	}, ContinueOnFailure, alone())
})

// containers names the pods' running containers. A restart changes the name.
func containers(pods []corev1.Pod) (ids []string) {
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			ids = append(ids, string(pod.UID)+"/"+container.ContainerID)
		}
	}
	return ids
}

// underApplies runs steps while a suspended copy of the job is applied again and again, with no
// retry. The first apply creates it and each other changes a label, so all need the webhook.
func (j *job) underApplies(ctx context.Context, steps func()) {
	GinkgoHelper()
	idle := j.edited([]edit{state(api.JobStateSuspended)})
	idle.SetName("idle")
	var (
		stream   sync.WaitGroup
		applies  int
		failures []error
	)
	apply := func() {
		applies++
		next := idle.DeepCopy()
		next.SetLabels(map[string]string{"applied": strconv.Itoa(applies)})
		if err := site.Client().Apply(ctx, client.ApplyConfigurationFromUnstructured(next),
			client.FieldOwner("stream")); err != nil {
			failures = append(failures, err)
		}
	}
	stop := make(chan struct{})
	stream.Go(func() { wait.Until(apply, 100*time.Millisecond, stop) })
	func() {
		defer stream.Wait()
		defer close(stop)
		steps()
	}()
	apply()
	AddReportEntry("applies", applies)
	Expect(failures).To(BeEmpty())
}
