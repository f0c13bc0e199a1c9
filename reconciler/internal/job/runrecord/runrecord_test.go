package runrecord_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

func TestRunRecord(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Run records")
}

func recorded(edits ...jobtest.Edit) view.Job {
	j := jobtest.Running()
	j.Image = "reconciler"
	j.Record = runrecord.Track(j)
	j.Record = runrecord.Written(j)
	return jobtest.With(j, edits...)
}

func fromPath(j *view.Job) {
	j.Record.Progress().Rebased(&v1beta1.RestorePoint{Path: "s3://me:hunter2@state/named"})
	j.Record.Progress().RunsFromBase()
	j.Record.Run.Ran, j.Record.State.EverRan = false, false
}

var _ = DescribeTable("A job needs another record",
	func(edit jobtest.Edit, needs bool) {
		j := recorded(edit)
		outdated := runrecord.Digest(j) != j.Record.History.Recorded
		Expect(outdated).To(Equal(needs))
	},
	Entry("not for a checkpoint", func(j *view.Job) { j.Record.State.Checkpoint.ID++ }, false),
	Entry("not for its deletion", func(j *view.Job) { j.Record.Operation.Type = v1beta1.OperationDelete }, false),
	Entry("if its code has moved its checkpoints", func(j *view.Job) { j.Record.State.CheckpointRoot = "s3://b" },
		true),
	Entry("if its state is gone", func(j *view.Job) { j.Record.State.Missing = true }, true),
	Entry("if it has spent a restore", func(j *view.Job) { j.Record.SpendRestore("empty") }, true),
)

var _ = Describe("A run's place in the history", func() {
	It("is that of its start, if it had none", func() {
		Expect(recorded().Record.History.Time).To(Equal(jobtest.Running().Record.Run.StartedAt))
	})

	It("is after the last that is known, whatever the clock says", func() {
		ahead := jobtest.Now.Add(time.Hour)
		j := recorded(func(j *view.Job) { j.Record.History.Time = record.Stamp(ahead) })
		Expect(runrecord.Begin(j).History).
			To(And(HaveField("Time.Time", BeTemporally(">", ahead)), HaveField("Recorded", "")))
	})

	It("stays for a start from HA data", func() {
		j := recorded(func(j *view.Job) { j.Record.Run.Source = v1beta1.SourceHAData })
		Expect(runrecord.Begin(j).History).To(Equal(j.Record.History))
	})
})

var _ = It("A record of a start from a named path is tentative, and has no password", func() {
	Expect(runrecord.Of(recorded(fromPath))).
		To(And(HaveField("Tentative", true), HaveField("Base.Path", Not(ContainSubstring("hunter2")))))
})
