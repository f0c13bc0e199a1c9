package bluegreen_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/bluegreen"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var _ = Describe("The old side", func() {
	// proven returns an app whose new side has a status that says all is well.
	proven := func() *app {
		a := switching()
		a.shows(api.Green, api.JobRunning, checkpointed)
		return a
	}
	retiring := func() *app {
		a := proven()
		a.store(bluegreen.Next(a.Situation))
		Expect(a.last.Status.Switch.Phase).To(Equal(api.SwitchRetiring))
		return a
	}
	faults := []TableEntry{
		Entry("has failed", func(r *view.Report) { r.Job.State = api.JobFailed }),
		Entry("is restarting", func(r *view.Report) { r.Job.State = api.JobRestarting }),
		Entry("has restarted since its checkpoint", func(r *view.Report) { r.Job.Modified++ }),
		Entry("has failed a checkpoint", func(r *view.Report) {
			r.Checkpoints.LastFailed = &flink.FailedSnapshot{FailedAt: r.Job.Modified + 1}
		}),
		Entry("is gone", func(r *view.Report) { r.Job = nil }),
		Entry("cannot be asked about", func(r *view.Report) { *r = view.Report{Err: errors.New("no answer")} }),
	}

	DescribeTable("is kept, and the switch aborted in the end, if the new job", func(fault func(*view.Report)) {
		a := proven()
		fault(a.NewSide)
		Expect(a.settle()).To(Equal(unproven))
		Expect(a.after(11 * time.Minute)).To(Equal(aborted))
	}, faults)

	DescribeTable("is active again, until the new job recovers, if just before its deletion that job",
		func(fault func(*view.Report)) {
			a := retiring()
			fault(a.NewSide)
			Expect(a.settle()).To(Equal(unproven))
			before := switching().Resource.Status
			Expect(a.last.Status).
				To(And(HaveField("Deployed", before.Deployed),
					HaveField("LastReconciledSpec", before.LastReconciledSpec)))
			a.shows(api.Green, api.JobRunning, checkpointed)
			Expect(a.settle()).To(Equal(switched))
		}, faults)

	It("is deleted before the new side takes the role that writes the history", func() {
		a := retiring()
		for a.Sides[api.Blue] != nil {
			Expect(a.Sides[api.Green].Annotations).To(HaveKeyWithValue(api.AnnotationRole, string(api.RoleStandby)))
			a.store(bluegreen.Next(a.Situation))
			a.carryOut()
		}
		a.settle()
		Expect(a.Sides[api.Green].Annotations).To(HaveKeyWithValue(api.AnnotationRole, string(api.RoleActive)))
	})

	It("is kept if the new side is deleted first", func() {
		a := retiring()
		delete(a.Sides, api.Green)
		Expect(a.settle()).To(Equal(unproven))
	})

	It("is kept by a status that does not say what to go back to", func() {
		a := retiring()
		a.Resource.Status.Switch.From = nil
		a.NewSide.Job.State = api.JobFailed
		Expect(a.settle()).To(Equal("GREEN UpgradeBlocked: blue green"))
		delete(a.Sides, api.Blue)
		Expect(a.settle()).To(HaveSuffix(": green"))
	})
})
