package scenario_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// flinkCluster is the Kubernetes objects that run a job.
type flinkCluster struct {
	key client.ObjectKey
	ns  namespace
}

func (c flinkCluster) pods(ctx context.Context) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(site.Client().List(ctx, &pods, client.InNamespace(c.key.Namespace),
		client.MatchingLabels{api.LabelApp: c.key.Name})).To(Succeed())
	return pods.Items
}

func (c flinkCluster) killPods(ctx context.Context, components ...string) {
	GinkgoHelper()
	c.ns.kubectl(ctx, "delete", "pods", "--wait=false", "--selector",
		"component in ("+strings.Join(components, ",")+")")
}

// describe writes what a person would look at after a failure.
func (c flinkCluster) describe(ctx context.Context) {
	commands := []string{
		"get flinkdeployments --output yaml", "get deployments,pods,services,configmaps --show-labels", "events",
	}
	var log string
	if remote != nil {
		commands = append(commands, "logs --tail=60 deployment/"+c.key.Name,
			"logs --tail=60 --previous deployment/"+c.key.Name)
		log = remote.Reconcilers().Log(ctx)
	} else {
		for _, program := range local.Programs() {
			log += program.Log()
		}
	}
	for _, command := range commands {
		out, _ := site.Kubectl().Run(ctx, nil, append(strings.Fields(command), "--namespace", c.key.Namespace)...)
		GinkgoWriter.Printf("$ kubectl %s\n%s\n", command, out)
	}
	output, err := site.Output(ctx, c.key)
	GinkgoWriter.Printf("Output: %+v (error: %v)\n", output, err)
	for line := range strings.Lines(log) {
		if strings.Contains(line, `"`+c.key.Namespace+`"`) {
			GinkgoWriter.Print(line)
		}
	}
}

func (c flinkCluster) awaitPod(ctx context.Context, component string) (pod corev1.Pod) {
	GinkgoHelper()
	Eventually(ctx, c.pods).
		Should(ContainElement(HaveField("Labels", HaveKeyWithValue(api.LabelComponent, component)), &pod))
	return pod
}

// awaitGuard waits until a JobManager that starts now would read the restore guard.
func (c flinkCluster) awaitGuard(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		var config corev1.ConfigMap
		g.Expect(site.Client().Get(ctx,
			client.ObjectKey{Namespace: c.key.Namespace, Name: "flink-config-" + c.key.Name}, &config)).To(Succeed())
		g.Expect(config.Annotations).To(HaveKeyWithValue(api.AnnotationGuarded, "true"))
	}).Should(Succeed())
}

func (c flinkCluster) awaitGone(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func() string {
		return c.ns.kubectl(ctx, "get", "flinkdeployments,deployments,replicasets,pods,services,configmaps",
			"--output", "name", "--selector", "!"+api.LabelLastStatus)
	}).ShouldNot(ContainSubstring(c.key.Name))
}

// expectNothingLeft deletes the resource, and checks that all of its objects but its last status go with it.
func (c flinkCluster) expectNothingLeft(ctx context.Context) {
	GinkgoHelper()
	c.ns.kubectl(ctx, "delete", "flinkdeployment", c.key.Name, "--wait=false")
	c.awaitGone(ctx)
}
