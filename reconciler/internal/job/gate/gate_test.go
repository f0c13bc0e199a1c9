package gate_test

import (
	"cmp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/gate"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/jobtest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

const (
	path                      = "s3://state/savepoints/one"
	passes     v1beta1.Reason = ""
	failed                    = v1beta1.ReasonPreflightFailed
	priorFound                = v1beta1.ReasonPriorStateFound
)

var gates = gate.Gates{
	Always:   []gate.Gate{gate.Together(gate.RestorePathExists, gate.NotWithdrawn)},
	Underway: []gate.Gate{gate.OwnSnapshotStillExists},
	NewSpec: []gate.Gate{
		gate.RulesPass, gate.HASupported, gate.FactsKnown, gate.ScriptReadable, gate.Placeable,
		gate.CertificatesIssued, gate.UpgradeSlotForPreflight,
		gate.Together(gate.PreflightPassed, gate.RedeployPathExists, gate.NoPriorState), gate.UpgradeSlotFree,
	},
}

func check(j view.Job) (view.Job, view.Target, action.Requests) {
	t := jobtest.Target(j)
	t.RestoreFrom, _ = plan.PendingRestore(j.Resource, j.Record.Deployed)
	return gate.Check(gates, j, t)
}

func checked(j *view.Job) { *j, _, _ = check(*j) }

func restoreFrom(value string) jobtest.Edit {
	return jobtest.Annotated(v1beta1.AnnotationRestoreFrom, value)
}

func canSearch(j *view.Job) { j.Image = "holdfast" }

func later(j *view.Job) { j.Now = j.Now.Add(time.Hour) }

// storageHas runs a step that asks storage, and has the pod of that step give an answer.
func storageHas(answer lookup.Answer) jobtest.Edit {
	return func(j *view.Job) {
		canSearch(j)
		checked(j)
		pod := view.Object{Name: cmp.Or(j.Record.PathCheck.Pod, j.Record.Lookup.Pod)}
		j.Seen.Cluster.Helpers = []view.Helper{
			{Object: pod, Scheduled: true, Pulled: true, Ended: true, Message: answer.Encode()},
		}
	}
}

// proven has the job run with the plugin and a record, so that preflight need not try those out.
func proven(j *view.Job) {
	j.Record.Run.Plugin = v1beta1.PluginGuarding
	j.Record.History = v1beta1.History{Folder: runrecord.Folder(j.Deployed), Recorded: "digest"}
}

func dryRun(faults ...string) jobtest.Edit {
	return func(j *view.Job) { j.Answers.DryRun = &view.DryRunResult{Faults: faults} }
}

func withdrawn(j *view.Job) {
	j.Record.Deployed.Withdrawn = v1beta1.Withdrawal{
		Generation: j.Resource.GetGeneration(), Reason: v1beta1.ReasonRolledBack,
	}
}

var (
	upgrade    = jobtest.Applied("restartNonce: 1")
	badSpec    = jobtest.Applied("jobManager: {replicas: 0}")
	unreadable = storageHas(lookup.Answer{Error: "denied"})
)

var _ = Describe("a running job", func() {
	noSlot := func(j *view.Job) { j.Answers.UpgradeSlot = view.Denied }
	tls := func(pending bool) jobtest.Edit {
		return func(j *view.Job) { j.TLS = &flink.TLSError{Cause: "no Secret", Pending: pending} }
	}
	underway := func(j *view.Job) {
		j.Record.Operation = v1beta1.Operation{Type: v1beta1.OperationUpgrade, Generation: j.Resource.GetGeneration()}
		j.Record.Enter(v1beta1.PhaseSavepointing)
	}
	redeploy := jobtest.Applied("job: {savepointRedeployNonce: 1, initialSavepointPath: '" + path + "'}")
	found := storageHas(lookup.Answer{Named: &v1beta1.RestorePoint{Path: path}})

	DescribeTable("has its spec checked",
		func(want v1beta1.Reason, edits ...jobtest.Edit) {
			_, t, _ := check(jobtest.With(jobtest.Running(), edits...))
			Expect(t.Hold.Reason).To(Equal(want), t.Hold.Message)
		},
		Entry("the deployed spec passes", passes),
		Entry("a spec that breaks a rule is refused", v1beta1.ReasonSpecRefused, badSpec),
		Entry("a spec that is underway is not checked again", passes, badSpec, underway),
		Entry("an upgrade waits for its dry run", v1beta1.ReasonPreflight, upgrade),
		Entry("an upgrade passes after it", passes, upgrade, dryRun()),
		Entry("an upgrade that cannot start is held", failed, upgrade, dryRun("no such Secret")),
		Entry("an upgrade waits for a slot before its dry run", v1beta1.ReasonQueued, upgrade, noSlot),
		Entry("a suspend needs neither", passes, jobtest.Applied(spectest.Suspended), noSlot),
		Entry("an upgrade waits for its certificate", v1beta1.ReasonIssuingCertificate, upgrade, tls(true)),
		Entry("an upgrade stalls if none is coming", v1beta1.ReasonCertificateMissing, upgrade, tls(false)),
		Entry("a spec that was rolled back stays held", v1beta1.ReasonRolledBack, upgrade, withdrawn),
		Entry("an edit ends that hold", passes, upgrade, withdrawn, upgrade, dryRun()),
		Entry("a restore waits for its path", v1beta1.ReasonPreflight, restoreFrom(path), canSearch),
		Entry("a restore passes once its path is found", passes, restoreFrom(path), found),
		Entry("a restore from a missing path is held", failed, restoreFrom(path), storageHas(lookup.Answer{})),
		Entry("a restore from unreadable storage is held", failed, restoreFrom(path), unreadable, checked, later),
		Entry("a redeploy from a missing path is held", failed, redeploy, proven, dryRun(),
			storageHas(lookup.Answer{})),
	)

	It("is not restored from a path that has yet to be found", func() {
		_, t, _ := check(jobtest.With(jobtest.Running(), restoreFrom(path), canSearch))
		Expect(t.RestoreFrom).To(BeEmpty())
		Expect(t.ChecksPath).To(BeTrue())
	})

	It("keeps a hold that its target has already", func() {
		j := jobtest.With(jobtest.Running(), upgrade, withdrawn)
		t := jobtest.Target(j)
		t.Hold = outcome.Stall(v1beta1.ReasonInvalidAnnotation, "bad value")
		_, t, _ = gate.Check(gates, j, t)
		Expect(t.Hold.Reason).To(Equal(v1beta1.ReasonInvalidAnnotation))
	})

	It("has a change announced only when it passes", func() {
		_, _, requests := check(jobtest.With(jobtest.Running(), upgrade))
		Expect(requests.Events).To(BeEmpty())
		_, _, requests = check(jobtest.With(jobtest.Running(), upgrade, dryRun()))
		Expect(requests.Events).To(ContainElement(HaveField("Reason", outcome.EventSpecChanged)))
	})
})

var _ = Describe("a first start", func() {
	newest := &v1beta1.RestorePoint{Path: path, CheckpointID: 7}
	left := v1beta1.PriorState{JobID: jobtest.JobID, Newest: newest}
	leftState := storageHas(lookup.Answer{Prior: &lookup.Prior{PriorState: left}})
	leftHAData := func(j *view.Job) {
		j.Seen.PriorHA = []view.PriorHA{{JobID: "other", Data: plan.HAData{Presence: plan.Present, CheckpointID: 9}}}
	}
	skip := func(uid string) jobtest.Edit { return jobtest.Annotated(v1beta1.AnnotationSkipLookup, uid) }

	DescribeTable("is checked for state under its name",
		func(want v1beta1.Reason, edits ...jobtest.Edit) {
			_, t, _ := check(jobtest.With(jobtest.New(), edits...))
			Expect(t.Hold.Reason).To(Equal(want), t.Hold.Message)
		},
		Entry("it waits for the search", v1beta1.ReasonSearching, canSearch),
		Entry("it passes if there is none", passes, storageHas(lookup.Answer{})),
		Entry("it is held by state in storage", priorFound, leftState),
		Entry("it is held by HA data", priorFound, leftHAData),
		Entry("it passes if the user gives that state up", passes, restoreFrom("empty"), leftState),
		Entry("it is held if the earlier resource acted on that value", priorFound, restoreFrom("empty"),
			storageHas(lookup.Answer{Prior: &lookup.Prior{PriorState: left, SpentRestore: "empty"}})),
		Entry("it is held if another kind of resource has gone further", priorFound, restoreFrom("latest"),
			storageHas(lookup.Answer{Prior: &lookup.Prior{
				PriorState: v1beta1.PriorState{JobID: jobtest.JobID, Newest: newest, Rival: newest},
			}})),
		Entry("it is held if two jobs may be the latest", priorFound, restoreFrom("latest"), leftHAData, leftState),
		Entry("it is held while storage cannot be read", v1beta1.ReasonStorageUnreadable,
			unreadable, checked, later, dryRun()),
		Entry("it names a missing dependency instead", failed, unreadable, checked, later, dryRun("no such Secret")),
		Entry("it passes if the user skips the search", passes, canSearch, skip("uid")),
		Entry("it ignores a skip that is for another resource", v1beta1.ReasonSearching, canSearch, skip("other")),
	)

	It("inherits the latest state on request", func() {
		j, t, _ := check(jobtest.With(jobtest.New(), restoreFrom("latest"), leftState))
		Expect(t.Hold).To(BeZero())
		Expect(t.From).To(BeIdenticalTo(j.Deployed))
		Expect(j.Record.Job.JobID).To(Equal(jobtest.JobID))
		Expect(j.Record.State.Base).To(Equal(newest))
		Expect(j.Seen.HA.Presence).To(Equal(plan.Unknown))
	})
})
