package helperpod_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

type drafter struct{}

func (drafter) Draft(j view.Job, spec *settings.Resolved) (render.Cluster, error) {
	return render.Objects(render.Input{
		Owner: j.Resource, Spec: spec.Spec, Config: spec.Config, RunID: "draft", JobID: string(jobtest.JobID),
	})
}

func search(j view.Job, subject string) (view.Job, *lookup.Answer, action.Requests) {
	rec, answer, requests := helperpod.Lookup(j, helperpod.Query{
		Spec: j.Deployed, Drafter: drafter{}, Subject: []string{subject},
		Build: func(view.Job) lookup.Query { return lookup.Query{Check: "s3://state/savepoint"} },
	})
	return j.With(rec), answer, requests
}

// asked is a step that has made the request.
func asked(j *view.Job) { *j, _, _ = search(*j, "subject") }

func noSlot(j *view.Job) { j.Answers.HelperSlot = view.Denied }
func slot(j *view.Job)   { j.Answers.HelperSlot = view.Granted }

func after(d time.Duration) jobtest.Edit { return func(j *view.Job) { j.Now = j.Now.Add(d) } }

// podIs has the pod of the request exist.
func podIs(pod view.Helper) jobtest.Edit {
	return func(j *view.Job) {
		pod.Name = j.Record.Lookup.Pod
		j.Seen.Cluster.Helpers = []view.Helper{pod}
	}
}

func answered(answer lookup.Answer) jobtest.Edit {
	return podIs(view.Helper{Scheduled: true, Pulled: true, Ended: true, Message: answer.Encode()})
}

func job(edits ...jobtest.Edit) view.Job { return jobtest.With(jobtest.Running(), edits...) }

var _ = Describe("Lookup", func() {
	DescribeTable("asks for a pod",
		func(want bool, edits ...jobtest.Edit) {
			_, _, requests := search(job(edits...), "subject")
			Expect(requests.Pod != nil).To(Equal(want))
			Expect(requests.Helpers).To(Equal(action.Lookup))
		},
		Entry("for a new request", true),
		Entry("again if it has not appeared yet", true, asked, after(5*time.Second)),
		Entry("not without a slot", false, noSlot),
		Entry("not while it exists", false, asked, podIs(view.Helper{})),
		Entry("not right after a failure", false, asked, after(time.Minute), asked),
		Entry("after the back-off", true, asked, after(time.Minute), asked, after(10*time.Second)),
		Entry("not once it is answered", false, asked, answered(lookup.Answer{}), asked),
	)

	DescribeTable("fails an attempt, with no answer",
		func(cause string, edits ...jobtest.Edit) {
			j, answer, _ := search(jobtest.With(job(asked), edits...), "subject")
			Expect(answer).To(BeNil())
			Expect(j.Record.Lookup.Done).To(BeFalse())
			Expect(j.Record.Lookup.Failures.Count).To(BeEquivalentTo(1))
			Expect(j.Record.Lookup.Failures.LastCause).To(ContainSubstring(cause))
		},
		Entry("if the pod never appears", "could not be created", after(11*time.Second)),
		Entry("if the pod gets no node", "no node", podIs(view.Helper{}), after(91*time.Second)),
		Entry("if the pod runs too long", "did not finish", podIs(view.Helper{Scheduled: true}), after(5*time.Minute)),
		Entry("if storage cannot be read", "denied", answered(lookup.Answer{Error: "denied"})),
		Entry("if the pod leaves some other message", "did not finish",
			podIs(view.Helper{Scheduled: true, Pulled: true, Ended: true, Message: "panic"})),
	)

	It("returns an answer once", func() {
		j, answer, _ := search(job(asked, answered(lookup.Answer{Checkpointed: true})), "subject")
		Expect(answer).To(HaveField("Checkpointed", true))
		_, answer, _ = search(j, "subject")
		Expect(answer).To(BeNil())
	})

	It("does not take the answer to another subject", func() {
		j := job(asked, answered(lookup.Answer{}))
		j.NewID = "fedcba9876543210"
		_, answer, requests := search(j, "another")
		Expect(answer).To(BeNil())
		Expect(requests.Pod).NotTo(BeNil())
	})

	It("gives the API server's first refusal as the cause", func() {
		j, _, requests := search(job(), "subject")
		for _, cause := range []string{"first", "second"} {
			j.Record = helperpod.NoteRefusal(j.Record, action.CreateHelperPod{Forms: requests.Pod}, cause)
		}
		cause, lasting := helperpod.LookupFailure(j, j.Deployed)
		Expect(cause).To(Equal("first"))
		Expect(lasting).To(BeFalse())
	})
})

