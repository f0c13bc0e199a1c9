package controller_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

const (
	// longWait is longer than the grace period, and than the time that a deletion may take.
	longWait          = 8 * time.Minute
	helperLimitOption = "holdfast.helper-pods.max-concurrent"
)

var _ = Describe("The limit on helper pods", func() {
	limit := settings.Default().Global.ConcurrentHelpers

	It("takes a restore from a backup through, with no more than 50 pods at a time", func(ctx SpecContext) {
		c := crowded(withStorageSearch(ctx), limit).restore("restored", 200, 20, Suspend)
		c.Until("all of them suspended", func() bool { return c.count(api.ReasonJobSuspended) == 200 })
		Expect(c.most).To(And(BeNumerically(">", 30), BeNumerically("<=", 50)))
		c.expectReason(api.ReasonJobRunning).expectNoAlarm()
	})

	DescribeTable("starts a new job within a minute",
		func(ctx SpecContext, before func(*crowd)) {
			c := crowded(withStorageSearch(ctx), limit)
			before(c)
			c.tickOthers(5)
			c.untilReason(api.ReasonJobRunning)
			Expect(c.most).To(BeNumerically("<=", 50))
		},
		Entry("while the pods of suspended jobs hang in every namespace", func(c *crowd) {
			c.restore(hanging, 120, 60, Suspend)
		}),
		Entry("while they hang in its own", func(c *crowd) { c.restore(hanging, 60, 1, Suspend) }),
		Entry("while those of jobs that are to run hang in other namespaces", func(c *crowd) {
			for n := range 120 {
				c.add("team-"+strconv.Itoa(n%2), hanging+strconv.Itoa(n))
			}
		}),
		Entry("while every namespace refuses the pods of others", func(c *crowd) { c.restore(refused, 120, 60) }),
	)

	It("recovers a job while first starts have all the slots that they can get", func(ctx SpecContext) {
		c := crowded(searching(ctx), limit).restore(hanging, 120, 60).tickOthers(2)
		Expect(c.live).To(Equal(45))
		c.flink.loseHA().flink.crash()
		c.untilRestarted().expectContinuous()
	})

	It("holds across a change of leader", func(ctx SpecContext) {
		c := crowded(withStorageSearch(ctx), limit).restore(hanging, 60, 60, Suspend).tickOthers(2)
		c.restore(hanging+"-later", 60, 60, Suspend)
		c.newLeader().tickOthers(5)
		Expect(c.most).To(Equal(40))
	})

	It("is shared with session jobs", func(ctx SpecContext) {
		s := newSession(ctx)
		c := behindHangingPod(s.world)
		s.restartReconciler()
		s.submit().untilJobReason(api.ReasonSearching).skipAhead(longWait)
		Expect(s.jobReady().Message).To(ContainSubstring(helperLimitOption))
		c.freeSlot()
		s.untilJobCheckpointed()
		Expect(c.most).To(Equal(1))
	})

	It("has a first start that waits write nothing, and come back seldom and after all else", func(ctx SpecContext) {
		c := behindHangingPod(withStorageSearch(ctx, Suspend))
		c.untilReason(api.ReasonSearching).expectQuiet()
		Expect(c.operator.nextReconcile().RequeueAfter).To(BeNumerically(">=", 5*time.Minute))
		Expect(c.operator.nextPriority()).To(BeNumerically("<", running(ctx).operator.nextPriority()))
	})

	Describe("does not count the wait for a slot", func() {
		It("against a first start", func(ctx SpecContext) {
			c := behindHangingPod(searching(ctx).forCheckpoints(10).again())
			c.skipAhead(longWait - time.Minute).expectReason(api.ReasonSearching)
			Expect(c.ready().Message).To(ContainSubstring(helperLimitOption))
			c.freeSlot().storage.outage(8)
			c.expectNoAlarm()
			c.untilReason(api.ReasonPriorStateFound)
		})

		It("against a search", func(ctx SpecContext) {
			c := behindHangingPod(searching(ctx))
			c.flink.loseHA().flink.crash().untilReason(api.ReasonSearching)
			c.skipAhead(longWait - time.Minute).expectReason(api.ReasonSearching)
			c.freeSlot().untilRestarted().expectContinuous()
			Expect(c.events.warnings()).NotTo(ContainElement(ContainSubstring("StorageUnreadable")))
		})

		It("against the pull of an image", func(ctx SpecContext) {
			c := behindHangingPod(searching(ctx))
			c.Publish("counter:typo", model.Unpullable)
			c.apply(Image("counter:typo"))
			c.skipAhead(longWait).expectReason(api.ReasonPreflight)
			c.freeSlot().For(20 * time.Second).expectReason(api.ReasonPreflight)
			c.skipAhead(longWait).expectReason(api.ReasonPreflightFailed)
			Expect(c.job.Attempts()).To(HaveLen(1))
		})

		It("against the check of a path", func(ctx SpecContext) {
			c := behindHangingPod(searching(ctx).storage.putForeignSavepoint())
			c.job.AllowRewind()
			c.apply(restoreFrom(foreignPath))
			c.skipAhead(longWait).expectReason(api.ReasonPreflight)
			Expect(c.ready().Message).To(ContainSubstring(helperLimitOption))
			c.freeSlot().untilRestarted()
			Expect(c.attempt().RestoredFrom).To(Equal(foreignPath))
			Expect(c.events.warnings()).NotTo(ContainElement(ContainSubstring("Preflight")))
		})

		It("against the record of a suspend", func(ctx SpecContext) {
			c := behindHangingPod(searching(ctx))
			recorded := c.get().Status.History.Recorded
			c.apply(Suspend).skipAhead(longWait - time.Minute).expectReason(api.ReasonJobSuspended)
			c.freeSlot().storage.outage(8)
			c.Until("the record", func() bool { return c.get().Status.History.Recorded != recorded }).expectNoAlarm()
		})

		It("against the last record at a deletion", func(ctx SpecContext) {
			c := behindHangingPod(searching(ctx, savepointOnDeletion))
			c.delete(&api.FlinkDeployment{}, Key.Name)
			c.skipAhead(longWait - time.Minute).expectReason(api.ReasonTearingDown)
			Expect(c.ready().Message).To(ContainSubstring(helperLimitOption))
			c.Wire.Around = failing("list *v1.PodList", ErrInjected)
			c.tick().Wire.Around = nil
			c.freeSlot().untilGone()
			Expect(c.events.warnings()).To(BeEmpty())
			Expect(c.Client.Create(ctx, Counter(restoreFrom("latest")))).To(Succeed())
			c.untilRestarted().expectContinuous()
		})
	})
})

