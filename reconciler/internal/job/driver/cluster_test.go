package driver_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

func scaledDown(j *view.Job) { j.Seen.Cluster.Deployment.Replicas = 0 }

func noPods(j *view.Job) { j.Seen.Cluster.Pods = nil }

func noDeployment(j *view.Job) { j.Seen.Cluster.Deployment = nil }

func adoptedAndEnded(j *view.Job) {
	*j = jobtest.Running("flinkVersion: v2_3")
	j.Record, _ = j.WithJobState(v1beta1.JobFinished)
	j.Record.Run.Adopted = true
}

func taskManager(ours bool) jobtest.Edit {
	return func(j *view.Job) {
		pod := view.Pod{Object: view.Object{Kind: view.KindPod, Name: "taskmanager", Ours: ours}}
		j.Seen.Cluster.Pods = append(j.Seen.Cluster.Pods, pod)
	}
}

var _ = Describe("an application", func() {
	DescribeTable("that is taken down",
		func(next OmegaMatcher, remains bool, edits ...jobtest.Edit) {
			j := application(edits...)
			_, result, left := driver.Of(j.Subject).TakeDown(j)
			Expect(result.Action).To(next)
			Expect(left).To(Equal(remains))
		},
		Entry("loses its JobManager first", isA(action.ScaleDown{}), true, taskManager(true)),
		Entry("waits while a JobManager of the Apache operator's removes its result", BeNil(), true, adoptedAndEnded),
		Entry("does so for a few seconds", isA(action.ScaleDown{}), true, adoptedAndEnded,
			func(j *view.Job) { j.Now = j.Now.Add(5 * time.Second) }),
		Entry("does not for a run of its own", isA(action.ScaleDown{}), true, adoptedAndEnded,
			func(j *view.Job) { j.Record.Run.Adopted = false }),
		Entry("keeps its TaskManagers until the JobManager has gone", BeNil(), true, scaledDown, taskManager(true)),
		Entry("then loses its Deployment", isA(action.Delete{}), true, scaledDown, noPods),
		Entry("saves the files of Flink's client before that", isA(action.TakeOwnership{}), true, scaledDown, noPods,
			func(j *view.Job) { j.Seen.Cluster.ClientFiles.AtRisk = []view.Object{{Name: "keytab"}} }),
		Entry("waits for someone else's pod, and leaves it alone", BeNil(), true,
			noDeployment, noPods, taskManager(false)),
		Entry("is gone with its last pod", BeNil(), false, noDeployment, noPods),
	)

	DescribeTable("whose JobManager has no job after a crash is taken to have refused it",
		func(since time.Duration, refuses bool) {
			j := application(func(j *view.Job) {
				j.Record.Run.Plugin, j.Record.Run.Ran, j.Seen.Flink = v1beta1.PluginGuarding, false, &view.Report{}
				j.Record.Progress().Guarded(false)
				pod := &j.Seen.Cluster.Pods[0]
				pod.Crash, pod.CrashedAt = view.Fault{Reason: view.Restarted}, j.Now.Add(-since)
			})
			Expect(driver.Refuses(j)).To(Equal(refuses))
		},
		Entry("not while main() may be at work", time.Minute, false),
		Entry("long after", 6*time.Minute, true),
	)

	DescribeTable("and a Deployment of its name",
		func(reason v1beta1.Reason, edits ...jobtest.Edit) {
			j := application(edits...)
			Expect(driver.Of(j.Subject).Untracked(j, jobtest.Target(j)).Reason).To(Equal(reason))
		},
		Entry("accepts that of its run", none),
		Entry("stalls on someone else's", v1beta1.ReasonNameInUse,
			func(j *view.Job) { j.Seen.Cluster.Deployment.Ours = false }),
		Entry("stalls on that of an unknown run", v1beta1.ReasonNoRestorePoint,
			func(j *view.Job) { j.Seen.Cluster.Deployment.Run = "other" }),
	)

	It("starts without the job graphs of its old code", func() {
		j := application(noDeployment, noPods)
		_, result := driver.Of(j.Subject).Start(j, jobtest.Target(j))
		Expect(result.Action).To(HaveField("RemoveGraphs", Not(BeNil())))
	})

	It("has its restore guard set before any other repair", func() {
		j := application()
		config := view.Object{Kind: view.KindConfigMap, Name: render.ConfigMapName("counter"), Ours: true}
		j.Seen.Cluster.Support = []view.Object{config}

		result := driver.WithRepair(j, action.Result{})
		Expect(result.Action).To(And(isA(action.SetGuard{}), HaveField("Guarded", true)))
	})

	DescribeTable("in preflight",
		func(edit spectest.Edit, found *view.DryRunResult, reason v1beta1.Reason, asks OmegaMatcher) {
			j := application(jobtest.Applied(edit))
			j.Answers.DryRun = found
			_, hold, asked := driver.Of(j.Subject).Preflight(j, jobtest.Target(j), j.Wanted())
			Expect(hold.Reason).To(Equal(reason))
			Expect(asked).To(asks)
		},
		Entry("asks for a dry run first", spectest.NewImage, nil,
			v1beta1.ReasonPreflight, HaveField("DryRun.PullPod", Not(BeNil()))),
		Entry("then has a new image pulled", spectest.NewImage, &view.DryRunResult{},
			v1beta1.ReasonPreflight, HaveField("Pod", Not(BeEmpty()))),
		Entry("is held by a fault", spectest.NewImage, &view.DryRunResult{Faults: []string{"no quota"}},
			v1beta1.ReasonPreflightFailed, BeZero()),
		Entry("passes with a warning if it may not pull", spectest.NewImage, &view.DryRunResult{PullRefused: "denied"},
			none, HaveField("Events", HaveLen(1))),
		Entry("passes with no new image", spectest.OtherHAStore, &view.DryRunResult{}, none, BeZero()),
	)
})

