package driver_test

import (
	"errors"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

func TestDriver(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Driver")
}

// none is the reason of an outcome that holds nothing.
const none v1beta1.Reason = ""

func application(edits ...jobtest.Edit) view.Job { return jobtest.With(jobtest.Running(), edits...) }

func sessionJob(edits ...jobtest.Edit) view.Job { return jobtest.With(jobtest.SessionJob(), edits...) }

func sessionCluster(edits ...jobtest.Edit) view.Job {
	return jobtest.With(jobtest.Running(spectest.Session), edits...)
}

func silent(j *view.Job) { j.Seen.Flink = &view.Report{Err: errors.New("timed out")} }

func inPhase(phase v1beta1.Phase) jobtest.Edit {
	return func(j *view.Job) {
		j.Record.Enter(phase)
		*j = jobtest.Stored(*j)
	}
}

func isA(kind action.Action) OmegaMatcher { return BeAssignableToTypeOf(kind) }

var _ = DescribeTable("the kind of a job",
	func(build func(...jobtest.Edit) view.Job, runsJob bool) {
		j := build()
		d := driver.Of(j.Subject)

		Expect(driver.For(j.Resource, j.Record.Spec)).To(Equal(d))
		Expect(d.Traits().RunsJob).To(Equal(runsJob))
		Expect(d.Working(j)).To(BeTrue())
	},
	Entry("is an application", application, true),
	Entry("is a session cluster", sessionCluster, false),
	Entry("is a session job", sessionJob, true),
)
