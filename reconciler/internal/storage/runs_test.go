package storage_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var _ = Describe("The records of a job's runs", func() {
	const thirdJob v1beta1.JobID = "cccccccccccccccccccccccccccccccc"
	var (
		v     volume
		place lookup.Place
	)
	BeforeEach(func() {
		v = newVolume()
		place = lookup.Place{CheckpointDir: v.uri("checkpoints"), Namespace: "shop", Name: "orders"}
	})
	runOf := func(id v1beta1.JobID, at int) lookup.RunRecord {
		r := lookup.RunRecord{RunID: string(id), StartedAt: minute(at)}
		r.Place, r.JobID = place, id
		r.Folders = []string{r.CheckpointFolder()}
		return r
	}
	put := func(name string, data []byte, at int) {
		GinkgoHelper()
		v.write(name, data)
		Expect(os.Chtimes(v.path(name), minute(at), minute(at))).To(Succeed())
	}
	fileOf := func(r lookup.RunRecord) string { return strings.TrimPrefix(r.Path(), v.uri("")+"/") }
	record := func(id v1beta1.JobID, at int) { put(fileOf(runOf(id, at)), runOf(id, at).Stored().Encode(), at) }
	mark := func(id v1beta1.JobID, at int) {
		put("checkpoints/"+place.MarkerFile(), runOf(id, at).Stored().Encode(), at)
	}
	checkpoint := func(id v1beta1.JobID) { v.snapshot("checkpoints/"+string(id)+"/chk-1", 1, minute(30)) }
	read := func() lookup.Answer { return ask(lookup.Query{ReadMarker: &lookup.ReadMarker{Place: place}}) }

	It("are at a path that later releases have to read", func() {
		Expect(fileOf(runOf(job, 5))).
			To(Equal("checkpoints/_holdfast/shop/orders.runs/20260101T000500Z-" + string(job) + "/start.json"))
	})

	It("lead to the newest run that has a snapshot, past the marker", func() {
		mark(job, 1)
		checkpoint(job)
		record(otherJob, 2)
		checkpoint(otherJob)
		record(thirdJob, 3)
		Expect(read()).To(And(HaveField("JobID", otherJob), HaveField("Newest.JobID", otherJob)))
	})

	It("leave the marker its say if no later run has a snapshot", func() {
		mark(job, 1)
		record(otherJob, 2)
		Expect(read()).To(HaveField("JobID", job))
	})

	It("lead to the savepoint that the last run began at, in a folder that the marker does not know", func() {
		mark(job, 1)
		run := runOf(otherJob, 2)
		run.Base = &v1beta1.RestorePoint{Path: v.reported("elsewhere/savepoint"), JobID: job}
		put(fileOf(run), run.Stored().Encode(), 2)
		Expect(read()).To(HaveField("Newest.Path", run.Base.Path))
	})

	It("give way to a marker that was written after them", func() {
		record(job, 1)
		checkpoint(job)
		mark(otherJob, 2)
		Expect(read()).To(HaveField("JobID", otherJob))
	})

	It("name the newest run where there is no marker and no snapshot", func() {
		record(job, 1)
		record(otherJob, 2)
		Expect(read()).To(Equal(lookup.Answer{JobID: otherJob}))
	})

	It("pass over one that was never finished, and not over one that is damaged", func() {
		record(job, 1)
		put(fileOf(runOf(otherJob, 2)), nil, 2)
		Expect(read()).To(HaveField("JobID", job))
		put(fileOf(runOf(otherJob, 2)), []byte("{"), 2)
		Expect(read()).To(failWith("start.json cannot be used: it is damaged"))
	})
})