var _ = Describe("the time of a request", func() {
	DescribeTable("is overdue",
		func(want bool, edits ...jobtest.Edit) {
			j := job(edits...)
			Expect(helperpod.Overdue(j, j.Record.Lookup, j.Deployed)).To(Equal(want))
		},
		Entry("after the grace period", true, asked, after(5*time.Minute)),
		Entry("not while it waits for a slot", false, noSlot, asked, after(time.Hour)),
		Entry("not for having waited for one", false, noSlot, asked, after(time.Hour), slot, asked),
		Entry("not once it is answered", false, asked, answered(lookup.Answer{}), asked, after(time.Hour)),
	)

	It("does not count the wait for a slot toward a deletion", func() {
		j := job()
		j.Record.Operation = v1beta1.Operation{Type: v1beta1.OperationDelete, StartedAt: record.Stamp(j.Now)}
		j = jobtest.With(j, after(time.Minute), noSlot, asked, after(time.Hour), slot, asked)
		Expect(helperpod.DeletionAge(j)).To(Equal(time.Minute))
	})
})

var _ = Describe("ending requests", func() {
	It("keeps the pod of a request that goes on", func() {
		j := job(asked, podIs(view.Helper{}))
		rec, unused := helperpod.EndUnused(j, action.Requests{Helpers: action.Lookup})
		Expect(rec.Lookup).To(Equal(j.Record.Lookup))
		Expect(unused).To(BeEmpty())
	})

	It("removes the pod of any other", func() {
		rec, unused := helperpod.EndUnused(job(asked, podIs(view.Helper{})), action.Requests{Helpers: action.Preflight})
		Expect(rec.Lookup).To(BeZero())
		Expect(unused).To(HaveLen(1))
	})

	It("keeps only the answered requests through a pause", func() {
		j := job(asked, podIs(view.Helper{}))
		j.Record.PathCheck.Done = true
		rec, remove := helperpod.EndOpen(j)
		Expect(rec.Lookup).To(BeZero())
		Expect(rec.PathCheck.Done).To(BeTrue())
		Expect(remove).To(HaveField("Objects", HaveLen(1)))
	})
})

var _ = DescribeTable("UseOf",
	func(want helperpod.Use, edits ...jobtest.Edit) {
		j, _, requests := search(job(edits...), "subject")
		use, o := helperpod.UseOf(j, view.Target{}, requests, outcome.Waiting(v1beta1.ReasonSearching, "Searching"))
		Expect(use).To(Equal(want))
		Expect(strings.Contains(o.Message, "max-concurrent")).To(Equal(want.Blocked))
	},
	Entry("a new pod wants a slot", helperpod.Use{State: helperpod.Wanted, Priority: helperpod.Normal}),
	Entry("a pod that exists runs whatever the limit",
		helperpod.Use{State: helperpod.Running, Priority: helperpod.Normal}, asked, podIs(view.Helper{}), noSlot),
	Entry("a search without a slot is blocked",
		helperpod.Use{State: helperpod.Queued, Priority: helperpod.Normal, Blocked: true}, noSlot),
	Entry("a job that is down comes first", helperpod.Use{State: helperpod.Wanted, Priority: helperpod.Urgent},
		func(j *view.Job) { j.Record.Enter(v1beta1.PhaseStopped) }),
	Entry("a suspended job comes last", helperpod.Use{State: helperpod.Wanted, Priority: helperpod.Background},
		jobtest.Applied(spectest.Suspended)),
	Entry("an answered request needs nothing", helperpod.Use{}, asked, answered(lookup.Answer{})),
)
