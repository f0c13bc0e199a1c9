package controller_test

import (
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// withoutNodes adds jobs that are to run, and whose helper pods never get a node.
func (c *crowd) withoutNodes(jobs, namespaces int) *crowd {
	GinkgoHelper()
	c.restore("nodeless", jobs, namespaces)
	for job := range c.due {
		c.Job(job).SetFaults(sim.Faults{NodeDelay: time.Hour})
	}
	return c.tickOthers(2)
}

var _ = Describe("Where each helper pod waits over a minute for a node", func() {
	const delay = 75 * time.Second

	It("a new job starts", func(ctx SpecContext) {
		withStorageSearch(ctx).pods.nodesTake(delay).untilCheckpointed().expectNoAlarm()
	})

	It("a job recovers from storage", func(ctx SpecContext) {
		w := searching(ctx).pods.nodesTake(delay)
		w.flink.loseHA().flink.crash()
		w.untilRestarted().expectContinuous()
	})

	It("an image that cannot be pulled holds the upgrade", func(ctx SpecContext) {
		w := searching(ctx).pods.nodesTake(delay)
		w.Publish("counter:typo", model.Unpullable)
		w.apply(Image("counter:typo")).For(pastGracePeriod).expectReason(api.ReasonPreflightFailed)
		Expect(w.job.Attempts()).To(HaveLen(1))
	})

	It("a deletion leaves its last record", func(ctx SpecContext) {
		w := searching(ctx, savepointOnDeletion).pods.nodesTake(delay)
		w.again(restoreFrom("latest")).pods.nodesTake(0)
		Expect(w.events.warnings()).To(BeEmpty())
		w.untilRestarted().expectContinuous()
	})
})

var _ = Describe("Helper pods that never get a node", func() {
	limit := settings.Default().Global.ConcurrentHelpers

	It("are named as the cause, and the job starts once there are nodes", func(ctx SpecContext) {
		w := withStorageSearch(ctx).pods.nodesTake(time.Hour)
		w.skipAhead(longWait).expectReason(api.ReasonStorageUnreadable)
		Expect(w.ready().Message).To(ContainSubstring("no node"))
		w.pods.nodesTake(0).untilCheckpointed()
	})

	It("hold a deletion for at most two minutes", func(ctx SpecContext) {
		w := searching(ctx, savepointOnDeletion).pods.nodesTake(time.Hour)
		w.delete(&api.FlinkDeployment{}, Key.Name).untilGone()
		Expect(w.events.warnings()).To(ContainElement(ContainSubstring("history could not be brought up to date")))
	})

	It("do not delay a new job in another namespace", func(ctx SpecContext) {
		c := crowded(withStorageSearch(ctx), limit)
		for n := range 120 {
			c.add("team-"+strconv.Itoa(n%2), "nodeless-"+strconv.Itoa(n))
		}
		c.withoutNodes(0, 1).untilReason(api.ReasonJobRunning)
	})

	It("do not delay a recovery, even from every namespace", func(ctx SpecContext) {
		c := crowded(searching(ctx), limit).withoutNodes(120, 60)
		Expect(c.live).To(Equal(45))
		c.flink.loseHA().flink.crash().Wait(40*time.Second, "for the search and the restart").
			expectReason(api.ReasonJobRunning).
			expectContinuous()
	})

	It("give up their slots to a new job when they have all of them, and stay within the limit", func(ctx SpecContext) {
		c := crowded(withStorageSearch(ctx), limit).withoutNodes(60, 60)
		c.For(time.Minute).expectReason(api.ReasonSearching)
		c.Wait(50*time.Second, "for the search and the start").expectReason(api.ReasonJobRunning)
		Expect(c.most).To(BeNumerically("<=", limit))
	})
})
