package scenario_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// assignUsers refuses a pod that picks its own user, as OpenShift does outside the namespace's range.
func (ns namespace) assignUsers(ctx context.Context) {
	GinkgoHelper()
	ns.createObject(ctx,
		`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %s}, spec: {
		matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE],
		  resources: [pods]}]},
		validations: [{expression: "!has(object.spec.securityContext.runAsUser)", reason: Forbidden, message: users are assigned}]}`,
		ns.name)
	ns.createObject(ctx,
		`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
		spec: {policyName: %[1]s, validationActions: [Deny],
		matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}}`, ns.name)
	Eventually(ctx, func() error {
		return site.Client().Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: ns.name, Name: "probe"},
			Spec: corev1.PodSpec{
				SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(int64(9999))},
				Containers:      []corev1.Container{{Name: "probe", Image: "probe"}},
			},
		}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("users are assigned")))
}

// These hold helper pods to the admission of a real API server.
var _ = Describe("Helper pods", Label("helpers"), simulated, func() {
	DescribeTable("look in storage and pull an image",
		func(ctx SpecContext, prepare func(*job, context.Context), edits ...edit) {
			j := newJob(ctx, rig.Flink21, edits...)
			j.ns.createObject(ctx, `apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {
				accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`, stateClaim)
			prepare(j, ctx)
			j.start(ctx)
			j.awaitRecord(ctx)
			j.carryOn(ctx, j.otherImage)
			Expect(j.ns.warnings(ctx)).To(BeEmpty())
		},
		Entry("under a limit on the ratio of limits to requests",
			func(j *job, ctx context.Context) { j.ns.limitContainers(ctx, `maxLimitRequestRatio: {cpu: "4"}`) }),
		Entry("under a minimum that only just admits the JobManager",
			func(j *job, ctx context.Context) { j.ns.limitContainers(ctx, `min: {cpu: 500m, memory: 1Gi}`) }),
		Entry("under a quota that allows no pod with a deadline",
			func(j *job, ctx context.Context) { j.ns.createQuota(ctx, `scopes: [Terminating], hard: {pods: "0"}`) }),
		Entry("where user ids are assigned", func(j *job, ctx context.Context) { j.ns.assignUsers(ctx) },
			mountingClaim),
		Entry("with an AppArmor profile for Flink's container", func(*job, context.Context) {},
			set("runtime/default", "spec.podTemplate.metadata.annotations",
				corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+api.MainContainer)),
	)

	It("have a refusal in the status, and go on when it ends", func(ctx SpecContext) {
		j := newJob(ctx, rig.Flink21, setting("holdfast.grace-period", "12 s"), withoutPreflight)
		j.ns.createQuota(ctx, `hard: {pods: "0"}`)
		j.apply(ctx)
		Expect(j.await(ctx, api.ConditionStalled, api.ReasonStorageUnreadable)).
			To(ContainSubstring("exceeded quota: team"))
		j.ns.kubectl(ctx, "delete", "resourcequota", "team")
		j.awaitAttempt(ctx, 0)
	})
})

var _ = Describe("A pod that cannot mount a volume", Label("helpers"), simulated, func() {
	It("has the kubelet's words in the status", func(ctx SpecContext) {
		const words = `MountVolume.SetUp failed for volume "rates" : configmap "rates" not found`
		j := newJob(ctx, rig.Flink21, setting("holdfast.grace-period", "5 s"), withoutPreflight,
			merge(`podTemplate: {spec: {volumes: [{name: rates, configMap: {name: rates}}]}}`))
		j.apply(ctx)
		Eventually(ctx, j.flink.pods).Should(HaveLen(1))
		By("reporting as the kubelet does")
		pod := j.flink.pods(ctx)[0]
		Expect(site.Client().Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: "mount"},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
			Type:           corev1.EventTypeWarning, Reason: "FailedMount", Message: words, LastTimestamp: metav1.Now(),
		})).To(Succeed())
		Eventually(ctx, func() string { return j.await(ctx, api.ConditionStalled, api.ReasonPodFailed) }).
			Should(ContainSubstring("FailedMount: " + words))

		j.ns.kubectl(ctx, "create", "configmap", "rates")
		j.awaitAttempt(ctx, 0)
	})
})
