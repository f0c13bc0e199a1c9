package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// editPriority is what the queue gives to an event of a watch.
const editPriority = 0

func (w *world) nextPriority() int {
	GinkgoHelper()
	result, err := w.reconciler.Reconcile(w.ctx, reconcile.Request{NamespacedName: key})
	Expect(result.RequeueAfter, err).To(BeNumerically(">", 0))
	return *result.Priority
}

var _ = Describe("The next look at a job", func() {
	It("gives way to an edit if the job is at rest, or waits for its turn", func(ctx SpecContext) {
		w := running(ctx).behindRival()
		Expect(w.nextPriority()).To(BeNumerically("<", editPriority))
		Expect(w.apply(restart).untilReason(api.ReasonQueued).nextPriority()).To(BeNumerically("<", editPriority))
	})

	It("gives way to an edit if the JobManager does not answer", func(ctx SpecContext) {
		w := running(ctx)
		w.job.SetFaults(sim.Faults{RESTUnreachable: true})
		Expect(w.run(2).nextPriority()).To(BeNumerically("<", editPriority))
	})

	It("comes later each time that the JobManager does not answer", func(ctx SpecContext) {
		w := running(ctx)
		w.job.SetFaults(sim.Faults{RESTUnreachable: true})
		result, err := w.run(30).reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: key})
		Expect(result.RequeueAfter, err).To(BeNumerically(">=", 25*time.Second))
	})

	It("does not give way during an upgrade", func(ctx SpecContext) {
		Expect(running(ctx).apply(restart).untilPhase(api.PhaseSavepointing).nextPriority()).To(Equal(editPriority))
	})
})
