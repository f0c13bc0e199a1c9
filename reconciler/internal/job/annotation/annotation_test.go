package annotation_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

const path, otherPath = "s3://state/savepoints/one", "s3://state/savepoints/two"

// job returns a running job whose status has not been lost.
func job(edits ...jobtest.Edit) view.Job {
	j := jobtest.Running()
	j.Resource.CommonStatus().Deployed = &v1beta1.Deployed{}
	return jobtest.With(j, edits...)
}

func restoreFrom(value string) jobtest.Edit {
	return jobtest.Annotated(v1beta1.AnnotationRestoreFrom, value)
}

func used(value string) jobtest.Edit { return func(j *view.Job) { j.Record.SpendRestore(value) } }

func statusLost(j *view.Job) { j.Resource.CommonStatus().Deployed = nil }

func tracked(j *view.Job) { j.Record, _ = annotation.TrackRestoreFrom(*j) }

func restoring(phase v1beta1.Phase) jobtest.Edit {
	return func(j *view.Job) {
		j.Record.Operation = v1beta1.Operation{Type: v1beta1.OperationRestore, RestoreFrom: path}
		j.Record.Enter(phase)
	}
}

var _ = Describe("restore-from", func() {
	DescribeTable("is pending",
		func(want string, edits ...jobtest.Edit) {
			_, from, _, err := annotation.PendingRestore(job(edits...))
			Expect(err).NotTo(HaveOccurred())
			Expect(from).To(BeEquivalentTo(want))
		},
		Entry("with a new value", path, restoreFrom(path)),
		Entry("not with a spent value", "", used(path), restoreFrom(path)),
		Entry("not with a spent path that was removed and set again", "", used(path), tracked, restoreFrom(path)),
		Entry("with latest that was removed and set again", "latest", used("latest"), tracked, restoreFrom("latest")),
		Entry("not with a path that may have acted before the status was lost", "", restoreFrom(path), statusLost),
		Entry("with latest after the status was lost", "latest", restoreFrom("latest"), statusLost),
		Entry("not if it is removed before the stop", "", restoring(v1beta1.PhasePending)),
		Entry("if it is removed after the stop", path, restoring(v1beta1.PhaseStopped)),
		Entry("not after it was dropped", "", restoreFrom(path), restoring(v1beta1.PhaseStopped), func(j *view.Job) {
			j.Record, _ = annotation.DropRestore(*j, view.Target{Change: plan.Change{RestoreFrom: path}})
		}),
		Entry("not after an adoption", "", restoreFrom(path), func(j *view.Job) {
			j.Record, _ = annotation.SpendOnAdoption(*j)
		}),
	)

	It("spends a value that has stopped the job, when it is replaced", func() {
		rec, from, _, _ := annotation.PendingRestore(job(restoring(v1beta1.PhaseStopped), restoreFrom(otherPath)))
		Expect(from).To(BeEquivalentTo(otherPath))
		Expect(rec.Deployed.SpentRestores).To(ConsistOf(path))
	})

	It("says once that a value is spent", func() {
		j := job(used(path), tracked, restoreFrom(path))
		rec, events := annotation.TrackRestoreFrom(j)
		Expect(events).To(ConsistOf(HaveField("Reason", outcome.EventAnnotationSpent)))
		_, events = annotation.TrackRestoreFrom(j.With(rec))
		Expect(events).To(BeEmpty())
	})

	DescribeTable("after the history of an earlier resource is read",
		func(written, inHistory, want string) {
			t := view.Target{Change: plan.Change{RestoreFrom: plan.RestoreFrom(written)}}
			_, t = annotation.SpendFromHistory(job(restoreFrom(written)), t, inHistory)
			Expect(t.RestoreFrom).To(BeEquivalentTo(want))
		},
		Entry("a value that it acted on is spent", path, path, ""),
		Entry("another value still acts", otherPath, path, otherPath),
		Entry("latest still acts", "latest", "latest", "latest"),
	)
})

var _ = Describe("abort", func() {
	abort := func(value string) jobtest.Edit { return jobtest.Annotated(v1beta1.AnnotationAbort, value) }
	taken := func(j *view.Job) { j.Record, _, _ = annotation.Take(*j, spent.Abort) }

	DescribeTable("acts",
		func(want bool, wantEvents int, edits ...jobtest.Edit) {
			_, isNew, events := annotation.Take(job(edits...), spent.Abort)
			Expect(isNew).To(Equal(want))
			Expect(events).To(HaveLen(wantEvents))
		},
		Entry("on a new value", true, 0, abort("1")),
		Entry("not twice", false, 0, abort("1"), taken),
		Entry("not on an earlier value, and says so", false, 1, abort("1"), taken, abort("2"), taken, abort("1")),
	)

	DescribeTable("ends an operation",
		func(phase, want v1beta1.Phase) {
			rec := annotation.AbortStop(job(restoring(phase)).Record)
			Expect(rec.Phase()).To(Equal(want))
			Expect(rec.Run.StopAborted).To(Equal(want == record.Steady))
		},
		Entry("that waits for its savepoint", v1beta1.PhaseSavepointing, record.Steady),
		Entry("but not one that removes the cluster", v1beta1.PhaseTearingDown, v1beta1.PhaseTearingDown),
	)
})

var _ = Describe("assume-stopped", func() {
	set := func(value string) jobtest.Edit { return jobtest.Annotated(v1beta1.AnnotationAssumeStopped, value) }
	taken := func(j *view.Job) { j.Record, _, _ = annotation.AssumeStopped(*j) }
	pod := func(o view.Object) jobtest.Edit {
		o.Name = "pod"
		return func(j *view.Job) { j.Seen.Cluster.Pods = []view.Pod{{Object: o}} }
	}
	ours := pod(view.Object{UID: "first", Ours: true})

	DescribeTable("covers",
		func(want int, edits ...jobtest.Edit) {
			_, pods, _ := annotation.AssumeStopped(job(edits...))
			Expect(pods).To(HaveLen(want))
		},
		Entry("a pod by its name", 1, ours, set("other, pod")),
		Entry("a pod by its UID", 1, ours, set("first")),
		Entry("a terminating pod by true", 1, pod(view.Object{Ours: true, Terminating: true}), set("true")),
		Entry("no other pod by true", 0, ours, set("true")),
		Entry("no pod of another owner", 0, pod(view.Object{}), set("pod")),
		Entry("the same pod until it has gone", 1, ours, set("pod"), taken),
		Entry("no later pod of that name", 0, ours, set("pod"), taken, pod(view.Object{UID: "second", Ours: true})),
	)
})
