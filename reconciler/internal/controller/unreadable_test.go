package controller_test

import (
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// advisedSkip returns the edit that the command at the end of a message makes to a resource.
func advisedSkip(message, resource string) Edit {
	GinkgoHelper()
	command := regexp.MustCompile(`kubectl annotate --overwrite -n jobs ` + resource + ` (\S+)=(\S+)$`)
	Expect(message).To(MatchRegexp(command.String()))
	parts := command.FindStringSubmatch(message)
	return Annotate(parts[1], parts[2])
}

var _ = Describe("A first start that cannot read storage", func() {
	// untilSkipAdvised waits for the stall, and returns the way out that it advises.
	untilSkipAdvised := func(w *world) Edit {
		GinkgoHelper()
		return advisedSkip(w.untilReason(api.ReasonStorageUnreadable).ready().Message, "flinkdeployment/counter")
	}

	It("is quiet about a short outage", func(ctx SpecContext) {
		withStorageSearch(ctx).storage.outage(20).untilCheckpointed().expectNoAlarm()
	})

	It("waits for a day, and starts by itself when storage is back", func(ctx SpecContext) {
		w := withStorageSearch(ctx).storage.setUnreadable(true)
		w.skipAhead(24 * time.Hour).expectReason(api.ReasonStorageUnreadable)
		Expect(w.ready().Message).To(ContainSubstring("permission denied"))
		Expect(w.job.Attempts()).To(BeEmpty())
		w.storage.setUnreadable(false).Clock.Step(5 * time.Minute)
		w.untilCheckpointed()
	})

	DescribeTable("starts as advised while storage stays unreadable",
		func(ctx SpecContext, source string, first int, edits ...Edit) {
			w := newWorld(ctx, edits...).storage.putForeignSavepoint().storage.setUnreadable(true)
			w.reconciler.Image = searchImage
			skip := untilSkipAdvised(w)
			Expect(w.ready().Message).To(ContainSubstring("To start from " + source))
			w.apply(skip).untilCheckpointed()
			Expect(w.attempt().First).To(BeEquivalentTo(first))
			Expect(w.events.warnings()).
				To(HaveExactElements(HavePrefix("Warning StorageUnreadable"), HavePrefix("Warning LookupSkipped")))
		},
		Entry("from nothing", "empty state", 1),
		Entry("from initialSavepointPath", foreignPath, 901, startFrom(foreignPath)),
		Entry("from the path in restore-from", foreignPath, 901, restoreFrom(foreignPath)),
	)

	DescribeTable("is not let through by what was left in Git",
		func(ctx SpecContext, edits ...Edit) {
			w := withStorageSearch(ctx, edits...).storage.putForeignSavepoint().storage.setUnreadable(true)
			skip := untilSkipAdvised(w)
			w.apply(skip).storage.setUnreadable(false)
			w.untilCheckpointed().forCheckpoints(10)
			w.again(append(edits, skip)...)
			w.storage.setUnreadable(true).skipAhead(time.Hour).expectReason(api.ReasonStorageUnreadable)
			w.storage.setUnreadable(false).Clock.Step(5 * time.Minute)
			w.untilReason(api.ReasonPriorStateFound)
			w.apply(restoreFrom("latest"))
			w.untilRestarted().expectContinuous()
		},
		Entry("the way out"),
		Entry("with restore-from: empty", restoreFrom("empty")),
		Entry("with a path in restore-from", restoreFrom(foreignPath)),
		Entry("with an initialSavepointPath", startFrom(foreignPath)),
	)

	It("starts from the path that holdfast recover names, which a copy in Git does not repeat", func(ctx SpecContext) {
		w := withStorageSearch(ctx).storage.putForeignSavepoint().storage.setUnreadable(true)
		w.untilReason(api.ReasonStorageUnreadable)
		recovery := Annotate(api.AnnotationRecover, plan.NewRecovery(w.get(), api.Deployed{}, foreignPath).String())
		w.apply(recovery).untilCheckpointed()
		Expect(w.attempt().RestoredFrom).To(Equal(foreignPath))
		w.again(recovery).skipAhead(time.Hour).expectReason(api.ReasonStorageUnreadable)
	})

	It("is not let through by another value than its UID", func(ctx SpecContext) {
		w := withStorageSearch(ctx, Annotate(api.AnnotationSkipLookup, "true")).storage.setUnreadable(true)
		w.skipAhead(time.Hour).expectReason(api.ReasonStorageUnreadable)
	})

	It("needs a path in place of latest, if only storage knows which that is", func(ctx SpecContext) {
		w := searching(ctx, noHA).forCheckpoints(10)
		w.again(restoreFrom("latest")).storage.setUnreadable(true)
		w.apply(untilSkipAdvised(w))
		w.For(20 * time.Second).expectReason(api.ReasonStorageUnreadable)
		Expect(w.ready().Message).To(ContainSubstring(api.AnnotationRestoreFrom + " to a path"))
		w.apply(restoreFrom(w.storage.newest().Path))
		w.untilRestarted().expectContinuous()
	})

	It("takes HA data for the latest only when it is told to, "+
		"since storage may have newer state", func(ctx SpecContext) {
		w := searching(ctx).apply(func(fd *api.FlinkDeployment) { fd.Finalizers = nil })
		w.delete(&api.FlinkDeployment{}, Key.Name).Wait(8*time.Second, "for the deletion to end").
			storage.setUnreadable(true)
		Expect(w.Client.Create(ctx, Counter(restoreFrom("latest")))).To(Succeed())
		skip := untilSkipAdvised(w)
		Expect(w.ready().Message).To(ContainSubstring("To start from HA data"))
		w.apply(skip).untilRestarted().expectContinuous()
	})

	It("holds a session job, which then starts as advised", func(ctx SpecContext) {
		s := newSession(ctx).submit()
		s.storage.setUnreadable(true)
		s.untilJobReason(api.ReasonStorageUnreadable).skipAhead(time.Hour)
		Expect(s.job.Attempts()).To(BeEmpty())
		s.change(advisedSkip(s.jobReady().Message, "flinksessionjob/orders"))
		s.untilJobCheckpointed()
	})

	It("warns of a skipped storage search, even if the reconciler dies as it records that", func(ctx SpecContext) {
		w := withStorageSearch(ctx).storage.setUnreadable(true)
		w.apply(untilSkipAdvised(w))
		w.Wire.Around = func(c Call, send func() error) error {
			if err := send(); err != nil || c.String() != "patch status" || !w.get().Status.Lookup.Done {
				return err
			}
			w.Wire.Around = nil
			return ErrInjected
		}
		Expect(w.untilCheckpointed().events.warnings()).To(ContainElement(HavePrefix("Warning LookupSkipped")))
	})
})
