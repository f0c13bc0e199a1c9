package state_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

const (
	basePath       = "s3://state/savepoints/savepoint-1"
	checkpointPath = "s3://state/checkpoints/" + string(jobtest.JobID) + "/chk-7"
)

var (
	retained  = spectest.Option(string(flinkconf.CheckpointRetention), "RETAIN_ON_CANCELLATION")
	deleted   = spectest.Option(string(flinkconf.CheckpointRetention), "DELETE_ON_CANCELLATION")
	zooKeeper = spectest.All(spectest.Option("high-availability.type", "zookeeper"),
		spectest.Option(string(flinkconf.ZooKeeperQuorum), "zk:2181"))
)

func running(edits ...jobtest.Edit) view.Job { return jobtest.With(jobtest.Running(), edits...) }

// justRestored is a job that runs from a savepoint with the id 3, and has written nothing.
func justRestored(j *view.Job) {
	j.Record.Progress().Rebased(&v1beta1.RestorePoint{Path: basePath})
	j.Record.Progress().RunsFromBase()
	j.Record.Progress().Guarded(false)
	j.Seen.Flink.Checkpoints = &flink.Checkpoints{Restored: &flink.Snapshot{ID: 3, Path: basePath}}
	j.Seen.HA = plan.HAData{Presence: plan.Absent}
}

func in(s v1beta1.FlinkJobState) jobtest.Edit {
	return func(j *view.Job) { j.Record.Job.State, j.Seen.Flink.Job.State = s, s }
}

func haAt(id int64) jobtest.Edit {
	return func(j *view.Job) { j.Seen.HA = plan.HAData{Presence: plan.Present, CheckpointID: id} }
}

func searchable(j *view.Job) { j.Image, j.Record.State.Searchable = "holdfast", true }
func unguarded(j *view.Job)  { j.Record.Progress().Guarded(false) }
func silent(j *view.Job)     { j.Seen.Flink = nil }

var _ = DescribeTable("Track says where the newest state is",
	func(j view.Job, progress v1beta1.Progress, base string) {
		rec, _ := state.Track(j)
		Expect(rec.State.Progress).To(Equal(progress))
		Expect(ptr.Deref(rec.State.Base, v1beta1.RestorePoint{}).Path).To(Equal(base))
	},
	Entry("a job that has only restored its base may go back to it",
		running(justRestored), v1beta1.ProgressPossible, basePath),
	Entry("a completed checkpoint is newer than the base",
		running(justRestored, func(j *view.Job) { j.Checkpoints().Completed = &flink.Snapshot{ID: 4} }),
		v1beta1.ProgressCheckpointed, basePath),
	Entry("so is a checkpoint that it has failed over to",
		running(justRestored, func(j *view.Job) { j.Checkpoints().Restored.Path = checkpointPath }),
		v1beta1.ProgressCheckpointed, basePath),
	Entry("so is HA data with a higher id",
		running(justRestored, haAt(4)), v1beta1.ProgressCheckpointed, basePath),
	Entry("HA data proves nothing while the base's id is unknown",
		running(justRestored, haAt(4), silent), v1beta1.ProgressPossible, basePath),
	Entry("a job that ended and wrote nothing stays at its base",
		running(justRestored, in(v1beta1.JobFailed)), v1beta1.ProgressNone, basePath),
	Entry("unless its HA data could not be read",
		running(justRestored, in(v1beta1.JobFailed), func(j *view.Job) { j.Seen.HA.Presence = plan.Unknown }),
		v1beta1.ProgressPossible, basePath),
	Entry("a cancelled job's retained checkpoint becomes the base",
		jobtest.With(jobtest.Running(retained), in(v1beta1.JobCanceled)), v1beta1.ProgressNone, checkpointPath),
	Entry("a checkpoint that Flink deletes does not",
		jobtest.With(jobtest.Running(deleted), in(v1beta1.JobCanceled)), v1beta1.ProgressCheckpointed, ""),
	Entry("nor does one that is older than the job had reached",
		jobtest.With(jobtest.Running(retained), in(v1beta1.JobCanceled),
			func(j *view.Job) { j.Record.State.Checkpoint.ID = 8 }),
		v1beta1.ProgressCheckpointed, ""),
)

var _ = DescribeTable("Track detects a new JobManager that has gone back to older state",
	func(edit jobtest.Edit, repairable, accepted bool) {
		rec, _ := state.Track(running(func(j *view.Job) {
			j.Record.Job.StartTime = "1"
			j.Seen.Flink.Checkpoints = &flink.Checkpoints{Restored: &flink.Snapshot{ID: 3, Path: basePath}}
		}, edit))
		Expect(rec.State.Rewound).To(Equal(repairable))
		Expect(rec.Run.Rewound).To(Equal(accepted))
	},
	Entry("the newer state can be found in storage", searchable, true, false),
	Entry("without a search the job runs on", func(*view.Job) {}, false, true),
	Entry("a restore of the latest checkpoint is no rewind",
		func(j *view.Job) { j.Checkpoints().Restored.ID = 7 }, false, false),
)

