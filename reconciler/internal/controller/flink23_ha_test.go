package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

var _ = Describe("An application with HA on Flink 2.3", func() {
	// renamed has the job fail over under a new name before the reconciler has seen a checkpoint of it.
	renamed := func(ctx SpecContext, before, after int) *world {
		w := withStorageSearch(ctx, flink23, Args("--unique-name"), Option(flinkconf.CheckpointInterval, "5s"))
		return w.untilReason(api.ReasonJobRunning).unseen(before).flink.crash().unseen(after)
	}

	It("goes on under its new name, if it has come further there", func(ctx SpecContext) {
		w := renamed(ctx, 7, 60).For(20 * time.Second).expectReason(api.ReasonJobRunning)
		Expect(w.job.Attempts()).To(HaveLen(2))
		Expect(w.job.IDs()).To(ConsistOf(string(w.get().Status.JobStatus.JobID)))
		w.apply(release).untilRestarted().delete(&api.FlinkDeployment{}, Key.Name).untilGone()
		Expect(w.objects.names()).To(BeEmpty())
	})

	It("is found under its new name, when it is deleted and created again", func(ctx SpecContext) {
		w := withStorageSearch(ctx, flink23, Args("--unique-name"), Option(flinkconf.CheckpointInterval, "1h"),
			withoutPlugin,
			Option("execution.checkpointing.min-pause", "30s"))
		w.untilReason(api.ReasonJobRunning)
		run := w.runID()
		w.flink.crash().untilCheckpointed().For(10 * time.Second)
		Expect(w.runID()).To(Equal(run))
		w.again(flink23).untilReason(api.ReasonPriorStateFound)
	})

	It("goes back to the state of its old name, if its HA data is lost unseen", func(ctx SpecContext) {
		w := withStorageSearch(ctx, flink23, Args("--unique-name"), Option(flinkconf.CheckpointInterval, "20s"),
			Option("execution.checkpointing.min-pause", "20s"))
		w.untilReason(api.ReasonJobRunning).unseen(50).flink.loseHA(w.flink.jobMap()).flink.crash().unseen(12)
		Expect(w.untilRestarted().attempt().First).To(Equal(w.job.Attempts()[0].Durable + 1))
	})

	It("goes back to the state of its old name, if that had come further", func(ctx SpecContext) {
		w := renamed(ctx, 60, 12).untilRestarted()
		Expect(w.attempt().First).To(Equal(w.job.Attempts()[0].Durable + 1))
	})

	It("leaves the HA data of an earlier resource alone, if it is stateless", func(ctx SpecContext) {
		w := newWorld(ctx, flink23, Mode(Stateless))
		earlier := model.JobMapName(Key.Name, "0123456789abcdef0123456789abcdef")
		Expect(w.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: Key.Namespace, Name: earlier,
			Labels: map[string]string{api.LabelApp: Key.Name, api.LabelType: "flink-native-kubernetes"},
		}})).To(Succeed())
		w.untilCheckpointed().apply(release).untilRestarted()
		Expect(w.objects.names()).To(ContainElement(earlier))
	})
})
