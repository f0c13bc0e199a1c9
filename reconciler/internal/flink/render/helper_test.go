package render_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var _ = Describe("A helper pod", func() {
	helper := render.Helper{Name: "helper", Owner: &v1beta1.FlinkDeployment{}}
	formsOf := func(c render.Cluster) render.HelperForms {
		return c.Forms(c.LookupPod(helper, "reconciler", lookup.Query{}))
	}
	const withClaim = `containers: [{name: flink-main-container, volumeMounts: [{name: data, mountPath: /data}]}],
		volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`

	It("grows to the JobManager's size, without its devices", func() {
		var sizes []string
		c := rendered(
			`jobManager: {resource: null, resources: {requests: {cpu: 100m, memory: 2Gi}, limits: {cpu: "1", nvidia.com/gpu: "1"}}}`)
		for _, pod := range slices.Concat(formsOf(c)...) {
			r := pod.Spec.Containers[0].Resources
			Expect(r.Limits).To(HaveLen(2))
			sizes = append(sizes, r.Requests.Cpu().String()+" "+r.Limits.Cpu().String()+" "+r.Limits.Memory().String())
		}
		Expect(sizes).To(Equal([]string{"10m 500m 128Mi", "100m 100m 256Mi", "100m 1 2Gi", "100m 1 2Gi"}))
	})

	It("gives up Flink's user last, and keeps the rest of its security context", func() {
		Expect(formsOf(rendered(`podTemplate: {spec: {securityContext: {fsGroup: 7}, ` + withClaim + `}}`))).
			To(HaveExactElements(
				HaveEach(HaveField("Spec.SecurityContext.RunAsUser", HaveValue(BeEquivalentTo(9999)))),
				HaveEach(HaveField("Spec.SecurityContext", &corev1.PodSecurityContext{FSGroup: new(int64(7))})),
			))
	})

	It("never gives up a user that the template names", func() {
		Expect(formsOf(rendered(`podTemplate: {spec: {securityContext: {runAsUser: 9999}, ` + withClaim + `}}`))).
			To(HaveLen(1))
	})

	Describe("in the job's image", func() {
		cluster := func() render.Cluster {
			return rendered(`flinkConfiguration: {oss.endpoint: there, kafka.password: hunter2, oss.accessKeySecret: "secretKeyRef:oss/key"}`,
				`podTemplate: {spec: {initContainers: [{name: fetch, image: tools}], `+withClaim+`}}`)
		}

		It("has the options of the storage that it reads, and no other secret", func() {
			pod := cluster().FlinkLookupPod(helper, "reconciler", lookup.Query{Check: "oss://state/a"},
				flinkconf.Config{"oss.accessKeySecret": "secretKeyRef:oss/key"})
			Expect(pod.Spec.Containers[0].Command).To(HaveExactElements("/docker-entrypoint.sh"))
			env := pod.Spec.Containers[0].Env
			Expect(lookup.DecodeQuery(env[len(env)-1].Value)).To(HaveField("Options", And(
				HaveKey("oss.endpoint"), HaveKey("oss.accessKeySecret"), Not(HaveKey("kafka.password")))))
			Expect(pod.Spec.InitContainers).
				To(HaveExactElements(HaveField("Name", "fetch"), HaveField("Image", "reconciler")))
		})

		It("only pulls, where there is no room to test the plugin", func() {
			forms := slices.Concat(cluster().Forms(cluster().PluginTestPod(helper, nil, "reconciler"))...)
			pulls := And(HaveField("Name", "pull-0"), HaveField("Image", forms[0].Spec.Containers[0].Image))
			Expect(forms[4].Spec.Containers).To(HaveExactElements(pulls))
			Expect(forms[4].Spec.InitContainers).To(BeEmpty())
		})

		It("tests the plugin with no account, volume or init container of the job's", func() {
			pod := cluster().PluginTestPod(helper, cluster().Images(), "reconciler")
			Expect(pod.Spec.AutomountServiceAccountToken).To(HaveValue(BeFalse()))
			Expect(pod.Spec.Volumes).To(HaveEach(HaveField("EmptyDir", Not(BeNil()))))
			Expect(pod.Spec.InitContainers).To(HaveLen(1))
			Expect(pod.Spec.Containers).To(HaveExactElements(HaveField("Image", "tools"),
				HaveField("VolumeMounts", ContainElement(HaveField("MountPath", "/opt/flink/plugins/holdfast")))))
		})
	})

	It("has the profiles of Flink's container, and none of a sidecar's", func() {
		const appArmor, seccomp = "container.apparmor.security.beta.kubernetes.io/",
			"container.seccomp.security.alpha.kubernetes.io/"
		c := rendered(`podTemplate: {metadata: {annotations: {team: shop, ` +
			appArmor + `flink-main-container: localhost/flink, ` + appArmor + `logs: unconfined, ` + seccomp +
			`logs: unconfined}}}`)
		Expect(c.PullPod(helper, []render.Image{{Name: "a"}, {Name: "b"}}).Annotations).To(Equal(
			map[string]string{"team": "shop", appArmor + "pull-0": "localhost/flink", appArmor +
				"pull-1": "localhost/flink"}))
	})
})
