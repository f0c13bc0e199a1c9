package storage_test

import (
	"encoding/binary"
	"os"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

var _ = Describe("A search", func() {
	var v volume
	BeforeEach(func() { v = newVolume() })
	search := func() lookup.Answer { return ask(lookup.Query{Search: new(v.search())}) }

	It("finds nothing where there is no folder", func() {
		Expect(search()).To(BeZero())
	})

	It("finds the checkpoint with the highest id", func() {
		v.snapshot(folder+"/chk-9", 9, minute(1))
		v.snapshot(folder+"/chk-10", 10, minute(2))
		v.snapshot("savepoints/savepoint-a1b2c3-ffffffffffff", 8, minute(0))
		Expect(search()).To(Equal(lookup.Answer{Checkpointed: true, Newest: &v1beta1.RestorePoint{
			Path: v.reported(folder + "/chk-10"), Kind: v1beta1.RestorePointCheckpoint, JobID: job, CheckpointID: 10,
			Time: metav1.NewTime(minute(2)),
		}}))
	})

	It("takes a savepoint's id from its metadata", func() {
		v.snapshot("savepoints/savepoint-a1b2c3-000000000000", 12, minute(2))
		v.snapshot("savepoints/savepoint-a1b2c3-ffffffffffff", 11, minute(1))
		Expect(search()).To(Equal(lookup.Answer{Newest: &v1beta1.RestorePoint{
			Path: v.reported("savepoints/savepoint-a1b2c3-000000000000"), Kind: v1beta1.RestorePointSavepoint,
			JobID: job, CheckpointID: 12, Time: metav1.NewTime(minute(2)),
		}}))
	})

	It("passes over what is not a snapshot of the job", func() {
		v.snapshot(folder+"/chk-1", 1, minute(1))
		for _, name := range []string{
			folder + "/chk-7.bak", folder + "/shared/chk-7", folder + "/taskowned",
			"checkpoints/" + string(otherJob) + "/chk-7",
			"savepoints/savepoint-ffeedd-000000000000",
		} {
			v.snapshot(name, 7, minute(2))
		}
		v.write("savepoints/savepoint-a1b2c3-000000000000.tar", []byte("an archive"))
		v.write(folder+"/chk-8/._metadata.inprogress.0c1f", recorded("checkpoint-1.20"))
		Expect(search()).To(HaveField("Newest.CheckpointID", BeEquivalentTo(1)))
	})

	DescribeTable("reports a lower id that was written later",
		func(name string, written int, mixed bool) {
			v.snapshot(folder+"/chk-20", 20, minute(5))
			v.snapshot(name, 3, minute(written))
			Expect(search()).To(And(HaveField("Mixed", mixed), HaveField("Newest.CheckpointID", BeEquivalentTo(20))))
		},
		Entry("of a checkpoint", folder+"/chk-3", 6, true),
		Entry("but not at the same time, which coarse clocks give", folder+"/chk-3", 5, false),
		Entry("and not of a savepoint", "savepoints/savepoint-a1b2c3-000000000000", 6, false),
	)

	DescribeTable("accepts Flink's metadata only whole",
		func(name string) {
			whole := recorded(name)
			v.write(folder+"/chk-1/_metadata", whole)
			Expect(search()).To(HaveField("Newest.CheckpointID", BeEquivalentTo(binary.BigEndian.Uint64(whole[8:]))))

			for _, size := range []int{
				len(whole) - 1, len(whole) - 20, len(whole) - 500, len(whole) / 2, 17, 16, 4, 0,
			} {
				Expect(os.Truncate(v.path(folder+"/chk-1/_metadata"), int64(size))).To(Succeed())
				Expect(search()).To(BeZero(), "cut to %d bytes", size)
			}
		},
		EntryDescription("%s"),
		Entry(nil, "checkpoint-1.20"), Entry(nil, "savepoint-1.20"), Entry(nil, "checkpoint-2.1"),
	)

	DescribeTable("judges other metadata",
		func(start, rest string, counts bool) {
			v.write(folder+"/chk-5/_metadata",
				slices.Concat([]byte(start), binary.BigEndian.AppendUint64(nil, 5), []byte(rest)))
			Expect(search()).To(And(HaveField("Error", ""), HaveField("Checkpointed", counts)))
		},
		Entry("from before there was a trailer", "I`g-\x00\x00\x00\x03", "state", true),
		Entry("from a later Flink", "I`g-\x00\x00\x00\x07", "state", true),
		Entry("with no properties", "I`g-\x00\x00\x00\x04", "state\xac\xed\x00\x05p", true),
		Entry("that is cut after a word in the state", "I`g-\x00\x00\x00\x04", "statet\x00\x04NONE", false),
		Entry("with another magic number", "PK\x03\x04\x00\x00\x00\x03", "state", false),
	)

	It("takes a path as it is written, with nothing unescaped", func() {
		v.snapshot("a b%20#?/chk-1", 1, minute(1))
		q := lookup.Search{JobID: job, Folders: []string{"FILE:" + string(v) + "//a b%20#?/"}}
		Expect(ask(lookup.Query{Search: &q})).To(HaveField("Newest.Path", v.reported("a b%20#?/chk-1")))
	})

	It("fails, and does not settle for an older checkpoint, if a newer one cannot be read", func() {
		v.snapshot(folder+"/chk-1", 1, minute(1))
		Expect(os.Symlink("chk-2", v.path(folder+"/chk-2"))).To(Succeed())
		Expect(search()).To(failWith("chk-2/_metadata"))
	})

	It("fails if a folder cannot be listed", func() {
		v.snapshot(folder+"/chk-1", 1, minute(1))
		v.write("savepoints", nil)
		Expect(search()).To(failWith("listing " + v.reported("savepoints")))
	})

	DescribeTable("refuses",
		func(id v1beta1.JobID, path, words string) {
			answer := ask(lookup.Query{Search: &lookup.Search{JobID: id, Folders: []string{path}}})
			Expect(answer).To(failWith(words))
			Expect(answer.Error).NotTo(ContainSubstring("hunter"))
		},
		Entry("a bad job id", v1beta1.JobID("a1"), "file:///a", "job id"),
		Entry("a password in a path that only Flink can read", job, "hdfs://me:hunter2@nn/a", "password"),
		Entry("a relative path", job, "file:a", "absolute"),
		Entry("a local path with a host", job, "file://data/a", "file:///"),
		Entry("a path with no bucket", job, "s3:///a", "no bucket"),
		Entry("a password in a path", job, "s3://me:hunter2@state/a", "password"),
		Entry("one with a slash in it", job, "s3://me:hunter/2@state/a", "password"),
	)
})

var _ = Describe("A savepoint that the job ran on from", func() {
	const running, stop = "savepoints/savepoint-a1b2c3-000000000000", "savepoints/savepoint-a1b2c3-111111111111"
	var v volume
	BeforeEach(func() {
		v = newVolume()
		v.savepoint(running, 6, "NONE")
	})
	search := func() *v1beta1.RestorePoint { return ask(lookup.Query{Search: new(v.search())}).Newest }
	at := func(name string, whileRunning bool) OmegaMatcher {
		return And(HaveField("Path", v.reported(name)), HaveField("WhileRunning", whileRunning))
	}

	It("is passed over for the checkpoint before it", func() {
		v.snapshot(folder+"/chk-5", 5, minute(5))
		Expect(search()).To(at(folder+"/chk-5", false))
	})

	DescribeTable("is unlike one that it stopped with", func(action string) {
		v.snapshot(folder+"/chk-5", 5, minute(5))
		v.savepoint(stop, 7, action)
		Expect(search()).To(at(stop, false))
	}, Entry(nil, "SUSPEND"), Entry(nil, "TERMINATE"))

	It("is returned as such if there is no checkpoint, and hides an older stop", func() {
		v.savepoint(stop, 3, "SUSPEND")
		Expect(search()).To(at(running, true))
	})

	It("is what one of Flink 1.15 is taken for, unless the job was asked to stop", func() {
		v.snapshot(folder+"/chk-5", 5, minute(0))
		v.write(stop+"/_metadata",
			slices.Concat([]byte("I`g-\x00\x00\x00\x03"), binary.BigEndian.AppendUint64(nil, 7), []byte("state")))
		q := v.search()
		Expect(ask(lookup.Query{Search: &q}).Newest).To(at(folder+"/chk-5", false))
		q.Stopping = true
		Expect(ask(lookup.Query{Search: &q}).Newest).To(at(stop, false))
	})

	DescribeTable("is returned in place of the base only if checkpoints may have been lost",
		func(keeps bool, want string) {
			v.savepoint("base", 2, "SUSPEND")
			r := recordOf(v.search())
			r.Base, r.KeepsCheckpoints = &v1beta1.RestorePoint{Path: v.reported("base"), JobID: otherJob}, keeps
			Expect(v.record(r)).To(BeZero())
			Expect(ask(lookup.Query{History: v.history()}).Prior.Newest).To(at(want, !keeps))
		}, Entry(nil, true, "base"), Entry(nil, false, running))

	DescribeTable("is known by a check of its path", func(suffix string) {
		Expect(ask(lookup.Query{Check: v.uri(running) + suffix}).Named).To(at(running, true))
	}, Entry(nil, ""), Entry(nil, "/"), Entry(nil, "/_metadata"))

	It("is not found by a check of another path, which is no error", func() {
		Expect(ask(lookup.Query{Check: v.uri("savepoints")})).To(BeZero())
		Expect(ask(lookup.Query{Check: v.uri(running + "0")})).To(BeZero())
		Expect(ask(lookup.Query{Check: "s3://state/" + running})).To(failWith("no object store"))
	})
})

var _ = DescribeTable("A job whose id begins like those of other jobs", func(id v1beta1.JobID) {
	v, name := newVolume(), "/savepoint-"+string(id[:6])+"-0123456789ab"
	checkpoints, own := "checkpoints/"+string(id), "savepoints/shop/orders/"+string(id)
	q := lookup.Search{
		JobID: id, Folders: []string{v.uri(checkpoints)}, SavepointDirs: []string{v.uri("savepoints"), v.uri(own)},
	}
	Expect(v.record(recordOf(q))).To(BeZero())
	found := func() []any {
		return []any{ask(lookup.Query{Search: &q}), ask(lookup.Query{History: v.history()}).Prior}
	}

	By("taking no savepoint from a folder that jobs share")
	v.snapshot(checkpoints+"/chk-5", 5, minute(5))
	v.savepoint("savepoints"+name, 9, "SUSPEND")
	Expect(found()).To(HaveEach(HaveField("Newest.Path", v.reported(checkpoints+"/chk-5"))))

	By("taking one from its own folder")
	v.savepoint(own+name, 6, "SUSPEND")
	Expect(found()).To(HaveEach(HaveField("Newest.Path", v.reported(own+name))))
},
	Entry("from a positive hash", v1beta1.JobID("000000006e6b13320000000000000000")),
	Entry("from a negative hash", v1beta1.JobID("ffffffffc3df62e50000000000000000")),
	Entry("because it is all zeros", v1beta1.JobID("00000000000000000000000000000000")),
)
