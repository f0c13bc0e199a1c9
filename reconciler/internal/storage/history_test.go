package storage_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

var _ = Describe("A history", func() {
	const thirdJob v1beta1.JobID = "cccccccccccccccccccccccccccccccc"
	var (
		v     volume
		query lookup.ReadHistory
	)
	BeforeEach(func() {
		v = newVolume()
		query = *v.history()
		query.Namesakes = []string{"orders.sessionjob"}
	})
	runOf := func(id v1beta1.JobID, at int) history.Record {
		r := recordOf(lookup.Search{JobID: id, Folders: []string{v.uri("checkpoints/" + string(id))}})
		r.Time = metav1.NewTime(minute(at))
		return r
	}
	// byPlugin writes a record as the plugin does.
	byPlugin := func(r history.Record, data []byte) {
		place := lookup.Place{CheckpointDir: "checkpoints", Namespace: r.Namespace, Name: r.Name}
		v.write(place.File(lookup.PluginEntry(r.Time.Time, "run")), data)
	}
	add := func(r history.Record) { byPlugin(r, r.Encode()) }
	byHelper := func(r history.Record, now int, dir, movedFrom string) {
		GinkgoHelper()
		entry := lookup.HelperEntry(r.Time.Time, minute(now), "pod")
		Expect(ask(lookup.Query{Write: &lookup.Write{CheckpointDir: dir, Entry: entry, Record: r,
			MovedFrom: movedFrom}})).
			To(BeZero())
	}
	// mark writes the file of the first release, as that did.
	mark := func(id v1beta1.JobID, at int) {
		GinkgoHelper()
		const file = "checkpoints/_holdfast/shop/orders.json"
		v.write(file, []byte(`{"version": 1, "namespace": "shop", "name": "orders", "jobId": "`+string(id)+
			`", "folders": ["`+v.uri("checkpoints/"+string(id))+`"], "spentRestore": "empty"}`))
		Expect(os.Chtimes(v.path(file), minute(at), minute(at))).To(Succeed())
	}
	checkpoint := func(id v1beta1.JobID, at int) { v.snapshot("checkpoints/"+string(id)+"/chk-1", 1, minute(at)) }
	read := func() *lookup.Prior {
		GinkgoHelper()
		answer := ask(lookup.Query{History: &query})
		Expect(answer.Error).To(BeEmpty())
		return answer.Prior
	}
	leadsTo := func(id v1beta1.JobID) OmegaMatcher { return And(HaveField("JobID", id), HaveField("Newest.JobID", id)) }

	It("is at paths that later releases have to read", func() {
		place := lookup.Place{CheckpointDir: "s3://state/a/", Namespace: "shop", Name: "orders"}
		Expect(place.File(lookup.PluginEntry(minute(5), "run"))).
			To(Equal("s3://state/a/_holdfast/shop/orders.runs/20260101T000500Z-run/record.json"))
		Expect(lookup.HelperEntry(minute(5), minute(6), "pod")).To(Equal("20260101T000500Z.20260101T000600Z-pod"))
	})

	It("ends with its latest run, even if that began empty and has no checkpoint yet", func() {
		add(runOf(job, 1))
		checkpoint(job, 2)
		add(runOf(otherJob, 3))
		Expect(read()).To(And(HaveField("JobID", otherJob), HaveField("Newest", BeNil())))
	})

	It("passes over a start from a named path, until that has a snapshot", func() {
		add(runOf(job, 1))
		checkpoint(job, 2)
		named := runOf(otherJob, 3)
		named.Base, named.Tentative = &v1beta1.RestorePoint{Path: v.uri("typo")}, true
		add(named)
		Expect(read()).To(leadsTo(job))
		checkpoint(otherJob, 4)
		Expect(read()).To(leadsTo(otherJob))
	})

	It("takes the last record of a run, and not a later one of an earlier run", func() {
		stopped := runOf(otherJob, 3)
		add(stopped)
		stopped.Base = &v1beta1.RestorePoint{Path: v.reported("elsewhere/savepoint"), JobID: otherJob}
		byHelper(stopped, 3, v.uri("checkpoints"), "")
		byHelper(runOf(job, 1), 9, v.uri("checkpoints"), "")
		Expect(read()).To(HaveField("Newest.Path", stopped.Base.Path))
	})

	It("never gives a base that the job has gone past", func() {
		finished := runOf(job, 1)
		finished.Base, finished.PastBase = &v1beta1.RestorePoint{Path: v.reported("old"), JobID: otherJob}, true
		add(finished)
		Expect(read()).To(And(HaveField("Newest", BeNil()), HaveField("NotFound", true)))
	})

	It("goes on in the folder that the job has moved to, and back", func() {
		add(runOf(job, 1))
		byHelper(runOf(otherJob, 2), 2, v.uri("moved"), v.uri("checkpoints"))
		byHelper(runOf(thirdJob, 3), 3, v.uri("moved"), "")
		Expect(read()).To(HaveField("JobID", thirdJob))

		byHelper(runOf(job, 4), 4, v.uri("checkpoints"), v.uri("moved"))
		query.CheckpointDirs = []string{v.uri("moved")}
		Expect(read()).To(HaveField("JobID", job))
	})

	It("is written though the folder that the job has left cannot be", func() {
		byHelper(runOf(job, 1), 1, v.uri("checkpoints"), "s3://gone/checkpoints")
		Expect(read()).To(HaveField("JobID", job))
	})

	DescribeTable("is compared with the marker of the first release",
		func(marked v1beta1.JobID, at int, want v1beta1.JobID, spent string) {
			add(runOf(otherJob, 2))
			mark(marked, at)
			Expect(read()).To(And(HaveField("JobID", want), HaveField("SpentRestore", spent)))
		},
		Entry("which counts if it was written after the last run began", job, 3, job, "empty"),
		Entry("and not if before", job, 1, otherJob, ""),
		Entry("or if it is of the same job", otherJob, 3, otherJob, ""),
	)

	It("goes past a marker whose job it has, though a copy of the storage has made that new", func() {
		add(runOf(job, 1))
		add(runOf(otherJob, 2))
		mark(job, 9)
		Expect(read()).To(HaveField("JobID", otherJob))
	})

	It("may be only that marker", func() {
		mark(job, 1)
		checkpoint(job, 2)
		Expect(read()).To(leadsTo(job))
	})

	DescribeTable("is compared with a deleted resource's last status", func(at int, want v1beta1.JobID) {
		add(runOf(job, 2))
		query.Left = []history.Record{runOf(otherJob, at)}
		Expect(read()).To(HaveField("JobID", want))
	}, Entry("which counts if it is as late", 2, otherJob), Entry("and not if that was a stale copy", 1, job))

	Describe("of another kind of resource", func() {
		BeforeEach(func() {
			namesake := runOf(otherJob, 1)
			namesake.Name = "orders.sessionjob"
			add(namesake)
			checkpoint(otherJob, 5)
		})

		It("counts if it alone has state", func() { Expect(read()).To(leadsTo(otherJob)) })

		It("does not count once this kind has gone further", func() {
			add(runOf(job, 6))
			checkpoint(job, 7)
			Expect(read()).To(And(leadsTo(job), HaveField("Rival", BeNil())))
		})

		It("is named beside this kind's if it has gone further", func() {
			add(runOf(job, 2))
			checkpoint(job, 3)
			Expect(read()).To(And(leadsTo(job), HaveField("Rival.JobID", otherJob)))
		})
	})

	It("passes over a record that was never finished, and not over one that is damaged", func() {
		add(runOf(job, 1))
		byPlugin(runOf(otherJob, 2), nil)
		Expect(read()).To(HaveField("JobID", job))
		byPlugin(runOf(otherJob, 2), []byte("{"))
		Expect(ask(lookup.Query{History: &query})).To(failWith("record.json cannot be used: it is damaged"))
	})

	It("is read in the same query as a search", func() {
		add(runOf(otherJob, 2))
		checkpoint(job, 1)
		Expect(ask(lookup.Query{History: &query, Search: new(v.search())})).
			To(And(HaveField("Newest.JobID", job), HaveField("Prior.JobID", otherJob)))
	})

	It("is not read under a name that is a path", func() {
		query.Name = strings.Repeat("../", 3) + "orders"
		Expect(ask(lookup.Query{History: &query})).To(failWith("name of a resource"))
	})
})
