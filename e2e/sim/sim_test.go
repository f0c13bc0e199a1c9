package sim_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/memory"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
)

func TestSimulator(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulator")
}

var _ = Describe("The simulator", func() {
	const overview = "http://counter-rest.jobs.svc:8081/jobs/overview"
	var (
		ctx        = context.Background()
		key        = client.ObjectKey{Namespace: "jobs", Name: "counter"}
		deployment = func() *appsv1.Deployment {
			return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		}
		cluster *memory.Cluster
		job     *sim.Job
	)

	create := func() {
		GinkgoHelper()
		text, err := os.ReadFile("testdata/cluster.yaml")
		Expect(err).NotTo(HaveOccurred())
		for document := range strings.SplitSeq(string(text), "---\n") {
			obj := &unstructured.Unstructured{}
			Expect(yaml.Unmarshal([]byte(document), obj)).To(Succeed())
			Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, obj))).To(Succeed())
		}
	}
	run := func(ticks int) {
		GinkgoHelper()
		for range ticks {
			Expect(cluster.Tick(ctx)).To(Succeed())
		}
	}
	pods := func(labels ...client.ListOption) []corev1.Pod {
		GinkgoHelper()
		var list corev1.PodList
		Expect(cluster.Client.List(ctx, &list, labels...)).To(Succeed())
		return list.Items
	}
	jobManager := func() corev1.ContainerStatus {
		GinkgoHelper()
		return pods(client.MatchingLabels{"component": "jobmanager"})[0].Status.ContainerStatuses[0]
	}
	deleteCluster := func(policy metav1.DeletionPropagation) {
		GinkgoHelper()
		Expect(cluster.Client.Delete(ctx, deployment(), client.PropagationPolicy(policy))).To(Succeed())
	}

	BeforeEach(func() {
		cluster = memory.New()
		job = cluster.Job(key)
		create()
	})

	It("keeps a pod waiting until its image can be pulled", func() {
		cluster.Publish("counter:1", model.Unpullable)
		run(5)
		Expect(jobManager().State.Waiting).To(HaveField("Reason", "ImagePullBackOff"))

		cluster.Publish("counter:1", model.Sound)
		run(15)
		Expect(job.Attempts()).To(HaveLen(1))
	})

	It("has no pod start until the registry is back", func() {
		cluster.SetRegistryDown(true)
		run(3)
		Expect(jobManager().State.Waiting).To(HaveField("Message", ContainSubstring("502")))

		cluster.SetRegistryDown(false)
		run(15)
		Expect(job.Attempts()).To(HaveLen(1))
	})

	It("keeps HA data in ZooKeeper, and audits it there", func() {
		config := &corev1.ConfigMap{}
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: "flink-config-counter"},
			config)).To(Succeed())
		config.Data["config.yaml"] = strings.Replace(config.Data["config.yaml"], "type: kubernetes",
			"type: zookeeper, cluster-id: counter", 1)
		Expect(cluster.Client.Update(ctx, config)).To(Succeed())
		run(15)
		zooKeeper, id := cluster.ZooKeeper(), job.IDs()[0]
		Expect(zooKeeper.Read("/flink/counter", id)).To(
			And(HaveField("Any", true), HaveField("JobGraph", true), HaveField("CheckpointID", BeNumerically(">", 0))))
		Expect(zooKeeper.Read("/flink/counter", "other")).To(Equal(sim.Nodes{Any: true}))
		Expect(zooKeeper.Read("/flink/count", id)).To(BeZero())

		deleteCluster(metav1.DeletePropagationForeground)
		run(10)
		Expect(zooKeeper.RemoveJobGraphs("/flink/counter")).To(Succeed())
		Expect(zooKeeper.Read("/flink/counter", id)).
			To(And(HaveField("JobGraph", false), HaveField("Checkpoint", true)))
		create()
		run(15)
		Expect(job.Attempts()[1].First).To(Equal(job.Attempts()[0].Durable + 1))

		zooKeeper.SetUnreachable(true)
		Expect(zooKeeper.Delete("/flink/counter")).To(MatchError(sim.ErrZooKeeperUnreachable))
		zooKeeper.SetUnreachable(false)
		Expect(zooKeeper.Delete("/flink/counter")).To(Succeed())
		run(1)
		Expect(cluster.Violations()).To(MatchError(ContainSubstring("P2")))
	})

	It("runs a session, whose jobs go by their names", func() {
		d := deployment()
		Expect(cluster.Client.Get(ctx, key, d)).To(Succeed())
		d.Spec.Template.Spec.Containers[0].Args = []string{"bash", "-c", "kubernetes-jobmanager.sh kubernetes-session"}
		Expect(cluster.Client.Update(ctx, d)).To(Succeed())
		run(10)
		Expect(pods()).To(HaveLen(1))

		id, err := job.Submit(ctx, "adhoc")
		Expect(err).NotTo(HaveOccurred())
		adhoc := cluster.Job(client.ObjectKey{Namespace: key.Namespace, Name: "adhoc"})
		Expect(adhoc.CrashJobManager(ctx)).To(Succeed())
		run(20)
		Expect(adhoc.Attempts()).To(ConsistOf(HaveField("JobID", id)))
		Expect(pods()).To(HaveLen(3))

		Expect(adhoc.Finish(ctx)).To(Succeed())
		run(40)
		Expect(pods()).To(HaveLen(1))
		Expect(cluster.HTTP.Get("https://counter-rest.jobs.svc:8081/jobs/overview")).
			To(HaveHTTPBody(ContainSubstring("FINISHED")))
	})

	Context("with a job running", func() {
		BeforeEach(func() { run(15) })

		It("has its pods, its HA ConfigMaps and its REST API", func() {
			Expect(pods(client.MatchingLabels{"component": "taskmanager", "team": "data"})).To(HaveLen(2))
			d := deployment()
			Expect(cluster.Client.Get(ctx, key, d)).To(Succeed())
			Expect(d.Status.AvailableReplicas).To(BeEquivalentTo(1))

			var configMaps corev1.ConfigMapList
			Expect(cluster.Client.List(ctx, &configMaps, client.MatchingLabels{"app": "counter"})).To(Succeed())
			Expect(configMaps.Items).To(ConsistOf(
				HaveField("Data", HaveKey(HavePrefix("executionPlan-"))),
				HaveField("Data", HaveKey(HavePrefix("checkpointID-"))),
			))
			Expect(cluster.HTTP.Get(overview)).To(HaveHTTPBody(ContainSubstring(`"running":3`)))
		})

		It("answers only on the Service's port, and not while REST is unreachable", func() {
			Expect(cluster.HTTP.Get("http://counter-rest.jobs.svc:9000/config")).Error().
				To(MatchError(syscall.ECONNREFUSED))
			job.SetFaults(sim.Faults{RESTUnreachable: true})
			Expect(cluster.HTTP.Get(overview)).Error().To(MatchError(os.ErrDeadlineExceeded))
		})

		It("serves as a proxy", func() {
			server := httptest.NewServer(cluster)
			DeferCleanup(server.Close)
			proxy, err := url.Parse(server.URL)
			Expect(err).NotTo(HaveOccurred())
			outside := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}

			Expect(outside.Get(overview)).To(HaveHTTPBody(ContainSubstring("RUNNING")))
			Expect(outside.Get("http://other-rest.jobs.svc:8081/config")).Error().To(HaveOccurred())
		})

		It("restarts a container that crashed, after a back-off", func() {
			Expect(job.CrashJobManager(ctx)).To(Succeed())
			run(1)
			Expect(jobManager().State.Waiting).To(HaveField("Reason", "CrashLoopBackOff"))
			run(15)
			Expect(jobManager()).To(SatisfyAll(
				HaveField("RestartCount", int32(1)),
				HaveField("LastTerminationState.Terminated.ExitCode", int32(137)),
			))
			Expect(job.Attempts()).To(HaveLen(2))
			Expect(cluster.Violations()).To(Succeed())
		})

		It("replaces pods that are deleted", func() {
			for _, pod := range pods() {
				Expect(cluster.Client.Delete(ctx, &pod)).To(Succeed())
			}
			run(15)
			attempts := job.Attempts()
			Expect(attempts).To(HaveLen(2))
			Expect(attempts[1].First).To(Equal(attempts[0].Durable + 1))
		})

		It("replaces a pod that is evicted, and keeps it as Failed", func() {
			victim := pods(client.MatchingLabels{"component": "jobmanager"})[0]
			Expect(cluster.Evict(ctx, client.ObjectKeyFromObject(&victim))).To(Succeed())
			run(15)
			Expect(pods(client.MatchingLabels{"component": "jobmanager"})).
				To(ConsistOf(HaveField("Status.Reason", "Evicted"), HaveField("Status.Phase", corev1.PodRunning)))
			Expect(job.Attempts()).To(HaveLen(2))
		})

		DescribeTable("replaces a pod that loses its labels, and leaves it running",
			func(component string, attempts, owners int) {
				stray := &pods(client.MatchingLabels{"component": component})[0]
				stray.Labels = map[string]string{"stray": "true"}
				Expect(cluster.Client.Update(ctx, stray)).To(Succeed())
				run(15)
				Expect(pods()).To(HaveLen(4))
				Expect(pods(client.HasLabels{"stray"})).To(ConsistOf(HaveField("OwnerReferences", HaveLen(owners))))
				Expect(job.Attempts()).To(HaveLen(attempts))
			},
			Entry("a JobManager, which goes on leading", "jobmanager", 1, 0),
			Entry("a TaskManager, which Flink drops", "taskmanager", 2, 1),
		)

		It("counts the job's restarts", func() {
			Expect(cluster.Client.Delete(ctx, &pods(client.MatchingLabels{"component": "taskmanager"})[0])).
				To(Succeed())
			run(10)
			Expect(cluster.HTTP.Get("http://counter-rest.jobs.svc:8081/jobs/" + job.Attempts()[0].JobID +
				"/metrics?get=numRestarts")).
				To(HaveHTTPBody(MatchJSON(`[{"id": "numRestarts", "value": "1"}]`)))
		})

		It("leaves the pods of a Deployment that is deleted as an orphan", func() {
			deleteCluster(metav1.DeletePropagationOrphan)
			run(10)
			Expect(cluster.Client.Get(ctx, key, deployment())).To(MatchError(ContainSubstring("not found")))
			Expect(pods()).To(HaveLen(3))
		})

		It("runs pods that pull images and answer queries", func() {
			once := func(name string, containers ...corev1.Container) corev1.PodStatus {
				GinkgoHelper()
				pod := &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name},
					Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: containers},
				}
				Expect(cluster.Client.Create(ctx, pod)).To(Succeed())
				run(3)
				Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
				return pod.Status
			}
			ask := func(name, query string) string {
				GinkgoHelper()
				return once(name,
					corev1.Container{Env: []corev1.EnvVar{
						{Name: "HOLDFAST_QUERY", Value: query},
					}}).ContainerStatuses[0].State.Terminated.Message
			}

			cluster.Publish("counter:2", model.Unpullable)
			Expect(once("pull", corev1.Container{Image: "counter:1"},
				corev1.Container{Image: "counter:2"}).ContainerStatuses).To(HaveExactElements(
				HaveField("ImageID", Not(BeEmpty())), HaveField("State.Waiting.Reason", "ImagePullBackOff")))

			id := job.Attempts()[0].JobID
			search := `"jobId": "` + id + `", "folders": ["file:///cp/` + id + `"]`
			const read = `{"history": {"checkpointDirs": ["file:///cp"], "name": "counter"}}`
			write := `{"write": {"checkpointDir": "file:///cp", "entry": "1", "record": {"name": "counter", ` + search + `}}}`
			Expect(ask("search", `{"search": {`+search+`}}`)).To(ContainSubstring(id + "/chk-"))
			Expect(ask("early", read)).To(MatchJSON(`{"answer": {}}`))
			Expect(ask("write", write)).To(MatchJSON(`{"answer": {}}`))
			Expect(ask("read", read)).To(ContainSubstring(id + "/chk-"))
			cluster.WithStorage(func(s *model.Storage) { s.Unreadable = true })
			Expect(ask("late", read)).To(MatchJSON(`{"answer": {"error": "permission denied", "remote": true}}`))
		})

		It("holds a foreground deletion until the pods are gone", func() {
			job.SetFaults(sim.Faults{PodsLinger: true})
			deleteCluster(metav1.DeletePropagationForeground)
			run(20)
			Expect(cluster.Client.Get(ctx, key, deployment())).To(Succeed())

			job.SetFaults(sim.Faults{})
			run(5)
			Expect(pods()).To(BeEmpty())
			Expect(cluster.Client.Get(ctx, key, deployment())).To(MatchError(ContainSubstring("not found")))
		})

		It("reports a new cluster beside the pods of the last", func() {
			deleteCluster(metav1.DeletePropagationBackground)
			create()
			run(1)
			Expect(cluster.Violations()).To(MatchError(ContainSubstring("P4")))
		})

		It("reports HA data that is deleted, and the empty start that follows", func() {
			deleteCluster(metav1.DeletePropagationForeground)
			run(10)
			pointers := metav1.ObjectMeta{
				Namespace: key.Namespace, Name: model.JobMapName(key.Name, job.Attempts()[0].JobID),
			}
			Expect(cluster.Client.Delete(ctx, &corev1.ConfigMap{ObjectMeta: pointers})).To(Succeed())
			run(1)
			Expect(cluster.Violations()).To(MatchError(ContainSubstring("P2")))

			create()
			run(15)
			Expect(cluster.Violations()).To(MatchError(ContainSubstring("P1")))
		})

		It("does not report HA data that it was told to lose", func() {
			Expect(job.LoseHAData(ctx)).To(Succeed())
			run(1)
			Expect(cluster.Violations()).To(Succeed())
		})
	})
})
