package scenario_test

import (
	"context"
	"encoding/json"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// readOnlyRoot gives Flink the two folders that it writes to.
var readOnlyRoot = merge(`podTemplate: {spec: {
	securityContext: {runAsNonRoot: true, runAsUser: 9999, seccompProfile: {type: RuntimeDefault}},
	containers: [{name: flink-main-container,
	  volumeMounts: [{name: data, mountPath: /data}, {name: tmp, mountPath: /tmp},
		{name: log, mountPath: /opt/flink/log}],
	  securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}],
	volumes: [{name: data, persistentVolumeClaim: {claimName: ` + stateClaim + `}},
	  {name: tmp, emptyDir: {}}, {name: log, emptyDir: {}}]}}`)

// carryOnFromLatest answers the hold of a resource that has come back.
func carryOnFromLatest(ctx context.Context, j *job) {
	GinkgoHelper()
	j.await(ctx, api.ConditionStalled, api.ReasonPriorStateFound)
	attempts := len(j.output(ctx))
	j.cli.run(ctx, 0, "recover", j.key.Name, "--from", "latest")
	j.recovers(ctx, attempts)
}

var _ = Describe("A job's history", Label("history"), unsimulated, func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		j := sharedJob(flink)

		It("holds a job that is created again while storage fails for two minutes", func(ctx SpecContext) {
			j.flink.expectNothingLeft(ctx)
			Expect(remote.Storage().SetReachable(ctx, j.key, false)).To(Succeed())
			Expect(j.apply(ctx)).To(ContainSubstring("Warning: the job will be held"))
			Consistently(ctx, j.flink.pods).WithTimeout(2 * time.Minute).Should(BeEmpty())
			Expect(j.await(ctx, api.ConditionStalled, api.ReasonStorageUnreadable)).
				To(ContainSubstring("permission denied"))

			Expect(remote.Storage().SetReachable(ctx, j.key, true)).To(Succeed())
			carryOnFromLatest(ctx, j)
		})

		It("holds one that is created again with another folder and no upgradeMode", func(ctx SpecContext) {
			j.flink.expectNothingLeft(ctx)
			Expect(j.apply(ctx, option("execution.checkpointing.dir", "file:///data/counter/moved"),
				unset("spec.job.upgradeMode"))).To(ContainSubstring("Warning: the job will be held"))
			carryOnFromLatest(ctx, j)
			Expect(j.status(ctx).State.CheckpointDir).To(ContainSubstring("/moved/"))
		})
	})

	onNewestFlink(func(flink rig.FlinkVersion) {
		var (
			j      *job
			backup api.FlinkDeploymentStatus
		)

		It("holds a job that has moved to a Kubernetes cluster with nothing but its storage", func(ctx SpecContext) {
			j = draftJob(ctx, flink, nil)
			j.start(ctx)
			backup = j.status(ctx)
			j.carryOn(ctx, set(int64(1), "spec.restartNonce"))

			Expect(remote.ReplaceNamespace(ctx, j.key.Namespace)).To(Succeed())
			Expect(j.apply(ctx)).NotTo(ContainSubstring("held"), "the namespace should know nothing of the job")
			carryOnFromLatest(ctx, j)
		})

		It("holds a copy from a backup, which is two runs behind", func(ctx SpecContext) {
			Expect(remote.ReplaceNamespace(ctx, j.key.Namespace)).To(Succeed())
			j.apply(ctx, unset("spec.restartNonce"), annotation(api.AnnotationPaused, "true"))
			j.await(ctx, api.ConditionReconciling, api.ReasonPaused)
			status, err := json.Marshal([]any{map[string]any{"op": "replace", "path": "/status", "value": backup}})
			Expect(err).NotTo(HaveOccurred())
			j.ns.kubectl(ctx, "patch", "flinkdeployment", j.key.Name, "--subresource=status", "--type=json",
				"--patch", string(status))
			j.apply(ctx, unset("metadata.annotations", api.AnnotationPaused))

			Expect(j.await(ctx, api.ConditionStalled, api.ReasonPriorStateFound)).To(ContainSubstring("run elsewhere"))
			carryOnFromLatest(ctx, j)
		})

		AfterAll(func(ctx SpecContext) { j.discard(ctx) })
	})

	onEachFlink(func(flink rig.FlinkVersion) {
		It("is in a file system that only the job's image has, "+
			"under restricted PodSecurity and a read-only root", func(ctx SpecContext) {
			j := newJob(ctx, flink, withoutHA, option("attic.password", "secretKeyRef:attic/password"),
				option("execution.checkpointing.dir", "attic:///data/counter/checkpoints"))
			j.claimStorage(ctx)
			j.ns.kubectl(ctx, "label", "namespace", j.key.Namespace, "pod-security.kubernetes.io/enforce=restricted")
			j.ns.kubectl(ctx, "create", "secret", "generic", "attic", "--from-literal=password=under the mat")
			j.start(ctx, readOnlyRoot)
			Expect(j.status(ctx).Run.Plugin).To(Equal(api.PluginGuarding))

			By("searching it after the loss of the JobManager")
			j.flink.awaitGuard(ctx)
			j.flink.killPods(ctx, api.ComponentJobManager)
			j.recovers(ctx, 1)
			Expect(j.status(ctx).State.Base.Path).To(HavePrefix("attic:/data/counter/checkpoints/"))

			By("writing to it at a suspend")
			recorded := j.status(ctx).History.Recorded
			j.suspend(ctx)
			Eventually(ctx, j.status).Should(HaveField("History.Recorded", Not(Equal(recorded))))
			Expect(j.ns.warnings(ctx)).To(BeEmpty())
		})
	})
})