func unmanagedJob(j *view.Job) {
	j.Seen.Flink.Jobs = []flink.Job{{ID: "other", State: v1beta1.JobRunning}}
}

func statefulJob(j *view.Job) {
	job := jobtest.SessionJob()
	resource, _ := job.Resource.(*v1beta1.FlinkSessionJob)
	j.Seen.SessionJobs = []view.SessionJob{{Resource: resource, Record: job.Record}}
}

var _ = Describe("a session cluster", func() {
	DescribeTable("that is drained",
		func(phase v1beta1.Phase, reason v1beta1.Reason, edits ...jobtest.Edit) {
			j := sessionCluster(edits...)
			_, result, applies := driver.Of(j.Subject).Drain(j, jobtest.Target(j))
			Expect(applies).To(BeTrue())
			Expect(result.Goto).To(Equal(phase))
			Expect(result.Outcome.Reason).To(Equal(reason))
		},
		Entry("stores the phase before it trusts its jobs' records",
			v1beta1.PhaseSavepointing, v1beta1.ReasonAwaitingJobs, inPhase(v1beta1.PhasePending)),
		Entry("waits for a stateful job",
			v1beta1.PhaseSavepointing, v1beta1.ReasonAwaitingJobs, inPhase(v1beta1.PhaseSavepointing), statefulJob),
		Entry("goes once none is left", v1beta1.PhaseTearingDown, none, inPhase(v1beta1.PhaseSavepointing)),
		Entry("is held by an unmanaged job that would be lost",
			v1beta1.PhasePending, v1beta1.ReasonUpgradeBlocked,
			unmanagedJob, jobtest.Applied(spectest.Session, spectest.OtherHAStore)),
		Entry("is not held by one that HA data brings back",
			v1beta1.PhaseTearingDown, none, inPhase(v1beta1.PhaseSavepointing), unmanagedJob),
		Entry("waits for a JobManager that has just fallen silent",
			v1beta1.Phase(""), v1beta1.ReasonStateUnknown, silent),
	)

	DescribeTable("that is deleted",
		func(reason v1beta1.Reason, edits ...jobtest.Edit) {
			j := sessionCluster(edits...)
			j.Resource.SetDeletionTimestamp(new(record.Stamp(j.Now)))
			_, hold := driver.Of(j.Subject).HoldDeletion(j)
			Expect(hold.Reason).To(Equal(reason))
		},
		Entry("goes if it has no jobs", none),
		Entry("waits for its FlinkSessionJobs", v1beta1.ReasonAwaitingJobs, statefulJob),
		Entry("waits for an unmanaged job", v1beta1.ReasonAwaitingJobs, unmanagedJob),
		Entry("does not take silence for having no jobs", v1beta1.ReasonAwaitingJobs, silent),
	)

	It("starts with the jobs in its HA data", func() {
		j := sessionCluster(noDeployment, noPods)
		_, result := driver.Of(j.Subject).Start(j, jobtest.Target(j))
		Expect(result.Action).To(HaveField("RemoveGraphs", BeNil()))
	})
})