func TestANewJobAndRoutineReconcilesGoAheadOfSuspendedJobsFromABackup(t *testing.T) {
	const pass = 100 * time.Millisecond
	restored := func(name string) *api.FlinkDeployment { return Counter(placed("", name), Suspend) }
	var found []*api.FlinkDeployment
	for i := range fleetSize {
		found = append(found, restored("found-"+strconv.Itoa(i)))
	}
	starting := Counter(placed("", "starting"))
	starting.Status.ObservedGeneration = starting.Generation
	starting.Status.Conditions = []metav1.Condition{{Type: api.ConditionReconciling, Status: metav1.ConditionTrue}}
	for i := range 1000 {
		found = append(found, &api.FlinkDeployment{ObjectMeta: metav1.ObjectMeta{Name: "unwell-" + strconv.Itoa(i)}})
	}
	lead(t, pass, append(found, starting), func(ctx context.Context, l *leader) {
		l.Expect(l.reconcilesIn(3 * pass)).To(HaveKey("starting"))
		for i := range fleetSize {
			l.events.Create(ctx, event.CreateEvent{Object: restored("restored-" + strconv.Itoa(i))}, l.queue)
		}
		l.events.Create(ctx, event.CreateEvent{Object: Counter(placed("", "new"))}, l.queue)
		l.Expect(l.reconcilesIn(pass)).To(HaveKey("new"))
		l.Expect(l.reconcilesIn(4 * time.Second)).To(HaveKey("100"))
		l.Expect(l.reconcilesIn(2 * time.Minute)).To(And(HaveKey("found-9999"), HaveKey("restored-9999")))
	})
}