var _ = DescribeTable("Guard",
	func(j view.Job, guarded bool) {
		rec, _ := state.Guard(j)
		Expect(rec.Run.Guarded).To(Equal(guarded))
	},
	Entry("is on once the job has a checkpoint", running(unguarded), true),
	Entry("is off while it has only its base", running(justRestored), false),
	Entry("is off for a stateless job", jobtest.Running(spectest.Stateless), false),
	Entry("is on once that has ended",
		jobtest.With(jobtest.Running(spectest.Stateless), in(v1beta1.JobFinished)), true),
	Entry("is off for a session job", jobtest.SessionJob(), false),
	Entry("is off for a hand-back", running(jobtest.Annotated(v1beta1.AnnotationHandBack, "true")), false),
)

var _ = DescribeTable("a stop with a savepoint counts as newer state, and once it has failed",
	func(j view.Job, progress v1beta1.Progress) {
		j.Record = state.StopRequested(j, jobtest.Target(j))
		Expect(j.Record.State.Progress).To(Equal(v1beta1.ProgressCheckpointed))
		Expect(j.Record.Run.Guarded).To(BeTrue())
		Expect(state.StopFailed(j).State.Progress).To(Equal(progress))
	},
	Entry("the base counts again if storage can be searched",
		running(justRestored, searchable), v1beta1.ProgressPossible),
	Entry("it does not if storage cannot", running(justRestored), v1beta1.ProgressCheckpointed),
	Entry("it does not if the job has a checkpoint", running(searchable), v1beta1.ProgressCheckpointed),
)

var _ = DescribeTable("Search",
	func(answer lookup.Answer, trusted bool) {
		j := running(searchable, silent)
		j.Record.JobManager, j.Seen.HA = v1beta1.JobManagerMissing, plan.HAData{Presence: plan.Absent}
		rec, t, waiting, _ := state.Search(j, jobtest.Target(j))
		Expect(waiting.Reason).To(Equal(v1beta1.ReasonSearching))

		j.Record = rec
		pod := view.Helper{Object: view.Object{Name: rec.Lookup.Pod}, Ended: true, Message: answer.Encode()}
		j.Seen.Cluster.Helpers = []view.Helper{pod}
		rec, _, waiting, _ = state.Search(j, t)
		Expect(waiting).To(BeZero())
		Expect(rec.State.Base != nil).To(Equal(trusted))
		Expect(rec.State.Missing).To(Equal(!trusted))
	},
	Entry("trusts the latest known checkpoint", lookup.Answer{Newest: checkpoint(7), Checkpointed: true}, true),
	Entry("refuses an older one", lookup.Answer{Newest: checkpoint(6), Checkpointed: true}, false),
	Entry("refuses one that a lower id was written after",
		lookup.Answer{Newest: checkpoint(9), Checkpointed: true, Mixed: true}, false),
	Entry("does not take an empty folder for empty state", lookup.Answer{}, false),
)

func checkpoint(id int64) *v1beta1.RestorePoint {
	return &v1beta1.RestorePoint{Path: checkpointPath, Kind: v1beta1.RestorePointCheckpoint, CheckpointID: id}
}

var _ = DescribeTable("state that was given up for a path",
	func(from plan.RestoreFrom, takenBack bool) {
		j := running()
		t, named := jobtest.Target(j), &v1beta1.RestorePoint{Path: basePath}
		j.Record = state.KeepGivenUp(j, t, plan.Plan{Chosen: true, Point: named})
		j.Record.Progress().Rebased(named)
		j.Record.Job.JobID, t.RestoreFrom = jobtest.NewID, from

		rec, taken, _ := state.TakeBack(j, t)
		Expect(taken).To(Equal(takenBack))
		Expect(rec.Job.JobID == jobtest.JobID && rec.State.Checkpoint.ID == 7).To(Equal(takenBack))
	},
	Entry("is taken back by restore-from: latest", plan.RestoreLatest, true),
	Entry("is not taken back unasked", plan.RestoreFrom(""), false),
)

var _ = DescribeTable("when an external HA store cannot be read",
	func(to spectest.Edit, waits bool) {
		j := jobtest.With(jobtest.Running(zooKeeper), jobtest.Applied(zooKeeper, to))
		j.Seen.HA = plan.HAData{Presence: plan.Unknown, Err: errors.New("no route")}
		j = state.TrackExternalHA(j)
		Expect(j.HAErr).To(MatchError("no route"))
		Expect(state.AwaitsExternalHA(j, jobtest.Target(j)).IsZero()).To(Equal(!waits))
	},
	Entry("an upgrade leaves the job running", spectest.NewImage, true),
	Entry("a suspend goes ahead", spectest.Suspended, false),
	Entry("a new address goes ahead", spectest.Option(string(flinkconf.ZooKeeperQuorum), "other:2181"), false),
)
