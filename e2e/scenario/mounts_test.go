package scenario_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var (
	onHostNetwork = option("kubernetes.hostnetwork.enabled", "true")

	// withMounts has state on a claim that only an option mounts, a keytab at a path that no pod has,
	// and Hadoop's files in a folder that HADOOP_CONF_DIR names.
	withMounts = merge(`flinkConfiguration: {
		kubernetes.persistent-volume-claims: "` + stateClaim + `:/data",
		security.kerberos.login.keytab: /etc/operator/flink.keytab,
		  security.kerberos.login.principal: flink@EXAMPLE.COM},
	podTemplate: {spec: {volumes: [{name: site, configMap: {name: site}}], containers: [{name: flink-main-container,
		env: [{name: HADOOP_CONF_DIR, value: /site}], volumeMounts: [{name: site, mountPath: /site}]}]}}`)
)

// knowingNodes lets pods resolve the nodes' names. Flink needs its host's, and a test cluster's DNS may lack it.
func knowingNodes(ctx context.Context) edit {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(site.Client().List(ctx, &nodes)).To(Succeed())
	var aliases []string
	for _, node := range nodes.Items {
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				aliases = append(aliases, fmt.Sprintf("{ip: %q, hostnames: [%q]}", address.Address, node.Name))
			}
		}
	}
	return merge("podTemplate: {spec: {hostAliases: [" + strings.Join(aliases, ", ") + "]}}")
}

// mayUpdate reports whether the job's account may update a Service.
func (c flinkCluster) mayUpdate(ctx context.Context, service string) bool {
	_, err := site.Kubectl().Run(ctx, nil, "auth", "can-i", "update", "services/"+service, "--namespace",
		c.key.Namespace,
		"--as", "system:serviceaccount:"+c.key.Namespace+":flink")
	return err == nil
}

var _ = Describe("A job with a keytab, Hadoop's files and a claim", Label("mounts"), unsimulated, func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		It("starts on the host's network, and keeps its count as it leaves that", func(ctx SpecContext) {
			if flink != "v2_3" {
				Skip("Flink mounts claims by an option from 2.3 on")
			}
			const keytab = "secret/kerberos-keytab-counter"
			j := newJob(ctx, flink)
			j.claimStorage(ctx)
			j.ns.kubectl(ctx, "create", "secret", "generic", "kerberos-keytab-counter",
				"--from-literal=flink.keytab=unused")
			j.ns.kubectl(ctx, "create", "configmap", "site", "--from-literal=core-site.xml=<configuration/>")
			j.start(ctx, withMounts, onHostNetwork, knowingNodes(ctx))
			j.awaitRecord(ctx)
			Expect(j.flink.pods(ctx)).To(HaveEach(HaveField("Spec.HostNetwork", true)))
			Expect(j.flink.mayUpdate(ctx, "counter-rest")).To(BeTrue())
			Expect(j.flink.mayUpdate(ctx, "another")).To(BeFalse())

			By("having the Deployment own the keytab, as Flink's client does")
			uid := j.ns.kubectl(ctx, "get", "deployment", j.key.Name, "--output", "jsonpath={.metadata.uid}")
			j.ns.kubectl(ctx, "patch", keytab, "--type=merge", "--patch", fmt.Sprintf(
				`{"metadata":{"ownerReferences":[{"apiVersion":"apps/v1","kind":"Deployment","name":%q,"uid":%q}]}}`,
				j.key.Name, uid))
			By("deleting the Service that the stop with a savepoint has to go through")
			j.ns.kubectl(ctx, "delete", "service", "counter-rest")

			j.carryOn(ctx, option("kubernetes.hostnetwork.enabled", "false")).expectFromSavepoint()
			Expect(j.ns.kubectl(ctx, "get", keytab, "--output", "jsonpath={.metadata.ownerReferences[*].kind}")).
				To(Equal(api.KindFlinkDeployment))
			Eventually(ctx, j.flink.mayUpdate).WithArguments("counter-rest").Should(BeFalse())
			Expect(j.ns.warnings(ctx)).To(BeEmpty())
		})
	})
})

var _ = Describe("A job that asks for the host's network", Label("mounts"), simulated, func() {
	It("gets the right to update its Service only once PodSecurity admits that", func(ctx SpecContext) {
		j := newJob(ctx, rig.Flink21, onHostNetwork, mode(api.UpgradeModeStateless))
		j.ns.kubectl(ctx, "label", "namespace", j.key.Namespace, "pod-security.kubernetes.io/enforce=baseline")
		j.apply(ctx)
		Eventually(ctx, j.status).Should(HaveField("Error", ContainSubstring("hostNetwork=true")))
		Expect(j.flink.mayUpdate(ctx, "counter-rest")).To(BeFalse())

		j.ns.kubectl(ctx, "label", "namespace", j.key.Namespace, "pod-security.kubernetes.io/enforce-")
		j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
		Expect(j.flink.mayUpdate(ctx, "counter-rest")).To(BeTrue())
		Expect(j.flink.mayUpdate(ctx, "another")).To(BeFalse())
	})
})
