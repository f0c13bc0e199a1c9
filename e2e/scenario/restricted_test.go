package scenario_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/internal/spectest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

const stateClaim = "state"

var mountingClaim = merge(`podTemplate: {spec: {
	containers: [{name: flink-main-container, volumeMounts: [{name: data, mountPath: /data}]}],
	volumes: [{name: data, persistentVolumeClaim: {claimName: ` + stateClaim + `}}]}}`)

// asRestricted mounts the claim, and asks for what restricted PodSecurity requires.
var asRestricted = merge(`podTemplate: {spec: {
	securityContext: {runAsNonRoot: true, runAsUser: 9999, seccompProfile: {type: RuntimeDefault}},
	containers: [{name: flink-main-container, volumeMounts: [{name: data, mountPath: /data}],
	  securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}],
	volumes: [{name: data, persistentVolumeClaim: {claimName: ` + stateClaim + `}}]}}`)

// createObject creates an object, written in YAML, in the job's namespace.
func (ns namespace) createObject(ctx context.Context, format string, values ...any) {
	GinkgoHelper()
	manifest := spectest.Edit(fmt.Sprintf(format, values...)).JSON()
	Expect(site.Kubectl().Run(ctx, manifest, "create", "--namespace", ns.name, "--validate=false",
		"--filename", "-")).
		Error().NotTo(HaveOccurred())
}

// limitContainers creates a LimitRange. Its default is for simulated TaskManagers, which state no size.
func (ns namespace) limitContainers(ctx context.Context, limits string) {
	GinkgoHelper()
	ns.createObject(ctx, `apiVersion: v1, kind: LimitRange, metadata: {name: sizes}, spec: {
		limits: [{type: Container, default: {cpu: 500m, memory: 1Gi}, %s}]}`, limits)
}

// createQuota returns once the API server enforces the quota.
func (ns namespace) createQuota(ctx context.Context, spec string) {
	GinkgoHelper()
	ns.createObject(ctx, `apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {%s}`, spec)
	var quota corev1.ResourceQuota
	read := func(ctx context.Context) (corev1.ResourceList, error) {
		err := site.Client().Get(ctx, client.ObjectKey{Namespace: ns.name, Name: "team"}, &quota)
		return quota.Status.Used, err
	}
	if local != nil { // It has no quota controller, so only creations are counted.
		Expect(read(ctx)).To(BeEmpty())
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{}}
		for name := range quota.Spec.Hard {
			quota.Status.Used[name] = resource.Quantity{}
		}
		Expect(site.Client().Status().Update(ctx, &quota)).To(Succeed())
	}
	Eventually(ctx, read).ShouldNot(BeEmpty())
}

// claimStorage creates a claim for the node's folder that the job mounts, if it mounts one.
func (j *job) claimStorage(ctx context.Context) {
	GinkgoHelper()
	volumes, _, err := unstructured.NestedSlice(j.manifest.Object, "spec", "podTemplate", "spec", "volumes")
	Expect(err).NotTo(HaveOccurred())
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "holdfast-e2e-" + j.key.Namespace}}
	if len(volumes) > 0 {
		folder, _, err := unstructured.NestedString(volumes[0].(map[string]any), "hostPath", "path")
		Expect(folder, err).NotTo(BeEmpty())
		// From an earlier run.
		j.ns.kubectl(ctx, "delete", "persistentvolume", volume.Name, "--ignore-not-found", "--timeout=60s")
		j.ns.createObject(ctx, `apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {
			capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], hostPath: {path: %q, type: Directory},
			claimRef: {namespace: %s, name: %s}}`, volume.Name, folder, j.key.Namespace, stateClaim)
	}
	j.ns.createObject(ctx, `apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {
		storageClassName: "", volumeName: %s, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`,
		stateClaim, volume.Name)
}

// recoversFromStorage leaves nothing in the cluster that leads to the job's state.
func (j *job) recoversFromStorage(ctx context.Context) {
	GinkgoHelper()
	j.awaitRecord(ctx)
	Eventually(ctx, j.status).Should(HaveField("Run.HAConfigMap", Not(BeEmpty())))
	run := j.status(ctx).Run.ID
	if local != nil { // The simulator would take any other deletion for the reconciler's.
		Expect(j.flink.simulation().LoseHAData(ctx)).To(Succeed())
	} else {
		j.flink.loseHAData(ctx, j.haConfigMaps(ctx)...)
	}
	j.flink.killPods(ctx, api.ComponentJobManager)
	Eventually(ctx, j.status).Should(HaveField("Run.ID", Not(Equal(run))))
	j.recovers(ctx, len(j.output(ctx)))
	Expect(j.status(ctx).State.Base).To(HaveField("Kind", api.RestorePointCheckpoint))
}

var _ = Describe("A job in a namespace with a LimitRange, a quota and restricted PodSecurity", Label(
	"restricted"), func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		It("recovers from storage", func(ctx SpecContext) {
			j := newJob(ctx, flink)
			j.claimStorage(ctx)
			j.ns.kubectl(ctx, "label", "namespace", j.key.Namespace, "pod-security.kubernetes.io/enforce=restricted")
			// Flink's pods meet these. A helper pod only does at the JobManager's size.
			j.ns.limitContainers(ctx, `min: {cpu: 50m, memory: 512Mi}, maxLimitRequestRatio: {cpu: "2"}`)
			j.ns.createQuota(ctx,
				`hard: {requests.cpu: "20", limits.cpu: "20", requests.memory: 40Gi, limits.memory: 40Gi}`)

			j.start(ctx, asRestricted)
			j.recoversFromStorage(ctx)
			Expect(j.ns.warnings(ctx)).NotTo(ContainSubstring(string(api.ReasonStorageUnreadable)))
		})
	})
})
