package storage_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

var _ = Describe("A record", func() {
	const file = "checkpoints/_holdfast/shop/orders.runs/entry/record.json"
	var (
		v      volume
		record history.Record
	)
	BeforeEach(func() {
		v = newVolume()
		record = recordOf(v.search())
	})
	write := func() {
		GinkgoHelper()
		Expect(v.record(record)).To(BeZero())
	}
	answer := func(initial string) lookup.Answer {
		read := v.history()
		read.Namespace, read.Name, read.Initial = record.Namespace, record.Name, initial
		return ask(lookup.Query{History: read})
	}
	read := func(initial string) *lookup.Prior {
		GinkgoHelper()
		Expect(answer(initial).Error).To(BeEmpty())
		return answer(initial).Prior
	}

	It("is stored in a form that later releases have to read, and leaves no other file", func() {
		record.Folders, record.SavepointDirs = []string{"s3://state/a"}, []string{"s3://state/b"}
		record.Base, record.SpentRestore = &v1beta1.RestorePoint{Path: "s3://state/c", CheckpointID: 4}, "empty"
		record.Time, record.Image, record.SeeAlso = metav1.NewTime(minute(5)), "orders:1", "s3://state/d"
		record.PastBase, record.KeepsCheckpoints, record.Tentative = true, true, true
		write()
		Expect(os.ReadFile(v.path(file))).To(MatchJSON(`{
			"version": 1, "namespace": "shop", "name": "orders", "time": "2026-01-01T00:05:00Z", "image": "orders:1",
			"jobId": "` + string(job) + `", "folders": ["s3://state/a"], "savepointDirs": ["s3://state/b"],
			"base": {"path": "s3://state/c", "checkpointId": 4}, "pastBase": true, "keepsCheckpoints": true,
			"tentative": true, "seeAlso": "s3://state/d", "spentRestore": "empty"}`))
		Expect(os.ReadDir(filepath.Dir(v.path(file)))).To(HaveLen(1))
	})

	It("makes folders that whoever could write to the volume can write to", func() {
		Expect(os.Chmod(string(v), 0o777)).To(Succeed())
		owner := os.Getuid()
		if owner == 0 {
			owner = 9999
			Expect(os.Chown(string(v), owner, owner)).To(Succeed())
		}
		write()
		for _, name := range []string{"checkpoints", "checkpoints/_holdfast/shop"} {
			Expect(os.Stat(v.path(name))).To(And(
				HaveField("Mode()", fs.ModeDir|0o777),
				WithTransform(func(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) },
					Equal(owner)),
			))
		}
		Expect(os.Stat(v.path(file))).To(HaveField("Mode()", fs.FileMode(0o644)))
	})

	DescribeTable("is not written",
		func(spoil func(), words string) {
			spoil()
			Expect(v.record(record)).To(failWith(words))
			Expect(v.path(file)).NotTo(BeARegularFile())
		},
		Entry("under a name that is a path", func() { record.Name = "../shop/orders" }, "name of a resource"),
		Entry("with a password", func() { record.Folders = []string{"s3://me:hunter2@state/a"} }, "password"),
		Entry("too large to be read", func() { record.SpentRestore = strings.Repeat("a", 1<<16) }, "larger than"),
		Entry("where a file is in the way", func() { v.write("checkpoints", nil) }, "writing"),
	)

	Describe("that is read", func() {
		It("gives nothing for another name or namespace", func() {
			v.snapshot(folder+"/chk-1", 1, minute(1))
			write()
			record.Name = "order"
			Expect(read("")).To(BeNil())
			record.Name, record.Namespace = "orders", "test"
			Expect(read("")).To(BeNil())
		})

		It("gives nothing, and no error, where the checkpoint folder does not exist yet", func() {
			Expect(read("")).To(BeNil())
		})

		It("leads to the job's newest snapshot", func() {
			record.Base, record.SpentRestore = &v1beta1.RestorePoint{
				Path: "hdfs:///old", JobID: otherJob, CheckpointID: 50,
			}, "empty"
			write()
			Expect(read("")).To(And(HaveField("SpentRestore", "empty"), HaveField("Newest", record.Base)))

			v.snapshot(folder+"/chk-2", 2, minute(1))
			Expect(read("")).To(And(HaveField("Newest.Path", v.reported(folder+"/chk-2")),
				HaveField("JobID", job)))
		})

		DescribeTable("compares a savepoint of the same job that is in none of its folders",
			func(id uint64, want string) {
				v.snapshot(folder+"/chk-5", 5, minute(1))
				v.snapshot("elsewhere", id, minute(2))
				record.Base = &v1beta1.RestorePoint{Path: v.reported("elsewhere"), JobID: job}
				write()
				Expect(read("")).To(HaveField("Newest.Path", v.reported(want)))
			},
			Entry("and takes a later one", uint64(6), "elsewhere"),
			Entry("and passes over an earlier one", uint64(4), folder+"/chk-5"),
		)

		It("does not fall back to the base if the search fails", func() {
			record.Base, record.SavepointDirs = &v1beta1.RestorePoint{Path: "s3://state/old"},
				[]string{"s3://state/savepoints"}
			write()
			Expect(answer("")).To(failWith("no object store"))
		})

		DescribeTable("says whether initialSavepointPath supersedes what was found",
			func(initial string, want bool) {
				v.snapshot(folder+"/chk-5", 5, minute(5))
				v.snapshot("before", 9, minute(4))
				v.snapshot("after", 1, minute(6))
				write()
				Expect(read(strings.ReplaceAll(initial, "$V", string(v)))).
					To(And(HaveField("Superseded", want), HaveField("Newest", Not(BeNil()))))
			},
			Entry("the same", "file://$V/"+folder+"/chk-5/", true),
			Entry("its metadata file", "file:$V/"+folder+"/chk-5/_metadata", true),
			Entry("a later one", "file://$V/after", true),
			Entry("an earlier one", "file://$V/before", false),
			Entry("one that is missing", "file://$V/missing", false),
			Entry("one that cannot be read", "s3://state/sp", false),
		)

		It("dates a base by its metadata, and not by when it was recorded", func() {
			v.snapshot("first", 1, minute(1))
			v.snapshot("second", 2, minute(2))
			record.Base = &v1beta1.RestorePoint{Path: v.uri("first"), Time: metav1.NewTime(minute(9))}
			write()
			Expect(read(v.uri("second"))).To(HaveField("Superseded", true))
		})

		It("is not superseded if its base has no date", func() {
			v.snapshot("second", 2, minute(2))
			record.Base = &v1beta1.RestorePoint{Path: "hdfs:///first"}
			write()
			Expect(read(v.uri("second"))).To(HaveField("Superseded", false))
			Expect(read("hdfs:///first/")).To(HaveField("Superseded", true))
		})

		const ours = `"namespace": "shop", "name": "orders", "jobId": "` + string(job) + `"`
		It("may have fields from a later release", func() {
			v.write(file, []byte(`{"version": 1, "new": true, `+ours+`}`))
			Expect(read("")).To(HaveField("JobID", job))
		})

		DescribeTable("is an error if it is",
			func(text, words string) {
				v.write(file, []byte(text))
				Expect(answer("")).To(And(failWith(words), failWith(v.reported(file))))
			},
			Entry("cut short", `{"version": 1, `+ours, "damaged"),
			Entry("other JSON", `null`, "no version"),
			Entry("of a later version", `{"version": 2, "folders": {}}`, "newer release"),
			Entry("another resource's", `{"version": 1, "namespace": "shop", "name": "carts"}`, `"carts"`),
			Entry("without a job", `{"version": 1, "namespace": "shop", "name": "orders"}`, "job id"),
			Entry("with a base of no known kind",
				`{"version": 1, "base": {"path": "s3://a/b", "kind": "Tape"}, `+ours+`}`, "base"),
			Entry("huge", strings.Repeat(" ", 1<<17), "larger than"),
		)
	})
})
