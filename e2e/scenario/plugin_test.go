package scenario_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// awaitRefusal waits until the plugin has kept a JobManager from starting the job.
func (c flinkCluster) awaitRefusal(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func() (logs string) {
		for _, previous := range []string{"--previous=false", "--previous=true"} {
			log, _ := site.Kubectl().Run(ctx, nil, "logs", "deployment/"+c.key.Name, previous,
				"--namespace", c.key.Namespace) // There may be no such process yet.
			logs += log
		}
		return logs
	}).Should(ContainSubstring("this job has started before"))
}

var _ = Describe("A job with the plugin", Label("plugin"), unsimulated, func() {
	onEachFlink(func(flink rig.FlinkVersion) {
		It("replays nothing while the reconciler is down from its start, and then goes on", func(ctx SpecContext) {
			plain, available := newJob(ctx, flink, withoutHA), newJob(ctx, flink)
			jobs := []*job{plain, available}
			for _, j := range jobs {
				j.apply(ctx)
			}
			for _, j := range jobs {
				j.flink.awaitPod(ctx, api.ComponentJobManager)
			}
			restart, err := remote.Reconcilers().Stop(ctx)
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(restart)

			for _, j := range jobs {
				j.awaitCheckpoint(ctx, 0)
				Expect(j.status(ctx).Run).To(And(HaveField("Plugin", api.PluginGuarding), HaveField("Ran", false)))
			}
			By("killing a JobManager that has no HA, and the pods of a job whose HA ConfigMap is deleted")
			plain.flink.killPods(ctx, api.ComponentJobManager)
			available.flink.loseHAData(ctx, available.haConfigMaps(ctx)[1])
			available.flink.killPods(ctx, api.ComponentJobManager, api.ComponentTaskManager)
			for _, j := range jobs {
				j.flink.awaitRefusal(ctx)
				Expect(j.output(ctx)).To(HaveLen(1))
			}

			Expect(restart(ctx)).To(Succeed())
			for _, j := range jobs {
				j.recovers(ctx, 1)
				Expect(j.status(ctx).State.Base).To(HaveField("Kind", api.RestorePointCheckpoint))
			}
		})
	}, alone())

	onNewestFlink(func(flink rig.FlinkVersion) {
		It("starts empty and from a savepoint on a standalone cluster", func(ctx SpecContext) {
			j := newJob(ctx, flink, merge("mode: standalone"))
			Expect(j.start(ctx).after.First).To(BeEquivalentTo(1))
			j.carryOn(ctx, j.otherImage).expectFromSavepoint()
			Expect(j.status(ctx).Run.Plugin).To(Equal(api.PluginGuarding))
			Expect(j.ns.warnings(ctx)).To(BeEmpty())
		})
	})

	onEachFlink(func(flink rig.FlinkVersion) {
		It("is started again without it, if Flink looks for plugins elsewhere", func(ctx SpecContext) {
			j := newJob(ctx, flink, merge(`podTemplate: {spec: {containers: [{name: flink-main-container,
				volumeMounts: [{name: data, mountPath: /data}], envFrom: [{configMapRef: {name: plugins}}]}]}}`))
			j.ns.kubectl(ctx, "create", "configmap", "plugins", "--from-literal=FLINK_PLUGINS_DIR=/opt/flink/opt")
			j.start(ctx)
			Expect(j.status(ctx).Run).
				To(And(HaveField("Plugin", BeEmpty()), HaveField("WithoutPlugin", ContainSubstring("does not load"))))
		})
	})
})
